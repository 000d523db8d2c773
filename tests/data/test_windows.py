"""Nothing that a policy is given depends on a later frame of a source whose frames fall between the simulator's."""

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from fake_logs import play
from hypothesis import given
from hypothesis import strategies as st

import sportsim
from sportsim import Replays
from sportsim.models.baselines import Velocity
from sportsim.sports import BASKETBALL
from sportsim.training.imitation.batches import Batches
from sportsim.training.recipe import Training
from sportsim.viewer.playlist import Playlist

HZ = 6.25


def slow(every, shifted_after=np.inf):
    """The first 8.4 s of a play at a lower rate, 3 ft off after a frame of the simulator's."""
    track = play()[:211:every].copy()
    track[np.arange(len(track)) * every > 4 * shifted_after] += 3
    return Replays.from_arrays([track, play(1)[:211:every]], hz=25 / every, splits=["train"] * 2)


class Watcher(Velocity):
    """Keeps every frame that it is shown."""

    sport, hz, likelihood = BASKETBALL, HZ, "exact"

    def __init__(self):
        super().__init__()
        self.shown = []

    def see(self, state, frame, noise):
        self.shown.append(frame.positions[0].numpy().copy())
        return super().see(state, frame, noise)

    def log_prob(self, state, frame, noise):
        return torch.zeros_like(frame.positions[..., 0])


def in_a_rollout(replays):
    sportsim.rollout(replays, {"ball": (watcher := Watcher())}, windows=[0])
    return watcher.shown


def in_an_env(replays):
    drivers = {"all": "replay", "ball": (watcher := Watcher())}
    env = sportsim.parallel_env("basketball-defense", replays=replays.split("all"), drivers=drivers)
    seen = [env.reset(seed=0, options={"play": 0, "start": 0})[0]["defense_0"]] * 10
    for _ in range(20):
        seen.append(env.step({agent: np.zeros(2, np.float32) for agent in env.agents})[0]["defense_0"])
    assert watcher.shown
    return seen


def in_an_evaluation(replays):
    sportsim.evaluate(watcher := Watcher(), replays, split="all", baselines=False, max_windows=1)
    # Each pass over the window shows the policy its first frame again.
    firsts = [i for i, frame in enumerate(watcher.shown) if (frame == watcher.shown[0]).all()]
    assert len(firsts) >= 3  # forecasts, the ball given the offense, and the likelihood
    return np.stack([watcher.shown[first : first + 30] for first in firsts], 1)


def in_training(replays):
    clip, _ = next(Batches(replays, Watcher(), Training(steps=1), Accelerator()).for_validation())
    return clip.positions[0].numpy()


def in_the_viewer(replays):
    return Playlist(replays, HZ, 10).scene(0).positions


@pytest.mark.parametrize("shown", [in_a_rollout, in_an_env, in_an_evaluation, in_training, in_the_viewer])
@pytest.mark.parametrize(("every", "present"), [(3, 9), (3, 13), (5, 9), (10, 9), (10, 16)])
def test_a_policy_is_shown_nothing_of_later_frames(shown, every, present):
    before, after = np.array(shown(slow(every))), np.array(shown(slow(every, present)))
    np.testing.assert_array_equal(before[: present + 1], after[: present + 1])
    assert (before[present + 3] != after[present + 3]).any()


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 8), st.integers(0, 30))
def test_no_frame_read_for_a_policy_depends_on_a_later_one(every, burn_in, later, number):
    present = burn_in - 1 + later
    before, after = (
        slow(every, cut).windows(24, 0.25).read([number], given=burn_in)[0, : present + 1]
        for cut in (np.inf, number / 4 + present)
    )
    np.testing.assert_array_equal(before, after)


def test_frames_for_a_policy_stay_close_to_the_play():
    errors = np.linalg.norm(slow(3).windows(50).read([0], given=10)[0] - play()[:200:4], axis=-1)
    assert errors[:, 1:].mean() < 0.02 and errors[:, 0].mean() < 0.1
    np.testing.assert_array_equal(slow(2).windows(50).read([0], given=10)[0], play()[:200:4])


def test_a_rollouts_truth_and_replayed_agents_are_interpolated_from_both_sides():
    result = sportsim.rollout(slow(3), {"ball": "velocity"}, burn_in=11, windows=[0])
    np.testing.assert_array_equal(result.truth[0, 11:], slow(3).windows(51).read([0])[0, 11:])
    np.testing.assert_array_equal(result.positions[0, 0, :, 1:], result.truth[0, :, 1:])


def test_an_agent_who_has_just_appeared_is_present():
    track = play()[::3].copy()
    track[:21, 4] = np.nan
    replays = Replays.from_arrays([track], hz=25 / 3, present=[~np.isnan(track[..., 0])])
    assert (
        np.isnan(replays.windows(30).read([0], given=10)[0, :, 4, 0]).tolist() == [True] * 16 + [False] * 14
    )
