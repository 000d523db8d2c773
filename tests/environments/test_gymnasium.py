import copy
import pickle
import sys
from types import SimpleNamespace

import av
import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env

import sportsim
from sportsim import Replays, SportsimError

pytestmark = pytest.mark.filterwarnings("error")
IDS = sorted(name for name in gymnasium.registry if name.startswith("sportsim/"))
ATTACKER = "sportsim/BasketballAttacker-v0"


@pytest.fixture(scope="module")
def ragged(scripted):
    """Plays that leave 2, 3, ... steps after the burn-in, so that scenes end at different times."""
    return Replays.from_arrays([play.positions[: 45 + 4 * i] for i, play in enumerate(scripted[:6])])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, {}) for name in IDS),
        *((name, {"actions": "grid"}) for name in (ATTACKER, "sportsim/BasketballPossession-v0")),
    ],
)
def test_gymnasiums_checker(name, arguments):
    check_env(gymnasium.make(name, **arguments).unwrapped, skip_render_check=name != ATTACKER)


def test_every_form_gives_the_same_trajectory():
    actions = np.random.default_rng(0).uniform(-0.2, 0.2, (8, 2)).astype(np.float32)
    single, parallel = gymnasium.make(ATTACKER), sportsim.parallel_env("basketball-attacker")
    vector, sb3 = gymnasium.make_vec(ATTACKER, 3), sportsim.sb3_env("basketball-attacker", 3)
    sb3.seed(4)
    first = [
        single.reset(seed=5)[0],
        parallel.reset(seed=5)[0]["offense_0"],
        vector.reset(seed=4)[0][1],
        sb3.reset()[1],
    ]
    np.testing.assert_array_equal(first, [first[0]] * 4)
    for action in actions:
        expected, batch = single.step(action), np.stack([-action, action, 0 * action])
        for form, key in [
            (parallel.step({"offense_0": action}), "offense_0"),
            (vector.step(batch), 1),
            (sb3.step(batch), 1),
        ]:
            np.testing.assert_allclose(form[0][key], expected[0], atol=1e-3)
            assert form[1][key] == pytest.approx(expected[1], abs=1e-3)


@pytest.mark.parametrize("driver", ["gvrnnt-full", "hpn", "vrnn-template"])
def test_scenes_restart_one_by_one_as_separate_envs_would(ragged, driver):
    arguments = {"replays": ragged, "drivers": {"all": driver}}
    native, separate = (gymnasium.make_vec(ATTACKER, 3, mode, **arguments) for mode in (None, "sync"))
    np.testing.assert_array_equal(native.reset(seed=1)[0], separate.reset(seed=1)[0])
    staggered = 0
    for _ in range(16):
        ours, theirs = (env.step(np.full((3, 2), 0.1)) for env in (native, separate))
        for one, other in zip(ours[:4], theirs[:4], strict=True):
            np.testing.assert_allclose(one, other, atol=1e-3)
        np.testing.assert_array_equal(ours[4]["play"], theirs[4]["play"])
        staggered += 0 < ours[3].sum() < 3
    assert staggered > 3


def test_a_reset_mask_leaves_the_other_scenes_alone():
    env = gymnasium.make_vec(ATTACKER, 3, drivers={"all": "replay"})
    env.reset(seed=0, options={"play": [1, 2, 3]})
    before = env.step(np.zeros((3, 2)))[0]
    after, infos = env.reset(options={"reset_mask": np.array([False, True, False]), "play": 5})
    np.testing.assert_array_equal(after[[0, 2]], before[[0, 2]])
    assert infos["play"].tolist() == [1, 5, 3] and infos["_play"].tolist() == [False, True, False]
    assert env.step(np.zeros((3, 2)))[0].shape == (3, 126)


def test_a_team_is_one_agent_with_the_mean_reward(scripted):
    arguments = {"replays": scripted, "drivers": {"all": "replay"}}
    team, parallel = (
        gymnasium.make("sportsim/BasketballOffense-v0", **arguments),
        sportsim.parallel_env(**arguments),
    )
    team.reset(seed=0), parallel.reset(seed=0)
    actions = np.linspace(-0.3, 0.3, 10, dtype=np.float32)
    observation, reward, *_ = team.step(actions)
    rewards = parallel.step(dict(zip(parallel.agents, actions.reshape(5, 2), strict=True)))[1]
    np.testing.assert_array_equal(observation, parallel.state())
    assert reward == pytest.approx(np.mean(list(rewards.values())))


def test_a_cell_of_the_grid_is_hpns_micro_action_held_for_a_step(scripted):
    env = gymnasium.make(ATTACKER, replays=scripted, actions="grid", limits=None, drivers={"all": "replay"})
    env.reset(seed=0)
    info = env.step(17 * (8 + 2) + (8 - 1))[4]
    np.testing.assert_allclose(np.diff(env.unwrapped.trajectory[-2:, 1], axis=0), [[2, -1]], atol=1e-4)
    env.step(info["expert_action"])
    assert np.abs(env.unwrapped.trajectory[-1, 1] - env.unwrapped.replay[11, 1]).max() <= 0.5
    with pytest.raises(SportsimError, match=r"offense_0 is outside Discrete\(289\)"):
        env.step(289)


def test_tensors_in_and_out():
    plain, tensors = (gymnasium.make_vec(ATTACKER, 2, tensors=wanted) for wanted in (False, True))
    plain.reset(seed=0), tensors.reset(seed=0)
    expected, found = plain.step(np.ones((2, 2))), tensors.step(torch.ones(2, 2, requires_grad=True))
    for one, other in zip(
        [*expected[:4], *expected[4].values()], [*found[:4], *found[4].values()], strict=True
    ):
        torch.testing.assert_close(other, torch.from_numpy(one))
    (
        found[0].mul_(2),
        found[1].mul_(2),
    )  # learners normalise in place, and differentiate through what they are given
    torch.nn.Linear(126, 1)(found[0]).sum().backward()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_bad_batch_changes_nothing_and_a_copy_continues_identically(ragged, clone):
    env = gymnasium.make_vec(ATTACKER, 2, replays=ragged)
    env.reset(seed=0)
    twin = clone(env)
    with pytest.raises(SportsimError, match="offense_0 in env 1 is not finite"):
        env.step([[0, 0], [np.nan, 0]])
    with pytest.raises(SportsimError, match=r"of shape \(2, 2\)"):
        env.step(np.zeros(2))
    np.testing.assert_equal(*([each.step(np.zeros((2, 2))) for _ in range(9)] for each in (env, twin)))


def test_the_vector_statistics_wrappers(ragged):
    env = gymnasium.make_vec(ATTACKER, 3, replays=ragged, drivers={"all": "replay"})
    env = wrappers.vector.NormalizeObservation(wrappers.vector.RecordEpisodeStatistics(env))
    env.reset(seed=0, options={"play": [0, 1, 2]})
    steps = [env.step(np.zeros((3, 2))) for _ in range(4)]
    for scene in range(3):
        episode = steps[scene + 1][4]["episode"]
        assert episode["l"][scene] == scene + 2
        assert episode["r"][scene] == pytest.approx(sum(step[1][scene] for step in steps[: scene + 2]))


class ImageSequenceClip:
    """Stands in for moviepy's encoder, which Gymnasium calls but which would hold Pillow at an old release."""

    def __init__(self, frames, fps):
        self.frames, self.fps = frames, fps

    def write_videofile(self, path, logger):
        with av.open(path, "w") as file:
            stream = file.add_stream("libx264", rate=round(self.fps))
            stream.codec_context.height, stream.codec_context.width = self.frames[0].shape[:2]
            for frame in self.frames:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            file.mux(stream.encode())


@pytest.mark.parametrize("batched", [False, True])
def test_the_video_wrappers(tmp_path, batched, monkeypatch):
    for module in ("moviepy", "moviepy.video.io.ImageSequenceClip"):
        monkeypatch.setitem(sys.modules, module, SimpleNamespace(ImageSequenceClip=ImageSequenceClip))
    arguments = {"render_mode": "rgb_array", "max_cycles": 2}
    if batched:
        env = wrappers.vector.RecordVideo(gymnasium.make_vec(ATTACKER, 6, **arguments), str(tmp_path / "new"))
    else:
        env = wrappers.RecordVideo(gymnasium.make(ATTACKER, **arguments), str(tmp_path / "new"))
    env.reset(seed=0)
    for _ in range(2):
        env.step(env.action_space.sample())
    env.close()
    assert [file.stat().st_size > 5000 for file in tmp_path.glob("new/*.mp4")] == [True]
