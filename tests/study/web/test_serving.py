"""The real server, on loopback."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

import pytest

from sportsim import SportsimError
from sportsim.study.votes import Votes
from sportsim.study.web.serving import serve


class ScriptedJudge:
    def __init__(self, link):
        self.connection, self.headers = HTTPConnection(urlsplit(link).netloc, timeout=60), {}

    def close(self):
        self.connection.close()

    def ask(self, path, body=None):
        headers = self.headers | {"Content-Type": "application/json"}
        self.connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        reply = self.connection.getresponse()
        content = reply.read()
        assert reply.status == 200, content
        if cookie := reply.getheader("Set-Cookie"):
            self.headers["Cookie"] = cookie.split(";")[0]
        return content if path.startswith("/clip") else json.loads(content)

    def states(self, name):
        """Joins, sends every vote twice, and gives the state that acknowledges each."""
        state = self.ask("/join", {"group": "expert", "name": name})
        while state["trials"]:
            trial = state["trials"][0]
            assert b"ftyp" in self.ask(f"/clip/{trial}/left") and self.ask(f"/clip/{trial}/right")
            for _ in range(2):
                yield (state := self.ask("/vote", {"trial": trial, "choice": "left"}))


def test_fifty_judges_at_once_and_oversized_requests(study, start_server):
    _, link = start_server()
    assert link.startswith("http://127.0.0.1:")
    ready = threading.Barrier(50)

    def judge(number):
        with closing(ScriptedJudge(link)) as client:
            client.connection.connect()
            ready.wait()
            return list(client.states(f"scripted-{number}"))[-1]["done"]

    with ThreadPoolExecutor(50) as pool:
        assert list(pool.map(judge, range(50))) == [5] * 50
    with Votes(study) as votes:
        assert len(votes.all()) == 250 and sum(vote.sign for vote in votes.all()) == 0
        assert sorted(judge.seat for judge in votes.judges()) == list(range(50))

    refused = [
        ({"Content-Length": str(1 << 29)}, 413),
        ({"X": "x" * 33_000}, 431),
        ({"Forwarded": "for=x"}, 403),
    ]
    for headers, status in refused:
        with closing(ScriptedJudge(link)) as client:
            client.connection.request("POST", "/vote", headers=headers)  # with no body: none is waited for
            assert client.connection.getresponse().status == status
    with pytest.raises(SportsimError, match="cannot listen"):
        serve(study, port=urlsplit(link).port)


def test_no_acknowledged_vote_is_lost_to_a_kill(study, start_server):
    process, link = start_server()
    acknowledged = {}

    def judge(number):
        with closing(ScriptedJudge(link)) as client, suppress(OSError, HTTPException):
            for state in client.states(f"scripted-{number}"):
                acknowledged[number] = client.headers, state["done"]
                if state["done"] == 3:
                    process.kill()

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(judge, range(12)))
    assert process.wait() != 0 and 3 <= sum(done for _, done in acknowledged.values()) < 60
    with closing(ScriptedJudge(start_server()[1])) as client:
        for client.headers, done in acknowledged.values():
            assert client.ask("/state")["done"] in (done, done + 1)
