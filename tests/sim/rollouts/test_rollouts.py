import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import sportsim
from sportsim import Handover, Replays, SportsimError
from sportsim.sim.drivers.paths import path_through
from sportsim.sim.physics.movement import limited


def test_named_agents_are_driven_and_the_rest_replayed(scripted):
    result = sportsim.rollout(scripted, {"offense": "velocity", "offense_2": "still"}, steps=5, samples=2)
    truth, made = result.truth[:, None], result.positions
    assert made.shape == (len(truth), 2, 15, 11, 2)
    expected = truth.repeat(2, 1)
    ahead = np.arange(1, 6)[:, None, None]
    expected[:, :, 10:, 1:6] = truth[:, :, 9:10, 1:6] + ahead * np.diff(truth[:, :, 8:10, 1:6], axis=2)
    expected[:, :, 10:, 3] = truth[:, :, 9:10, 3]
    np.testing.assert_allclose(made, expected, atol=1e-4)
    assert result.driven[0, 0].tolist() == [False] + [True] * 5 + [False] * 5


def test_drivers_may_differ_by_scene(scripted):
    variants = [{"offense_0": "still"}, {"defense_0": "still"}]
    result = sportsim.rollout(scripted, variants, windows=[0, 1], choice=[[1], [0]])
    unmoved = np.ptp(result.positions[:, 0, 9:], axis=1).max(-1) == 0
    assert [np.flatnonzero(row).tolist() for row in unmoved] == [[6], [1]]


def test_a_path_is_followed_and_may_hand_over_to_a_policy(scripted):
    path = path_through(np.array([0, 0]), np.array([[3, 0], [3, 3]]), 6)
    assert path.tolist() == [[1, 0], [2, 0], [3, 0], [3, 1], [3, 2], [3, 3]]
    drivers = {"offense_0": path, "ball": Handover(path[:2], "velocity")}
    made = sportsim.rollout(scripted, drivers, steps=6, windows=[0]).positions[0, 0, 10:]
    np.testing.assert_array_equal(made[:, 1], path)
    assert made[:, 0].tolist() == [[x, 0] for x in range(1, 7)]


def test_a_redirected_pass_arrives(scripted):
    result = sportsim.rollout(scripted, {"all": "still"}, pass_to="offense_3", steps=20)
    gaps = np.linalg.norm(result.positions[:, 0, :, 0] - result.positions[:, 0, :, 4], axis=-1)
    assert np.median(gaps[:, 9]) > 10 and np.median(gaps.min(1)) < 3


def test_absent_agents_stay_absent(scripted):
    positions = scripted[0].positions
    present = np.ones(positions.shape[:2], bool)
    present[:, 4], present[100:, 8] = False, False
    replays = Replays.from_arrays([positions], present=[present])
    result = sportsim.rollout(replays, {"offense": "gvrnnt-full"}, windows=[0])
    np.testing.assert_array_equal(np.isfinite(result.positions[0, 0, :, :, 0]), present[:200:4])
    assert not result.broken.any()


@pytest.mark.parametrize(
    ("drivers", "arguments", "message"),
    [
        ({"all": "gvrnnt-full"}, {"hz": 10}, "runs at 6.25 Hz, but the simulator at 10 Hz"),
        ({"all": "linear"}, {"burn_in": 3}, "needs a burn-in of 10"),
        ({"all": "still"}, {"steps": 500}, "no play has the 510 frames"),
        ({"ball": np.zeros((7, 2))}, {}, r"shape \(7, 2\)"),
        ({"ball": np.full((40, 2), np.nan)}, {}, "not finite"),
        ({"all": "still"}, {"goals": {"offense_0": (1, 2)}}, "takes goals"),
        ({"all": "still"}, {"device": "abacus"}, "cannot use device"),
        ({"offense": "still"}, {"pass_to": "offense_1"}, "must drive the ball"),
    ],
)
def test_a_mismatch_is_explained(scripted, drivers, arguments, message):
    with pytest.raises(SportsimError, match=message):
        sportsim.rollout(scripted, drivers, **arguments)


@given(
    st.lists(st.floats(-20, 20), min_size=2, max_size=2), st.lists(st.floats(-2, 2), min_size=2, max_size=2)
)
def test_limits_bind_only_when_broken(wanted, last):
    wanted, last = torch.tensor(wanted), torch.tensor(last)
    step = limited(wanted, last, torch.tensor(4.0), torch.tensor(1.5))
    assert step.norm() <= 4.0001 and (step - last).norm() <= 1.5001
    if wanted.norm() <= 4 and (wanted - last).norm() <= 1.5:
        torch.testing.assert_close(step, wanted)


def test_a_windows_samples_do_not_depend_on_the_other_windows(scripted):
    both, one = (
        sportsim.rollout(scripted, "gvrnnt-full", steps=5, samples=2, windows=w) for w in ([0, 3], 3)
    )
    np.testing.assert_allclose(one.positions[0], both.positions[1], atol=1e-3)
