"""Imports point one way, and public calls explain their arguments."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import sportsim

SOURCE = Path(sportsim.__file__).parent
# A part may import only from parts in earlier layers.
LAYERS = [
    ["errors"],
    ["_util"],
    ["sports"],
    ["data"],
    ["sim"],
    ["games"],
    ["models", "render"],
    ["environments", "rollouts"],
    ["training", "evaluation"],
    ["study", "viewer"],
    ["cli"],
    ["__init__", "__main__"],
]
LAYER = {part: number for number, parts in enumerate(LAYERS) for part in parts}
FILES = {file.relative_to(SOURCE): ast.parse(file.read_text("utf-8")) for file in SOURCE.rglob("*.py")}


def part_of(file):
    return file.parts[0].removesuffix(".py")


def imports_of(tree):
    """Each imported name of ours, split at its dots, and without "sportsim"."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1:] for name in names if name[0] == "sportsim" and name[1:])


def test_imports_point_one_way():
    wrong = [
        f"{file} imports {'.'.join(name)}"
        for file, tree in FILES.items()
        for name in imports_of(tree)
        if name[0] != part_of(file) and LAYER[name[0]] >= LAYER[part_of(file)]
    ]
    assert wrong == []


def test_the_simulator_knows_no_sport_and_only_models_know_the_families():
    named = {"BASKETBALL", "SOCCER", "basketball", "soccer"}
    families = {"vrnn", "hpn", "playmaker"}
    wrong = [
        f"{file} imports {'.'.join(name)}"
        for file, tree in FILES.items()
        for name in imports_of(tree)
        if (part_of(file) in ("sim", "environments") and named & set(name))
        or (part_of(file) != "models" and name[0] == "models" and families & set(name))
    ]
    assert wrong == []


@pytest.mark.parametrize(
    "name", sorted(set(sportsim.__all__) - {"SportsimError", "Policy", "Replays", "Rules"})
)
def test_a_public_call_names_and_explains_each_argument(name):
    call = getattr(sportsim, name)
    parameters = inspect.signature(call).parameters.values()
    assert [p.name for p in parameters if p.kind is p.VAR_KEYWORD] == []
    assert [p.name for p in parameters if not re.search(rf"^ +\*?{p.name}: \w*", call.__doc__, re.M)] == []
