"""The plays being scored, and how rollouts over them are run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from sportsim._util.processes import shared_out
from sportsim._util.progress import Progress
from sportsim.data.replays import Replays
from sportsim.data.splits import canonical_id
from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.evaluation.results import Table
from sportsim.evaluation.tally import POOLS
from sportsim.models.baselines import Still
from sportsim.sim.drivers import Driver
from sportsim.sim.policy import Policy
from sportsim.sim.rollout import Rollout, rollout_blocks
from sportsim.sports import Sport

FEWEST_GAMES = 10  # to resample by game
_CANDIDATES = 20  # windows looked at for each example


@dataclass(frozen=True)
class Shape:
    """A protocol's windows and samples."""

    given: int
    steps: int
    stride: int
    samples: int
    hz: float | None = None  # the sport's


@dataclass(frozen=True, eq=False)
class Evaluator:
    replays: Replays
    shape: Shape
    seed: int = 0
    max_windows: int | None = None  # evenly spaced among all
    device: str | torch.device = "cpu"
    progress: Progress = lambda task, done, total: None

    @property
    def sport(self) -> Sport:
        return self.replays.sport

    @property
    def hz(self) -> float:
        return self.shape.hz or self.sport.hz

    @cached_property
    def windows(self) -> Windows:
        length = self.shape.given + self.shape.steps
        windows = self.replays.windows(length, self.shape.stride, self.hz)
        if not len(windows):
            raise SportsimError(
                f"none of the {len(self.replays)} plays chosen lasts the {length / self.hz:.1f} s that a window needs"
            )
        return windows

    @cached_property
    def numbers(self) -> np.ndarray:
        """Which windows are scored."""
        count = len(self.windows)
        return np.linspace(0, count - 1, min(count, self.max_windows or count)).round().astype(int)

    @cached_property
    def by_game(self) -> bool:
        scored = self.replays[np.diff(self.windows.first) > 0]
        return len(scored.games) >= FEWEST_GAMES and not scored.column("game_id").null_count

    @cached_property
    def groups(self) -> np.ndarray:
        """(P,) the unit of resampling that each play lies in."""
        if not self.by_game:
            return np.arange(len(self.replays))
        games = [canonical_id(game) for game in self.replays.column("game_id").to_pylist()]
        return np.unique(games, return_inverse=True)[1]

    def describe(self) -> str:
        shape, unit = self.shape, "games" if self.by_game else "possessions"
        some = f" of {len(self.windows):,}" if len(self.numbers) < len(self.windows) else ""
        return (
            f"{len(self.numbers):,}{some} windows of {shape.given} given and {shape.steps} generated frames at "
            f"{self.hz:.3g} Hz. ± is a standard error, by bootstrap over {unit}."
        )

    def rounds(self, size: int) -> Iterator[tuple[int, np.ndarray]]:
        """The scored windows' numbers, `size` at a time, each lot with how many came before it."""
        return ((first, self.numbers[first : first + size]) for first in range(0, len(self.numbers), size))

    def with_samples(self, samples: int) -> Evaluator:
        return replace(self, shape=replace(self.shape, samples=samples))

    def blocks(
        self, task: str, drivers: Mapping[str, Driver] | Sequence[Mapping[str, Driver]], **options: Any
    ) -> Iterator[Rollout]:
        """Rollouts a block at a time, with limits off so that no model is helped."""
        samples = self.shape.samples
        if isinstance(drivers, Mapping) and not any(getattr(d, "noise_size", 0) for d in drivers.values()):
            samples = 1  # they would all be the same
        settings: dict[str, Any] = {"samples": samples, "numbers": self.numbers, "seed": self.seed} | options
        done = 0
        for block in rollout_blocks(
            self.windows, drivers, burn_in=self.shape.given, device=self.device, share=shared_out, **settings
        ):
            yield block
            self.progress(task, done := done + len(block), len(settings["numbers"]))

    def examples(
        self, drivers: Mapping[str, Driver], count: int, needs: Sequence[int] = (), **options: Any
    ) -> Rollout:
        """A few windows, chosen by the seed and never by how they look: the same for every policy.

        Those in which the agents that it `needs` are present come first.
        """
        chosen = np.random.default_rng(self.seed).permutation(self.numbers)[: _CANDIDATES * count]
        absent = np.isnan(self.windows.read(chosen)[:, :, list(needs)]).any((1, 2, 3))
        chosen = chosen[np.argsort(absent, kind="stable")[:count]]
        return Rollout.join(list(self.blocks("examples", drivers, numbers=chosen, **options)))

    def tally(self, table: Table, row: str, plays: np.ndarray, **values: np.ndarray) -> None:
        """Add the values of windows from those (W,) plays to a table."""
        table.tally(row, self.groups[plays], int(self.groups.max()) + 1, values)

    def pools(self, block: Rollout) -> Iterator[tuple[int, np.ndarray]]:
        """Each pool of groups that the block has windows in, and a (W,) mask of those."""
        pools = self.groups[block.plays] % POOLS
        return ((pool, pools == pool) for pool in np.unique(pools))

    def drivable(self, policy: Policy, names: Sequence[str]) -> bool:
        """Whether the policy can drive all of those agents on this bench."""
        try:
            policy.check_fit(self.sport, self.hz, self.shape.given, self.sport.select(names))
        except SportsimError:
            return False
        return True


def outfield(sport: Sport, groups: str | Sequence[str]) -> list[str]:
    """The names of those groups' agents, less the keepers, whom Yeh et al. leave out."""
    return [sport.agents[i] for i in sport.outfield(groups)]


def everyone(policy: Policy, sport: Sport, but: Sequence[str] = ()) -> dict[str, Driver]:
    """The policy drives all that it can, `but` those replayed. Others stand still, giving no future away."""
    drivers: dict[str, Driver] = (
        {"all": Still()} if len(sport.select(policy.drives)) < len(sport.agents) else {}
    )
    replayed = sport.select(but)
    drivers |= {sport.agents[i]: policy for i in sport.select(policy.drives)}
    return drivers | {sport.agents[i]: "replay" for i in replayed}


def comparable(block: Rollout) -> np.ndarray:
    """The positions, blanked after the handover wherever real and generated play would not both have them."""
    absent = np.isnan(block.truth)
    absent[:, block.burn_in :] |= absent[:, block.burn_in - 1, None]
    return np.where(absent[:, None], np.nan, block.positions)


def future(block: Rollout, agents: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The samples and the truth that `metrics` takes. An agent absent at the handover is never generated."""
    there = ~np.isnan(block.truth[:, block.burn_in - 1 : block.burn_in, agents])
    return block.positions[:, :, block.burn_in :, agents], np.where(
        there, block.truth[:, block.burn_in :, agents], np.nan
    )
