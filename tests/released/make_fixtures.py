"""Write `v0_1_0/`: files that release 0.1.0 made from synthetic plays, and the numbers that they give.

This is run on commit 265e72b, with this folder copied into its `tests/`:

    PYTHONPATH=tests python tests/released/make_fixtures.py

It imports that commit's internals. Running it on later code would pin that code instead of the release.
"""

# isort: skip_file
import json
import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import msgspec
import numpy as np
import scripted_plays
import scripted_soccer
import torch
from released import cases
from safetensors.numpy import load_file

import sportsim
from sportsim.study.answers import add_answers
from sportsim.study.survey import items
from sportsim.tracking.play import Play
from sportsim.tracking.sports import BASKETBALL
from sportsim.tracking.store import store_in_memory
from sportsim.training.recipe import Recipe, Training

ROOT = Path(__file__).resolve().parents[2]
OUT = cases.FIXTURES.resolve()
FRAMES = 225
PLAYMAKER = {"family": "playmaker", "width": 8, "heads": 2, "components": 2}
MODELS = {
    "linear": {"family": "linear", "given": 4, "horizon": 4},
    "graph": {"family": "graph", "width": 8, "latent": 2},
    "ordered": {"family": "ordered", "width": 8, "latent": 2, "order": "tree", "output_noise": True},
    "hpn": {"family": "hpn", "width": 8, "channels": 2},
    "playmaker": PLAYMAKER,
    "soccer-graph": {"family": "graph", "width": 8, "latent": 2},
    "soccer-playmaker": PLAYMAKER,
}
# These two call `finetune` without `replays`, which later releases refuse.
LEFT_OUT = {"finetune.py", "in_turn.py"}


def write_json(name, value):
    Path(name).write_text(json.dumps(value, indent=1) + "\n")


def basketball_play(number, positions, game):
    seconds = np.arange(FRAMES, dtype=np.float32) / 25
    teams = [(1, "RED"), (2, "BLUE")][:: 1 if number % 2 else -1]
    ids = [100 * team + place for team, _ in teams for place in range(5)]
    return Play(
        BASKETBALL,
        25.0,
        positions[-FRAMES:],
        ball_height=4 + np.sin(6 * seconds),
        clock=600 - 40 * number - seconds,
        shot_clock=20 - seconds,
        game_id=game,
        date=f"2020-01-{number + 1:02d}",
        period=1 + number % 4,
        offense_team=teams[0][0],
        offense_name=teams[0][1],
        defense_team=teams[1][0],
        defense_name=teams[1][1],
        player_ids=(-1, *ids),
        player_names=("", *(f"Player {player}" for player in ids)),
        jerseys=("", *(str(player // 10 + player % 10) for player in ids)),
        source="arrays",
    )


def make_stores():
    by_split = cases.games_by_split()
    games = by_split["train"][:9] + by_split["validation"][:1] + by_split["test"][:2]
    tracks = scripted_plays.basketball_plays(12, seed=1)
    plays = [basketball_play(number, tracks[number], game) for number, game in enumerate(games)]
    sportsim.Replays.of(store_in_memory(plays)).save("basketball.replays")
    soccer = scripted_soccer.soccer_plays(6)
    soccer[::2] = scripted_soccer.with_absences(soccer[::2])
    scripted_soccer.soccer_replays(soccer).save("soccer.replays")
    sportsim.export(sportsim.Replays.of(store_in_memory([plays[0].cut(0, 51)])), "plays.csv")


def make_policies():
    for name, model in MODELS.items():
        sport = "soccer" if name.startswith("soccer") else "basketball"
        training = {"steps": 0 if name == "linear" else 30, "batch": 4, "window": 16, "given": 4}
        training |= {"learning_rate": 0.01, "validations": 1, "validation_windows": 4}
        if name == "hpn":  # It needs more training before a goal changes its moves.
            training |= {"steps": 120, "learning_rate": 0.03}
        recipe = msgspec.convert({"sport": sport, "model": model, "training": training}, Recipe)
        sportsim.train(recipe, f"{sport}.replays", f"policies/{name}")
    torch.manual_seed(0)
    recipe = Recipe(training=Training(steps=30, window=12, given=4, validations=1, validation_windows=4))
    own = sportsim.ModulePolicy(cases.Drift(), sample=True)
    sportsim.train(recipe, "basketball.replays", "policies/module", policy=own)
    sportsim.finetune(
        "basketball-attacker",
        "policies/playmaker",
        "policies/finetuned",
        replays="basketball.replays",
        drivers={"all": "replay"},
        steps=512,
        warm_up=0,
        num_envs=8,
        ppo={"n_steps": 16, "batch_size": 64, "learning_rate": 0.01},
    )
    for events in list(Path("policies").rglob("events.out.*")):
        events.unlink()  # Their names hold the name of the host.
    for folder in sorted(Path("policies").rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def make_study():
    sources = ["replay", "velocity", "still"]
    small = {"cases": 3, "burn_in": 3, "steps": 3, "width": 160, "checks": 1, "split": "all"}
    study = sportsim.build_study(sources, "basketball.replays", "study", **small)
    rng, rows = np.random.default_rng(0), ["judge,group,item,choice"]
    for judge in range(6):
        for trial, item in items(study).items():
            if trial.flipped == judge % 2:
                first, second = ("right", "left") if trial.flipped else ("left", "right")
                choice = rng.choice([first, "tie", second], p=[0.55, 0.15, 0.3])
                if trial.pair in study.checks:
                    choice = second if judge == 5 else first  # The last judge fails the attention check.
                rows.append(f"scripted-{judge},{'expert' if judge < 2 else 'non-expert'},{item},{choice}")
    Path("answers.csv").write_text("\n".join(rows) + "\n")
    add_answers(study, "answers.csv")
    write_json("expected/study.json", msgspec.to_builtins(sportsim.study_results("study")))


def record_numbers(scratch):
    sportsim.export(cases.roll(OUT, {"offense": "velocity"}, windows=[0], steps=3, samples=2), "futures.csv")
    stores = {sport: cases.describe_store(cases.store(OUT, sport)) for sport in ("basketball", "soccer")}
    write_json("expected/stores.json", stores)
    write_json("expected/splits.json", cases.games_by_split())
    tables = {}
    for name in "plays", "futures":
        sportsim.import_files(f"{name}.csv", scratch / name)
        tables[name] = cases.describe(sportsim.load_replays(scratch / name))
    write_json("expected/tables.json", tables)
    weights = {name: load_file(f"policies/{name}/weights.safetensors") for name in cases.POLICIES}
    write_json("expected/weights.json", {name: sorted(found) for name, found in weights.items()})
    arrays = {f"{name}/{key}": a for name, case in cases.CASES.items() for key, a in case(OUT).items()}
    np.savez_compressed("expected/arrays.npz", **arrays)
    for name, run in {
        "results": cases.evaluation,
        "results-zheng": cases.zheng_evaluation,
        "results-soccer": cases.soccer_evaluation,
    }.items():
        sportsim.write_report(run(OUT), scratch / name)
        shutil.copy(scratch / name / "results.json", f"{name}.json")


def freeze_programs():
    """The programs are kept as text files, so that no formatter or linter rewrites them."""
    for script in ROOT.glob("examples/*.py"):
        if script.name not in LEFT_OUT:
            shutil.copy(script, f"programs/example-{script.stem}.txt")
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        if blocks := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            Path(f"programs/page-{page.stem.lower()}.txt").write_text("\n".join(blocks), "utf-8")


if __name__ == "__main__":
    shutil.rmtree(OUT, ignore_errors=True)
    for part in "expected", "policies", "programs":
        (OUT / part).mkdir(parents=True)
    # Relative paths keep the location of the checkout out of the files.
    with chdir(OUT), tempfile.TemporaryDirectory() as temporary:
        make_stores()
        make_policies()
        make_study()
        record_numbers(Path(temporary))
        freeze_programs()
