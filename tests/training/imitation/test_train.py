import subprocess
import sys
import time

import msgspec
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sportsim
from sportsim import SportsimError
from sportsim.models.folder import read_manifest
from sportsim.models.loading import ZOO
from sportsim.training.imitation import run
from sportsim.training.recipe import Recipe, load_recipe

GRAPH = {"family": "graph", "width": 12, "latent": 2}


def recipe(model=GRAPH, **training):
    small = {"steps": 12, "batch": 4, "window": 8, "given": 3, "validations": 3, "validation_windows": 16}
    return msgspec.convert({"model": model, "training": small | training}, Recipe)


def weights(folder):
    return read_manifest(folder).weights_sha256


@pytest.mark.parametrize(
    "model",
    [
        GRAPH,
        GRAPH | {"variational": False, "full": False, "agents": ["ball", "offense"]},
        {"family": "ordered", "order": "tree", "width": 24, "latent": 4, "given": 3},
        {"family": "ordered", "order": "random", "width": 24, "variational": False},
        {"family": "playmaker", "width": 16},
    ],
    ids=["gvrnn", "grnn of six", "vrnn", "rnn", "playmaker"],
)
def test_each_family_learns(scripted, tmp_path, model):
    updates = []
    sportsim.train(
        recipe(model, steps=40, learning_rate=0.01, validations=20),
        scripted,
        tmp_path,
        progress=updates.append,
    )
    losses = [update.validation["loss"] for update in updates if update.validation]
    assert losses[-1] < losses[0] - 0.3
    assert read_manifest(tmp_path).history.validation_loss == min(losses)
    assert len(EventAccumulator(str(tmp_path / "curves")).Reload().Scalars("validation/loss")) == 20


@pytest.mark.parametrize("optimiser", ["adam", "soap"])
@pytest.mark.parametrize("last", [1, 7, 12])
def test_a_resumed_run_ends_on_the_same_weights(scripted, tmp_path, monkeypatch, optimiser, last):
    def interrupt(update):
        if update.step == last:
            raise KeyboardInterrupt

    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    sportsim.train(recipe(optimiser=optimiser), scripted, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        sportsim.train(recipe(optimiser=optimiser), scripted, tmp_path / "parts", progress=interrupt)
    updates = []
    sportsim.train(recipe(optimiser=optimiser), scripted, tmp_path / "parts", progress=updates.append)
    assert [update.step for update in updates] == list(range(last + 1, 13))
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def test_a_killed_command_resumes(tmp_path):
    text = "model = {family = 'graph', width = 8}\ntraining = {steps = 60, batch = 2, window = 12, validations = 30}"
    (tmp_path / "recipe.toml").write_text(text)
    arguments = ["train", tmp_path / "recipe.toml", "--replays", "demo-basketball", "--out", tmp_path / "run"]
    with subprocess.Popen(
        [sys.executable, "-m", "sportsim", *arguments], stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not (tmp_path / "run" / "checkpoint.safetensors").exists():
            time.sleep(0.01)
        process.kill()
    updates = []
    sportsim.train(tmp_path / "recipe.toml", "demo-basketball", tmp_path / "run", progress=updates.append)
    assert updates[0].step > 1 and read_manifest(tmp_path / "run").history.steps == 60


def test_an_interrupted_overwrite_keeps_the_old_policy_and_resumes(scripted, tmp_path, monkeypatch):
    def interrupt(update):
        if update.step == 9:
            raise KeyboardInterrupt

    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    sportsim.train(recipe(steps=1), scripted, tmp_path)
    old, updates = weights(tmp_path), []
    with pytest.raises(KeyboardInterrupt):
        sportsim.train(recipe(), scripted, tmp_path, overwrite=True, progress=interrupt)
    assert weights(tmp_path) == old and load_recipe(tmp_path) == recipe(steps=1)
    with pytest.raises(SportsimError, match="a run with other replays"):
        sportsim.train(recipe(), "demo-basketball", tmp_path)
    sportsim.train(recipe(), scripted, tmp_path, overwrite=True, progress=updates.append)
    assert [update.step for update in updates] == [10, 11, 12] and load_recipe(tmp_path) == recipe()


def test_the_curves_of_an_overwritten_run_are_the_new_runs(scripted, tmp_path):
    for steps in (6, 3):
        sportsim.train(recipe(steps=steps, validations=steps), scripted, tmp_path, overwrite=True)
    points = EventAccumulator(str(tmp_path / "curves")).Reload().Scalars("validation/loss")
    assert [point.step for point in points] == [1, 2, 3]


@pytest.mark.parametrize("written_by_user", [True, False])
def test_the_recipe_that_a_run_is_given_is_never_rewritten(scripted, tmp_path, written_by_user):
    file = tmp_path / "recipe.toml"
    if written_by_user:
        file.write_text("# mine\nmodel = {family = 'graph', width = 8}\ntraining = {steps = 1, window = 12}")
    else:
        sportsim.train(recipe(steps=1), scripted, tmp_path)
    before = file.read_bytes()
    sportsim.train(file, scripted, tmp_path, steps=2, overwrite=True)
    assert file.read_bytes() == before and read_manifest(tmp_path).history.steps == 2
    assert load_recipe(tmp_path / "recipe.used.toml").training.steps == 2


def test_a_minute_budget_ends_the_run(scripted, tmp_path):
    sportsim.train(recipe(steps=None, minutes=0.002), scripted, tmp_path)
    assert read_manifest(tmp_path).history.steps > 0


def test_nothing_is_overwritten_unasked(scripted, tmp_path):
    sportsim.train(recipe(steps=1), scripted, tmp_path / "run")
    before = weights(tmp_path / "run")
    with pytest.raises(SportsimError, match="already holds a trained policy"):
        sportsim.train(recipe(steps=2), scripted, tmp_path / "run")
    with pytest.raises(SportsimError, match="something other than a training run"):
        sportsim.train(recipe(steps=2), scripted, tmp_path, overwrite=True)
    assert weights(tmp_path / "run") == before
    sportsim.train(recipe(steps=2), scripted, tmp_path / "run", overwrite=True)
    assert weights(tmp_path / "run") != before


def test_training_leaves_torchs_global_state_alone(scripted, tmp_path):
    before = torch.get_rng_state()
    sportsim.train(recipe(steps=1, rough_matmul=True), scripted, tmp_path)
    assert torch.equal(torch.get_rng_state(), before) and torch.get_float32_matmul_precision() == "highest"


@pytest.mark.parametrize(
    "file",
    sorted(file for file in ZOO.rglob("*.toml") if file.stem != "finetune"),
    ids=lambda file: f"{file.parent.name}/{file.stem}",
)
def test_every_shipped_recipe_is_valid(file):
    assert load_recipe(file).description


@pytest.mark.parametrize(
    ("text", "message"),
    [("[training]\nstep = 3", "unknown field `step`"), ("[training]", "needs a budget"), ("= 3", "bad.toml")],
)
def test_a_bad_recipe_names_the_cause(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(SportsimError, match=message):
        load_recipe(tmp_path / "bad.toml")
