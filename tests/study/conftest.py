"""Every vote in these tests is scripted."""

import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

from sportsim.study.building import build_study
from sportsim.study.folder import FORMAT, VERSION, Case, Pair, Study, StudyKey, open_study


@pytest.fixture(scope="session")
def built(scripted, tmp_path_factory):
    """Two comparisons of two cases, and an attention check, in clips of under a second."""
    out = tmp_path_factory.mktemp("built") / "study"
    settings = {"cases": 2, "checks": 1, "burn_in": 3, "steps": 3, "width": 320, "split": "all"}
    return build_study(["velocity", "still", "replay"], scripted, out, **settings)


@pytest.fixture
def study(built, tmp_path):
    """A copy that may be voted on."""
    return open_study(shutil.copytree(built.path, tmp_path / "study"))


@pytest.fixture(scope="session")
def plan(tmp_path_factory):
    """Makes a study with no clips, in which the first source meets each of the others."""

    def make(sources, cases, checks=0, secret="secret"):
        met = [(sources[0], other) for other in sources[1:] for _ in range(cases)]
        met += [("replay", "scrambled")] * checks
        pairs = [Pair(i, two, (f"a{i}", f"b{i}"), "scrambled" in two) for i, two in enumerate(met)]
        drawn = [Case(i, 0, [1]) for i in range(len(pairs))]
        key = StudyKey(FORMAT, VERSION, secret, "basketball", "", "zheng", 0, 6.25, 20, 30, drawn, pairs, [])
        return Study(tmp_path_factory.mktemp("plan"), key)

    return make


@pytest.fixture
def start_server(study):
    """Starts `sportsim study serve` on loopback, and gives its process and the link that it prints."""
    with ExitStack() as stack:

        def start(*options, port=0):
            command = [sys.executable, "-m", "sportsim", "study", "serve", study.path, "--port", str(port)]
            process = stack.enter_context(
                subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            return process, process.stdout.readline().split()[-1]

        yield start
