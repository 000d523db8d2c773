"""Every command and option of 0.1.0 is still on the command line."""

import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from sportsim.cli import app

# Each command's number of positional arguments, and its options.
COMMANDS = {
    "demo": (0, "out overwrite"),
    "fetch": (1, "games team workers"),
    "import": (1, "out add overwrite workers format sport column hz units origin field flip-y game"),
    "info": (1, "json"),
    "export": (1, "replays out split drive burn-in steps stride samples seed device overwrite"),
    "train": (1, "replays out steps minutes device overwrite"),
    "finetune": (1, "policy out replays steps anchor driver seed device overwrite"),
    "evaluate": (1, "replays protocol split out max-windows oversample seed device json overwrite"),
    "render": (1, "replays out play drive pass-to path burn-in steps samples width seed device overwrite"),
    "view": (1, "replays play split drive burn-in futures out width seed device"),
    "zoo": (0, "json"),
    "zoo train": (1, "replays out steps install"),
    "zoo cards": (1, "replays docs rescore"),
    "zoo plays": (0, "out count policy seed overwrite"),
    "study build": (
        1,
        "replays out preset cases burn-in steps drive all-pairs same-cases checks split width seed device "
        "overwrite",
    ),
    "study serve": (1, "host port invite-only"),
    "study export": (1, "out forms overwrite"),
    "study add": (2, "group judge-column"),
    "study results": (1, "allowed-failures out json overwrite"),
}
ZOO = """
    linear rnn-random rnn-template rnn-tree vrnn-random vrnn-template vrnn-tree
    grnn-diag grnn-full grnnt-diag grnnt-full gvrnn-diag gvrnn-full gvrnnt-diag gvrnnt-full
    cnn gru-cnn hpn hpn-cc hpn-stack hpn-aux playmaker playmaker-scoring playmaker-attacker playmaker-defender
"""


def run(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_arguments_and_options(name):
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    arguments, options = COMMANDS[name]
    spellings = {spelling for parameter in command.params for spelling in parameter.opts}
    assert {f"--{option}" for option in options.split()} <= spellings
    assert sum(parameter.param_type_name == "argument" for parameter in command.params) >= arguments


def test_the_package_runs_as_a_module(folder):
    line = [sys.executable, "-m", "sportsim", "info", "basketball.replays", "--json"]
    assert json.loads(subprocess.run(line, capture_output=True, check=True).stdout)["sport"] == "basketball"


def test_the_zoo_keeps_its_names():
    names = [f"basketball/{name}" for name in ZOO.split()]
    names += ["soccer/linear", "soccer/gvrnnt-full", "soccer/playmaker"]
    listing = run("zoo --json")
    assert [name for name in names if f'"{name}"' not in listing] == []


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("import plays.csv --out new.replays", "new.replays/store.json"),
        ("export velocity --replays basketball.replays --split test --samples 2 --out new.csv", "new.csv"),
        ("render replay --replays basketball.replays --play 3 --width 160 --out real.png", "real.png"),
        (
            "render policies/playmaker --replays basketball.replays --steps 8 --width 160 --out cut.gif "
            "--path offense_1=20,10:8,25 --pass-to offense_3",
            "cut.gif",
        ),
        ("train linear --replays basketball.replays --out mine", "mine/weights.safetensors"),
        ("study results study --out votes.csv", "votes.csv"),
    ],
)
def test_a_quick_command_writes_its_file(folder, line, written):
    run(line)
    assert (folder / written).stat().st_size > 0
