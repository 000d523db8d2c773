import csv
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from sportsim import SportsimError
from sportsim.study.folder import VOTES
from sportsim.study.results import study_results
from sportsim.study.tables import save_votes, tables
from sportsim.study.votes import Votes
from sportsim.study.web import app, serving
from sportsim.study.web.app import create_app


@pytest.fixture
def votes(study):
    with Votes(study) as opened:
        yield opened


@pytest.fixture
def site(study, votes):
    return create_app(study, votes, invite_only=False)


def joined(site, name="scripted"):
    client = site.test_client()
    return client, client.post("/join", json={"group": "expert", "name": name}).json


def test_nothing_that_a_judge_is_sent_names_a_source_or_a_file(site, study, votes):
    (client, state), (_, other) = joined(site), joined(site)
    assert not set(state["trials"]) & set(other["trials"])
    sent = [client.get(path) for path in ("/", "/state")]
    clips = []
    while state["trials"]:
        clips += [client.get(f"/clip/{state['trials'][0]}/{side}") for side in ("left", "right")]
        sent.append(client.post("/vote", json={"trial": state["trials"][0], "choice": "left"}))
        state = sent[-1].json
    everything = "".join(f"{reply.headers}{reply.text}" for reply in sent).lower()
    names = [name for pair in study.key.pairs for name in pair.clips]
    assert not any(
        word in everything for word in ["velocity", "scrambled", 'check"', study.key.secret, *names]
    )
    (headers,) = {str([item for item in reply.headers if item[0] != "Date"]) for reply in clips}
    assert not any(word in headers for word in ("ETag", "Last-Modified", "filename"))
    # And the vote is stored for the source that was really on that side.
    for vote, left in zip(votes.all(), clips[::2], strict=True):
        assert left.data == study.clip(study.key.pairs[vote.pair].clips[vote.sign < 0]).read_bytes()


def test_a_judge_reaches_only_their_own_next_clips(site, study):
    (client, state), (_, other) = joined(site), joined(site)
    name = study.key.pairs[0].clips[0]
    paths = ["/study.json", "/votes.sqlite", "/results", f"/clips/{name}.mp4", f"/clip/{name}/left"]
    paths += ["/static/../../folder.py", f"/clip/{other['trials'][0]}/left"]
    assert {client.get(path).status_code for path in paths} == {404}
    routes = {rule.rule.split("/")[1] for rule in site.url_map.iter_rules()}
    assert routes == {"", "static", "state", "join", "clip", "vote", "comment", "leave"}
    assert site.test_client().get(f"/clip/{state['trials'][0]}/left").status_code == 403
    for trial in other["trials"][0], state["trials"][1]:
        assert client.post("/vote", json={"trial": trial, "choice": "tie"}).status_code == 409


def test_a_double_submission_counts_once(site, votes):
    client, state = joined(site)
    assert client.post("/join", json={"group": "non-expert"}).json == state
    for choice in "left", "left", "right":
        assert client.post("/vote", json={"trial": state["trials"][0], "choice": choice}).json["done"] == 1
    assert [vote.choice for vote in votes.all()] == ["left"] and len(votes.judges()) == 1


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        ({"json": {"group": "boss"}}, 400),
        ({"json": {"group": "expert", "name": "x" * 81}}, 400),
        ({"json": {"group": "expert", "name": "\ud800"}}, 400),
        ({"data": b'{"group": "expert", "name": "\xff"}', "content_type": "application/json"}, 400),
        ({"data": '{"x":' + "[" * 16000, "content_type": "application/json"}, 400),
        ({"json": {"group": "expert", "x": "x" * 20_000}}, 413),
        ({"data": '{"group": "expert"}', "content_type": "text/plain"}, 415),
    ],
)
def test_bad_requests_are_refused(site, votes, sent, status):
    assert site.test_client().post("/join", **sent).status_code == status
    assert not votes.judges()


def test_a_full_study_takes_no_more_judges(site, monkeypatch):
    monkeypatch.setattr(app, "MAX_JUDGES", 1)
    assert [site.test_client().post("/join", json={"group": "expert"}).status_code for _ in "12"] == [
        200,
        403,
    ]


@pytest.mark.parametrize(
    "outside",
    [
        {"environ_overrides": {"REMOTE_ADDR": "192.0.2.7"}},
        {"headers": {"Host": "study.example"}},
        {"headers": {"X-Forwarded-For": "192.0.2.7"}},
    ],
)
def test_a_relayed_or_foreign_request_needs_the_invitation(site, study, outside):
    """The test client calls the app in this process, and opens no socket."""
    client = site.test_client()
    assert client.get("/").status_code == 200
    assert client.get("/", **outside).status_code == 403
    assert client.get(f"/state?invite={study.invitation}", **outside).status_code == 200


def test_beyond_loopback_every_route_needs_the_invitation(study, monkeypatch):
    def visit(site, **_):
        client = site.test_client()
        for path in "/", "/state", "/static/study.js", "/clip/1/left", "/?invite=é", "/?judge=1":
            assert client.get(path).status_code == 403
        assert {client.post(path, json={}).status_code for path in ("/join", "/vote", "/comment")} == {403}
        assert client.get(f"/?invite={study.invitation}").location == "./"
        state = client.post("/join", json={"group": "expert"}).json
        phone = site.test_client()
        phone.get(f"/?judge={state['judge']['resume']}")
        assert phone.get("/state").json == state
        return SimpleNamespace(run=lambda: None)

    # Whatever address is asked for, only loopback is opened.
    listen, links = serving._listen, []
    monkeypatch.setattr(serving, "_listen", lambda *_: listen("127.0.0.1", 0))
    monkeypatch.setattr("waitress.create_server", visit)
    serving.serve(study, "0.0.0.0", announce=links.append)
    assert links[0].endswith(f"/?invite={study.invitation}") and "0.0.0.0" not in links[0]


@pytest.mark.parametrize(
    ("typed", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("a;-1+1\n+2", "a;'-1+1\n'+2"),
        ('Zoë "Z", \x1b[2J', 'Zoë "Z", \x1b[2J'),
        ("'); DROP TABLE votes; x", "'); DROP TABLE votes; x"),
    ],
)
def test_what_a_judge_types_stays_text(site, study, tmp_path, typed, cell):
    client, state = joined(site, typed)
    client.post("/vote", json={"trial": state["trials"][0], "choice": "tie"})
    assert client.post("/comment", json={"comment": typed}).json["judge"]["comment"] == typed
    save_votes(study, tmp_path / "votes.csv")
    with (tmp_path / "votes.csv").open(newline="", encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert row["name"] == row["comment"] == cell
    assert dict(tables(study_results(study)))["Judges"][1][0].isprintable()


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("UPDATE study SET id = 'x'", "the votes of another study"),
        ("PRAGMA user_version = 2", "version 2, newer than 1"),
        ("PRAGMA application_id = 7", "another program's"),
    ],
)
def test_a_newer_or_foreign_database_is_refused(study, votes, statement, message):
    with closing(sqlite3.connect(votes.file, isolation_level=None)) as database:
        database.execute(statement)
    with pytest.raises(SportsimError, match=message):
        study_results(study)


def test_a_damaged_study_is_named(study):
    (study.path / VOTES).write_text("not a database, " * 100)
    with pytest.raises(SportsimError, match="not a database"):
        study_results(study)
    study.clip(study.key.pairs[0].clips[0]).unlink()
    with pytest.raises(SportsimError, match="is missing"):
        serving.serve(study, port=0)
