"""The whole flow in headless Chromium, with scripted votes."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from sportsim.study.results import study_results
from sportsim.study.schedule import schedule

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
LAPTOP = {"viewport": {"width": 1366, "height": 700}}
PHONE = {"viewport": {"width": 375, "height": 600}, "has_touch": True, "is_mobile": True}
MARKUP = "scripted <img src=x onerror=alert(1)></textarea>"
expect.set_options(timeout=30_000)


@pytest.fixture
def open_page():
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def make(device):
            page = browser.new_context(**device).new_page()
            page.on("pageerror", lambda error: errors.append(error))
            return page

        yield make
        browser.close()
    assert errors == []


def wait_for_pair(page, number):
    expect(page.locator("#count")).to_have_text(f"{number} of 5")
    expect(page.locator("[data-choice=tie]")).to_be_enabled()
    for video in page.locator("video").all():
        assert video.evaluate("video => video.ended && video.getVideoPlaybackQuality().totalVideoFrames > 0")
    for part in page.locator("video, #controls button").all():
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_scripted_judge_from_invitation_to_results(study, start_server, open_page):
    server, link = start_server("--invite-only")
    # The script knows the key, and prefers each pair's first source.
    sides = ["right" if trial.flipped else "left" for trial in schedule(study, "expert", 0)]
    keys = [f"Arrow{side.title()}" for side in sides]
    laptop = open_page(LAPTOP)
    assert laptop.goto(link.split("?")[0]).status == 403
    laptop.goto(link)
    assert "invite" not in laptop.url
    laptop.get_by_label("Yes, I am an expert").check()
    laptop.get_by_label("Name or code").fill(MARKUP)
    # A vote pressed the moment that the first clips start is too early.
    laptop.evaluate("""document.querySelector("video").addEventListener("play", () =>
        document.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown" })), { once: true })""")
    laptop.get_by_role("button", name="Start", exact=True).dblclick()

    wait_for_pair(laptop, 1)
    gap = laptop.evaluate("""async () => {
        const [a, b] = document.querySelectorAll("video");
        document.dispatchEvent(new KeyboardEvent("keydown", { key: "r" }));
        const gaps = [];
        a.addEventListener("timeupdate", () => gaps.push(Math.abs(a.currentTime - b.currentTime)));
        await new Promise((resolve) => a.addEventListener("ended", resolve));
        return Math.min(...gaps.slice(1));
    }""")
    assert gap < 0.1
    for _ in range(2):
        laptop.keyboard.press(keys[0])
    wait_for_pair(laptop, 2)
    laptop.reload()
    wait_for_pair(laptop, 2)

    server.kill()
    server.wait()
    laptop.keyboard.press(keys[1])
    expect(laptop.get_by_role("alert")).to_contain_text("cannot be reached")
    start_server("--invite-only", port=urlsplit(link).port)
    laptop.get_by_role("button", name="Try again").click()
    wait_for_pair(laptop, 3)

    laptop.get_by_role("button", name="Help").click()
    phone = open_page(PHONE)
    phone.goto(laptop.locator("#resume").input_value())
    for number in 3, 4, 5:
        wait_for_pair(phone, number)
        phone.get_by_role("button", name="Top" if sides[number - 1] == "left" else "Bottom").tap()
    phone.get_by_label("What did you look for").fill(MARKUP)
    phone.get_by_role("button", name="Send").tap()
    expect(phone.locator("#sent")).to_have_text("Your comment is saved.")
    phone.reload()
    expect(phone.locator("#thanks h1")).to_have_text(f"Thank you, {MARKUP}")
    expect(phone.locator("#comment")).to_have_value(MARKUP)
    assert phone.locator("img").count() == 0
    phone.once("dialog", lambda dialog: dialog.accept())
    phone.get_by_role("button", name="Start as another judge").tap()
    expect(phone.get_by_label("Name or code")).to_be_visible()

    results = study_results(study)
    assert [(j.name, j.answered, j.checks_failed) for j in results.judges] == [(MARKUP, 5, 0)]
    assert [(row.wins, row.ties, row.losses) for row in results.groups["expert"].comparisons] == [
        (2, 0, 0)
    ] * 2
