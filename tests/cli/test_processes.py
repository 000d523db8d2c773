"""Two processes under torchrun give what one does."""

import json
import os
import subprocess
import sys

import pytest

ONE = [sys.executable]
TWO = [*ONE, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
RECIPE = """
model = { family = "graph", width = 8 }
training = { steps = 6, batch = 4, window = 14, validations = 2, validation_windows = 8 }
"""


def run(launcher, *arguments):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    command = [
        *launcher,
        "-m",
        "sportsim",
        *map(str, arguments),
        "--replays",
        "demo-basketball",
        "--device",
        "cpu",
    ]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, timeout=300).stdout


def test_evaluation_is_exactly_the_same():
    arguments = "evaluate", "gvrnnt-diag", "--split", "all", "--max-windows", 40, "--json"
    alone = json.loads(run(ONE, *arguments))
    assert json.loads(run(TWO, *arguments)) == alone and alone["tables"]["yeh"]["rows"]["gvrnnt-diag"]


def test_training_reaches_the_same_loss(tmp_path):
    (tmp_path / "tiny.toml").write_text(RECIPE)
    histories = []
    for launcher, out in ((ONE, tmp_path / "one"), (TWO, tmp_path / "two")):
        run(launcher, "train", tmp_path / "tiny.toml", "--out", out)
        histories.append(json.loads((out / "policy.json").read_text())["history"])
    assert [history["device"] for history in histories] == ["1 CPU thread", "2 CPU threads"]
    assert histories[1]["validation_loss"] == pytest.approx(histories[0]["validation_loss"], 1e-4)
