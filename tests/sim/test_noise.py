import numpy as np
import torch
from scipy.stats import kstest

import sportsim
from sportsim.sim import simulator
from sportsim.sim.noise import normal_noise, scene_keys, split_mix


def test_split_mix_is_the_published_generator():
    def plain(state):
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
        return state ^ state >> 31

    found = split_mix(torch.tensor(1234567), torch.arange(1, 6)).numpy().astype(np.uint64)
    assert found.tolist() == [plain((1234567 + i * 0x9E3779B97F4A7C15) % 2**64) for i in range(1, 6)]


def test_noise_is_standard_normal_and_independent_along_every_axis():
    keys = torch.from_numpy(scene_keys(0, np.arange(200)))[:, None]
    noise = torch.stack(
        [normal_noise(keys, torch.arange(-10, 10), stream, 11, 4) for stream in (0, 1)]
    ).numpy()
    assert kstest(noise.ravel(), "norm").pvalue > 0.01
    for axis in range(noise.ndim):
        assert abs((noise * np.roll(noise, 1, axis)).mean()) < 0.01


def test_rollouts_do_not_depend_on_how_they_are_blocked(scripted, monkeypatch):
    whole = sportsim.rollout(scripted, "gvrnnt-full", steps=5, samples=3, windows=[0, 1, 2]).positions
    monkeypatch.setattr(simulator, "_CPU_BLOCK", 3)
    parts = sportsim.rollout(scripted, "gvrnnt-full", steps=5, samples=3, windows=[0, 1, 2]).positions
    np.testing.assert_allclose(parts, whole, atol=1e-3)
