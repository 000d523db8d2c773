"""Models beside plain versions of themselves, with the same weights."""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from timing import rates, show
from torch.nn.functional import max_pool2d

import sportsim
from sportsim.models.hpn import hierarchy
from sportsim.sim.policy import Clip

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from plain_gvrnn import PlainGvrnn


def rollouts(replays):
    policy = sportsim.load_policy("gvrnnt-full")
    for windows in (8, 128):
        given = torch.from_numpy(replays.windows(50, 25).read(np.arange(windows))[:, :10]).repeat_interleave(
            10, 0
        )

        @torch.no_grad()
        def plain(given=given):
            PlainGvrnn(policy).generate(given, torch.randn(len(given), 50, 11, policy.latent))

        def ours(compile, windows=windows):
            return lambda: sportsim.rollout(
                replays, policy, samples=10, windows=range(windows), device="cpu", compile=compile
            )

        found = rates(plain, ours(False), *[ours(True)] * (windows > 8))
        what = f"`rollout` of GVRNNT-Full, {len(given):,} scenes"
        show(what, "Plain transcription", "scene-steps", *(40 * len(given) * rate for rate in found))


def training(replays):
    clip = Clip.of(replays.windows(50, 25).read(np.arange(16)))

    def step_of(loss, compile=False):
        policy = sportsim.load_policy("gvrnnt-full").train()
        optimiser, noise = torch.optim.Adam(policy.parameters(), 1e-5), torch.randn(16, 50, 11, policy.latent)
        for part in policy.hot_spots() if compile else []:
            part.compile(dynamic=False)

        def step():
            optimiser.zero_grad()
            loss(policy, noise).backward()
            optimiser.step()

        return step

    def ours(policy, noise):
        return policy.loss(clip, 10, noise)["loss"]

    plain = step_of(lambda policy, noise: -PlainGvrnn(policy).bound(clip.positions, noise, 10).mean())
    show(
        "A training step of it, 16 windows",
        "Plain transcription",
        "steps",
        *rates(plain, step_of(ours), step_of(ours, True)),
    )


def dense_pooled(view, cells, present, own, channels):
    """Light each agent's crop of the 0.25 ft image, and pool it."""
    size = torch.tensor(view.shape) * view.pool
    cells = cells[:, :, None].expand(-1, -1, own.shape[2], -1, -1)
    cells = (cells - own[:, :, :, None] + size // 2 if view.centred else cells).flatten(0, 2)
    lit = present[:, :, None].expand(*own.shape[:3], -1).flatten(0, 2) & ((cells >= 0) & (cells < size)).all(
        -1
    )
    image = torch.zeros(len(cells), 4, *size.tolist())
    image[
        lit.nonzero()[:, 0], channels[:, None].expand(*own.shape[:3], -1).flatten(0, 2)[lit], *cells[lit].T
    ] = 1
    return max_pool2d(image, view.pool)


def hpn(replays):
    policy = sportsim.load_policy("hpn")

    def sparse():
        return sportsim.rollout(
            replays, {"offense": policy}, steps=10, windows=range(16), device="cpu"
        ).positions

    def dense():
        with mock.patch.object(hierarchy, "pooled", dense_pooled):
            return sparse()

    np.testing.assert_allclose(dense()[:, :, :12], sparse()[:, :, :12], atol=1e-3)
    show(
        "HPN, five attackers in 16 scenes",
        "Dense images",
        "scene-steps",
        *(160 * rate for rate in rates(dense, sparse)),
    )
