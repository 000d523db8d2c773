import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import wasserstein_distance

from sportsim.evaluation import metrics
from sportsim.evaluation.classifier import auc
from sportsim.evaluation.heatmaps import jensen_shannon, occupancy, symmetric_kl
from sportsim.evaluation.motion import Distribution, motion_statistics
from sportsim.evaluation.socialvae import cluster_forecasts
from sportsim.evaluation.statistics import play_statistics
from sportsim.evaluation.tally import bootstrap
from sportsim.sports import BASKETBALL

# Two samples of two frames of two agents, off by these distances along (3, 4) / 5.
ERRORS = np.array([[[1, 2], [3, 6]], [[4, 4], [4, 2]]])
TRUTH = np.arange(8.0).reshape(1, 2, 2, 2)
SAMPLES = TRUTH[:, None] + ERRORS[None, ..., None] * np.array([0.6, 0.8])


def test_the_errors_of_a_worked_example():
    assert metrics.average_l2(SAMPLES, TRUTH) == pytest.approx([(3 + 3.5) / 2])
    assert metrics.best_l2(SAMPLES, TRUTH) == pytest.approx([3])
    assert metrics.best_max_l2(SAMPLES, TRUTH) == pytest.approx([4])
    assert metrics.miss_rate(SAMPLES, TRUTH, 3.5) == pytest.approx([0.25])
    assert metrics.energy_score(SAMPLES, TRUTH) == pytest.approx([3.25 - (3 + 2 + 1 + 4) / 4 / 2])
    assert metrics.best_ade(SAMPLES, TRUTH)[0] == pytest.approx([2, 3])
    assert metrics.best_fde(SAMPLES, TRUTH)[0] == pytest.approx([3, 2])


def test_an_absent_agent_does_not_count_and_a_broken_sample_is_infinitely_wrong():
    truth, samples = TRUTH.copy(), SAMPLES.copy()
    truth[:, :, 1] = samples[:, :, :, 1] = np.nan
    assert metrics.average_l2(samples, truth) == pytest.approx([3])
    samples[0, 0, 1, 0] = np.nan
    assert metrics.non_finite(samples, truth).tolist() == [[True, False]]
    assert metrics.average_l2(samples, truth) == metrics.energy_score(samples, truth) == np.inf


def test_the_energy_score_is_best_at_the_true_spread():
    rng = np.random.default_rng(0)
    truth, draws = rng.normal(size=(3000, 1, 1, 2)), rng.normal(size=(3000, 10, 1, 1, 2))
    narrow, honest, wide = (metrics.energy_score(scale * draws, truth).mean() for scale in (0.5, 1, 2))
    assert honest < min(narrow, wide)


def test_motion_on_a_circle_wraps_its_heading():
    angle = 2.0 * np.arange(200) / 50
    circle = 3 * np.stack([np.cos(angle), np.sin(angle)], -1)[:, None]
    found = motion_statistics(circle, 50, at_rest=0.5)
    for key, value in {
        "speed": 6,
        "acceleration": 12,
        "angular_velocity": 2,
        "angular_acceleration": 0,
    }.items():
        np.testing.assert_allclose(found[key], value, atol=0.01)
    assert np.isnan(motion_statistics(circle / 100, 50, at_rest=0.5)["angular_velocity"]).all()


@given(st.integers(0, 1000), st.floats(0.1, 30))
def test_streamed_distributions_agree_with_scipy(seed, scale):
    first, second = np.random.default_rng(seed).gamma(2, [[scale], [2 * scale]], (2, 2000))
    streamed = Distribution().add(first[:700]).add(first[700:], pool=3)
    assert streamed.distance(Distribution().add(second)).value == pytest.approx(
        wasserstein_distance(first, second), 0.01
    )
    assert streamed.quantiles([0.25, 0.5]) == pytest.approx(np.quantile(first, [0.25, 0.5]), 0.02)


def test_heat_map_divergences():
    p, q = np.array([[1.0, 1.0]]), np.array([[9.0, 1.0]])
    assert symmetric_kl(p, q) == pytest.approx(0.4 * np.log(9) / 2, abs=2e-3)
    assert jensen_shannon(p, q) == pytest.approx(jensenshannon(p[0], q[0]) ** 2)
    assert np.isfinite(symmetric_kl(p, np.array([[1.0, 0.0]])))
    counts = occupancy(np.array([[3.0, 5.0], [-4.0, 60.0], [np.nan, np.nan]]), BASKETBALL)
    assert np.argwhere(counts).tolist() == [[0, 24], [1, 2]]


def test_the_statistics_of_a_worked_play():
    """Two lines of five run 5 ft/s. Attackers are 10 ft apart, and all defenders but one mark from 4 ft."""
    offense = np.stack([np.full(5, 20.0), 10.0 * np.arange(5) + 9], -1)
    defense = offense - [(4, 0), (4, 0), (4, 0), (4, 0), (0, -0.5)]
    offense[4, 1], defense[4, 1] = 49.75, 50.25
    start = np.vstack([offense[:1] + np.array([2, 0]), offense, defense])
    found = play_statistics((start + np.arange(11)[:, None, None] * np.array([1, 0]))[None], BASKETBALL, 5)
    expected = {"speed": 5, "acceleration": 0, "distance_run": 10, "out_of_bounds": 10, "collisions": 20}
    expected |= {"ball_distance": 2, "ball_near": 100, "ball_lost": 0, "passes_a_second": 0}
    expected |= {"marking": (4 * 4 + 0.5) / 5, "spacing": (4 * 10 + 10.75) / 5}
    assert {key: value.item() for key, value in found.items()} == pytest.approx(expected)


def test_auc_counts_pairs_and_halves_ties():
    assert auc(np.array([1, 2, 2, 3]), np.array([False, False, True, True])) == 3.5 / 4


def test_the_bootstrap_resamples_whole_groups():
    values = np.random.default_rng(0).normal(size=100)
    copied = bootstrap(values.repeat(25), np.arange(100).repeat(25))
    assert copied.value == pytest.approx(values.mean())
    assert copied.se == pytest.approx(values.std() / 10, 0.1) and copied.low < copied.value < copied.high


def test_clustering_finds_the_centres():
    samples = np.array([0, 10, 1, 11, 2, 12.0]).reshape(1, 6, 1, 1, 1).repeat(2, -1)
    assert cluster_forecasts(samples, 2)[0, :, 0, 0, 0].tolist() == [1, 11]
