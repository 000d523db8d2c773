"""Against a server on this machine, which stands in for every host."""

import io
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import py7zr
import pytest
from fake_logs import match, metrica_csv, moments, play, scoring, sportvu

from sportsim import SportsimError, load_replays
from sportsim.cli import main
from sportsim.data.fetch import downloads
from sportsim.data.fetch.public import load_public_set, public_sets
from sportsim.data.fetch.run import fetch

SPORTVU = load_public_set("sportvu")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = f"https:/{self.path}"
        self.server.asked.append(url)
        fault = self.server.faults.pop(0) if self.server.faults else None
        content = self.server.files.get(url)
        self.send_response(404 if content is None else 503 if fault == "busy" else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()
        self.wfile.write((content or b"")[: -1 if fault == "cut" else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def host(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.faults = {}, [], []
        monkeypatch.setenv("SPORTSIM_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SPORTSIM_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "PAUSES", (0, 0))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def publish(host, games, empty=()):
    for number, game in enumerate(games):
        with py7zr.SevenZipFile(file := io.BytesIO(), "w", filters=[{"id": py7zr.FILTER_COPY}]) as archive:
            if number not in empty:
                archive.writestr(sportvu(moments(play()[number:][:80]), game=str(number)), "game.json")
        host.files[SPORTVU.urls(game)[0]] = file.getvalue()


def test_the_command_prints_terms_and_skips_and_counts_empty_games(host, monkeypatch, capsys):
    publish(host, SPORTVU.games[:4], empty=[1])
    with pytest.raises(SportsimError, match="run: sportsim fetch sportvu"):
        load_replays("sportvu")
    monkeypatch.setattr(sys, "argv", ["sportsim", "fetch", "sportvu", "--games", "2"])
    with pytest.raises(SystemExit) as end:
        main()
    printed = capsys.readouterr().out
    assert not end.value.code and "no grant from the NBA" in printed and "Skipped 1 " in printed
    assert load_replays("sportvu").games == ["0", "2"]


def test_fetching_again_downloads_only_what_is_new(host):
    publish(host, SPORTVU.games[:3])
    for games in (2, 1, 3):
        assert len(fetch("sportvu", games=games).stored) == games
    assert len(host.asked) == len(load_replays("sportvu").games) == 3


def test_a_team_has_its_home_and_away_games(host):
    games = SPORTVU.games_of("gsw")
    assert games == [game for game in SPORTVU.games if "GSW" in game]
    publish(host, games[:1])
    assert fetch("sportvu", team="GSW", games=1).stored == games[:1]
    with pytest.raises(SportsimError, match="unknown team 'XYZ'; choose from ATL, BKN"):
        fetch("sportvu", team="XYZ")


def test_a_cut_or_refused_download_is_tried_again(host):
    publish(host, SPORTVU.games[:1])
    host.faults += ["cut", "busy"]
    assert not fetch("sportvu").failed and len(host.asked) == 3


def test_a_host_that_keeps_failing_ends_the_fetch_and_leaves_no_half_file(host, tmp_path):
    publish(host, SPORTVU.games[:2])
    host.faults += ["cut"] * 9
    with pytest.raises(SportsimError, match="gave up after 3 tries"):
        fetch("sportvu", games=2)
    assert len(host.asked) == 3 and not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_missing_or_damaged_game_is_named_and_asked_for_again_next_time(host):
    publish(host, SPORTVU.games[:1])
    host.files[SPORTVU.urls(SPORTVU.games[1])[0]] = b"<html>Sign in</html>"
    missing, damaged = fetch("sportvu", games=3).failed
    assert "404" in missing and SPORTVU.games[1] in damaged
    publish(host, SPORTVU.games[:3])
    assert len(fetch("sportvu", games=3).stored) == 3


def test_a_download_past_the_limit_is_refused_and_leaves_no_file(host, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", 100_000)
    host.files[SPORTVU.urls(SPORTVU.games[0])[0]] = bytes(100_001)
    with pytest.raises(SportsimError, match="larger than the limit of 100,000 bytes"):
        fetch("sportvu")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_two_sets_come_from_one_download_of_their_repository(host):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for seed, name in enumerate(["nba/score/test", "nba/rebound/train", "eth/train"]):
            content = scoring(play(seed)).encode()
            (member := tarfile.TarInfo(f"SocialVAE-eb23/data/{name}/play.txt")).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    host.files[load_public_set("nba-scoring").urls("")[0]] = file.getvalue()
    for name, benchmark in {"nba-scoring": "score", "nba-rebounding": "rebound"}.items():
        assert not fetch(name).failed
        assert (len(load_replays(name)), list(load_replays(name).benchmarks)) == (1, [benchmark])
    assert len(host.asked) == 1


def test_soccer_matches_keep_their_names_as_ids(host):
    pytest.importorskip("kloppy")
    games = load_public_set("metrica").games[:2]
    for number, game in enumerate(games):
        for url, side in zip(load_public_set("metrica").urls(game), ["Home", "Away"], strict=True):
            host.files[url] = metrica_csv(match()[number:], side).encode()
    fetch("metrica", games=2)
    assert load_replays("metrica").games == games


def test_the_published_names_empty_archives_and_a_whole_game(host, data):
    files = [*sorted(data.glob("sportvu-samples/*.7z")), data / "sportvu-games" / "12.09.2015.LAC.at.MIL.7z"]
    host.files = {
        SPORTVU.urls(game)[0]: file.read_bytes() for game, file in zip(SPORTVU.games, files, strict=False)
    }
    assert fetch("sportvu").empty == SPORTVU.games[:2]
    assert load_replays("sportvu").select(team="MIL").seconds > 35 * 60
    published = (data / "sportvu-games" / "published-archives.txt").read_text().split()
    assert {SPORTVU.urls(game)[0].split(f"{SPORTVU.commit}/")[1] for game in SPORTVU.games} == set(published)


@pytest.mark.parametrize("name", public_sets())
def test_every_source_is_pinned_to_a_commit(name):
    public = load_public_set(name)
    assert len(public.commit) == 40 and public.terms
    assert all(public.commit in url for game in public.games or [""] for url in public.urls(game))
