"""What helps with little data: moved copies of windows, and starting from other weights."""

import msgspec
import numpy as np
import pytest
import torch
from accelerate import Accelerator
from hypothesis import given
from hypothesis import strategies as st
from scripted_soccer import soccer_plays, soccer_replays, with_absences

import sportsim
from sportsim import SportsimError
from sportsim.models.families import build
from sportsim.models.vrnn.graph import GraphSettings
from sportsim.sports import SOCCER
from sportsim.training.imitation.batches import Batches, moved
from sportsim.training.recipe import Recipe, Training

PLAYS = with_absences(soccer_plays(10))


def recipe(model=None, **training):
    small = {"steps": 1, "batch": 2, "window": 12, "validations": 1, "validation_windows": 2}
    model = {"family": "graph"} | (model or {})
    return msgspec.convert({"sport": "soccer", "model": model, "training": small | training}, Recipe)


@given(st.integers(0, 1000))
def test_a_moved_window_keeps_its_shape_and_its_absences(seed):
    plays, training = PLAYS[:4], Training(steps=1, shift=5, turn=20, stretch=0.1)
    made = moved(plays, SOCCER.size / 2, training, np.random.default_rng(seed))
    np.testing.assert_array_equal(np.isnan(made), np.isnan(plays))
    before, after = ((p[:, :, 1] - p[:, :, 12]) @ [1, 1j] for p in (plays, made))
    change = after / before
    np.testing.assert_allclose(change, change[:, :1].repeat(80, 1), atol=1e-4)
    assert (abs(abs(change) - 1) < 0.1001).all() and (abs(np.angle(change, deg=True)) < 20.01).all()
    assert np.nanmax(abs(made - plays)) > 1


def test_shuffling_leaves_the_keepers_first():
    plays = (
        np.broadcast_to(np.arange(23.0)[:, None], (10, 20, 23, 2)) + np.arange(10).reshape(-1, 1, 1, 1) / 20
    )
    training = Training(steps=1, batch=64, window=12, mirror=False)
    batches = Batches(soccer_replays(plays), build(GraphSettings(width=4), SOCCER), training, Accelerator())
    who = batches.for_step(0)[0].positions[:, 0, :, 0].long().numpy()
    assert (SOCCER.kinds[who] == SOCCER.kinds).all() and len(set(who[:, 2])) == 10


def test_a_run_starts_from_basketball_weights(tmp_path):
    start = recipe(start_from="basketball/gvrnnt-full", learning_rate=1e-6)
    ours = sportsim.train(start, soccer_replays(PLAYS), tmp_path)
    for key, weights in sportsim.load_policy("basketball/gvrnnt-full").state_dict().items():
        torch.testing.assert_close(ours.state_dict()[key], weights, rtol=0, atol=1e-4)
    assert not ours.trained_on.games


def test_what_the_first_weights_saw_is_still_no_fair_test(tmp_path):
    first, second = soccer_replays(PLAYS[:5]), soccer_replays(PLAYS[5:])
    sportsim.train(recipe({"width": 4}), first, tmp_path / "a")
    ours = sportsim.train(recipe({"width": 4}, start_from=str(tmp_path / "a")), second, tmp_path / "b")
    assert ours.trained_on.overlaps(first.split("train")).all()


@pytest.mark.parametrize("source", ["basketball/gvrnnt-full", "basketball/rnn-tree", "velocity"])
def test_weights_of_another_shape_are_refused_before_anything_is_written(tmp_path, source):
    with pytest.raises(SportsimError, match="another family or size"):
        sportsim.train(recipe({"width": 4}, start_from=source), soccer_replays(PLAYS), tmp_path / "run")
    assert not (tmp_path / "run").exists()
