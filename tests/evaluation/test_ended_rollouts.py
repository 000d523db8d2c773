"""The functions over arrays skip what follows a rollout's end, and never a rollout that diverged."""

import numpy as np
import pytest
import torch

import sportsim
from sportsim.evaluation import metrics
from sportsim.evaluation.classifier import window_features
from sportsim.evaluation.motion import Distribution, motion_statistics
from sportsim.evaluation.statistics import play_statistics
from sportsim.models.baselines import Velocity

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module", params=[None, "possession"])
def result(request, scripted):
    return sportsim.rollout(scripted[:4], "playmaker", steps=None, rules=request.param, samples=2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_errors_are_those_of_the_frames_that_were_played(result, dtype):
    samples, truth = result.positions[:, :, 10:, :6].astype(dtype), result.truth[:, 10:, :6].astype(dtype)
    shared = np.minimum(result.lengths - 10, np.isfinite(truth).all((2, 3)).sum(1)[:, None])
    errors = [
        [np.linalg.norm(samples[w, s, :n] - truth[w, :n], axis=-1) for s, n in enumerate(counts)]
        for w, counts in enumerate(shared)
    ]

    def each(summary):
        return np.array([[summary(error) for error in window] for window in errors])

    assert len(set(shared.flat)) > 1 and not metrics.non_finite(samples, truth).any()
    assert metrics.average_l2(samples, truth) == pytest.approx(each(np.mean).mean(1), 1e-4)
    assert metrics.best_l2(samples, truth) == pytest.approx(each(np.mean).min(1), 1e-4)
    assert metrics.best_max_l2(samples, truth) == pytest.approx(each(lambda e: e.max(0).mean()).min(1), 1e-4)
    assert metrics.best_ade(samples, truth) == pytest.approx(each(lambda e: e.mean(0)).min(1), 1e-4)
    assert metrics.best_fde(samples, truth) == pytest.approx(each(lambda e: e[-1]).min(1), 1e-4)
    missed = each(lambda e: (e > 3).mean())[np.arange(4), each(np.mean).argmin(1)]
    assert metrics.miss_rate(samples, truth, 3) == pytest.approx(missed)
    assert (metrics.energy_score(samples, truth) < metrics.average_l2(samples, truth)).all()


def test_statistics_are_those_of_each_play_cut_to_its_length(result):
    padded, where = result.positions[:, 0], (result.sport, result.hz)
    cut = [play[None, :length] for play, length in zip(padded, result.lengths[:, 0], strict=True)]
    for key, found in play_statistics(padded, *where, 10).items():
        assert found == pytest.approx([play_statistics(play, *where, 10)[key].item() for play in cut]), key
    assert window_features(padded, *where) == pytest.approx(
        np.vstack([window_features(p, *where) for p in cut])
    )
    speeds = Distribution().add(motion_statistics(padded, result.hz, 0.5)["speed"])
    assert speeds.counts.sum() == 11 * (result.lengths[:, 0] - 1).sum()


def test_a_rollout_in_which_everyone_diverges_at_once_has_not_ended(scripted):
    class Breaks(Velocity):
        def propose(self, state, noise, goals=None):
            return state["step"] * torch.nan, state

    result = sportsim.rollout(scripted[:3], Breaks(), steps=None)
    assert metrics.non_finite(result.positions, result.truth).all()
    assert np.isinf(metrics.best_fde(result.positions, result.truth)).all()
