"""Training and validation batches. Each depends only on the seed and its number, so resuming is exact."""

from collections.abc import Iterator

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from sportsim.data.replays import Replays
from sportsim.data.splits import with_validation
from sportsim.errors import SportsimError
from sportsim.sim.policy import Clip, Policy
from sportsim.training.recipe import Training

_PHASES = 4  # starts within one frame: every source frame of 25 Hz tracking may open a window
_VALIDATION_BATCH = 64


class Batches:
    def __init__(
        self, replays: Replays, policy: Policy, training: Training, accelerator: Accelerator
    ) -> None:
        assert policy.hz is not None
        self.policy, self.training, self.accelerator = policy, training, accelerator
        self.sport = replays.sport
        length, hz = (training.window - 1) * policy.substeps + 1, policy.hz * policy.substeps
        self.given = (training.given - 1) * policy.substeps + 1
        self.validation = validation_plays(replays).windows(length, policy.substeps, hz)
        self.train = training_plays(replays).windows(length, policy.substeps / _PHASES, hz)
        for name, windows in {"training": self.train, "validation": self.validation}.items():
            if not len(windows):
                raise SportsimError(f"no {name} play has {training.window} frames at {policy.hz:.4g} Hz")
        if training.batch % accelerator.num_processes:
            raise SportsimError(
                f"a batch of {training.batch} cannot be shared among {accelerator.num_processes} processes"
            )

    @property
    def steps_an_epoch(self) -> float:
        """An epoch is as many windows as cover the plays with half overlap."""
        return max(1.0, len(self.train) / _PHASES / (self.training.window / 2) / self.training.batch)

    def for_step(self, step: int) -> tuple[Clip, Tensor]:
        """This process's share of a step's clips and noise."""
        rng = np.random.default_rng([self.training.seed, step])
        size, types = self.training.batch, self.sport.kinds
        positions = self.train.read_on(
            rng.integers(len(self.train), size=size), self.policy.hindsight, self.given
        )
        if self.training.mirror:
            flipped = rng.random(size) < 0.5
            positions[flipped, ..., 1] = self.sport.width - positions[flipped, ..., 1]
        # Sources list players by id: shuffle each team, or a model could tell who is who by their place.
        order = np.empty((size, len(types)), int)
        order[:, np.argsort(types, kind="stable")] = np.argsort(types + rng.random(order.shape), -1)
        positions = np.take_along_axis(positions, order[:, None, :, None], 2)
        if self.training.shift or self.training.turn or self.training.stretch:
            positions = moved(positions, self.sport.size / 2, self.training, rng)
        share = slice(self.accelerator.process_index, None, self.accelerator.num_processes)
        return self._with_noise(positions, rng, share)

    def for_validation(self) -> Iterator[tuple[Clip, Tensor]]:
        """The same clips and noise every time."""
        rng = np.random.default_rng(self.training.seed)
        count = min(len(self.validation), self.training.validation_windows)
        numbers = np.linspace(0, len(self.validation) - 1, count).astype(int)
        for part in np.array_split(numbers, -(-count // _VALIDATION_BATCH)):
            yield self._with_noise(
                self.validation.read_on(part, self.policy.hindsight, self.given), rng, slice(None)
            )

    def _with_noise(
        self, positions: np.ndarray, rng: np.random.Generator, share: slice
    ) -> tuple[Clip, Tensor]:
        shape = (len(positions), self.training.window, positions.shape[2], self.policy.noise_size)
        noise = torch.from_numpy(rng.standard_normal(shape, np.float32)[share])
        return Clip.of(positions[share], self.accelerator.device), noise.to(self.accelerator.device)


def moved(
    positions: np.ndarray, centre: np.ndarray, training: Training, rng: np.random.Generator
) -> np.ndarray:
    """Each of (B, T, K, 2) windows turned, stretched and shifted, so that positions are not memorised."""
    angle, stretch, dx, dy = rng.uniform(-1, 1, (4, len(positions), 1, 1))
    points = (positions - centre) @ np.array([1, 1j])
    points *= (1 + training.stretch * stretch) * np.exp(1j * np.radians(training.turn) * angle)
    points += training.shift * (dx + 1j * dy)
    return (np.stack([points.real, points.imag], -1) + centre).astype(np.float32)


def validation_plays(replays: Replays) -> Replays:
    return _plays_of(replays, "validation")


def training_plays(replays: Replays) -> Replays:
    return _plays_of(replays, "train")


def _plays_of(replays: Replays, split: str) -> Replays:
    """Where there is no validation split, as in a benchmark, some training plays stand in for it."""
    if len(replays.split("validation")):
        return replays.split(split)
    train = replays.split("train")
    return train[with_validation(train.tracks) == split]
