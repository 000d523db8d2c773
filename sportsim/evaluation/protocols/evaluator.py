"""The plays being scored, and how rollouts over them are run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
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
from sportsim.evaluation.protocols.matchups import Entrant, Matchup
from sportsim.evaluation.results import ResultTable
from sportsim.evaluation.tally import POOLS, Tally
from sportsim.models.baselines import Still
from sportsim.sim.drivers.assignment import Driver
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.run import rollout_blocks
from sportsim.sports import Sport

REAL = "real"  # the row of real play in a table
FEWEST_GAMES = 10  # to bootstrap over games; with fewer it is over possessions
_CANDIDATES = 20  # windows looked at for each example


@dataclass(frozen=True)
class ProtocolConfig:
    """A protocol's windows and samples."""

    given: int  # frames of burn-in
    steps: int  # frames generated
    stride: int  # frames between the starts of windows
    samples: int
    hz: float | None = None  # None for the sport's
    sport: str | None = None  # the only sport that the protocol is defined for; None if it suits any

    def misfit(self, policy: Entrant, sport: Sport, agents: Sequence[str] = ()) -> str | None:
        """Why the policy cannot drive those agents in these windows, or None if it can."""
        try:
            policy.check_fit(sport, self.hz or sport.hz, self.given, sport.select(agents))
        except SportsimError as error:
            return str(error)
        return None


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Cuts plays into a protocol's windows, rolls policies out on them, and adds scores to tables."""

    replays: Replays
    config: ProtocolConfig
    seed: int = 0
    max_windows: int | None = None  # evenly spaced among all
    device: str | torch.device = "cpu"
    progress: Progress = lambda task, done, total: None

    @property
    def sport(self) -> Sport:
        return self.replays.sport

    @property
    def hz(self) -> float:
        return self.config.hz or self.sport.hz

    @cached_property
    def windows(self) -> Windows:
        length = self.config.given + self.config.steps
        windows = self.replays.windows(length, self.config.stride, self.hz)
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
        """(P,) the group of each play, a game or the play itself, that the bootstrap resamples."""
        if not self.by_game:
            return np.arange(len(self.replays))
        games = [canonical_id(game) for game in self.replays.column("game_id").to_pylist()]
        return np.unique(games, return_inverse=True)[1]

    def describe(self) -> str:
        config = self.config
        some = f" of {len(self.windows):,}" if len(self.numbers) < len(self.windows) else ""
        return (
            f"{len(self.numbers):,}{some} windows of {config.given} given and {config.steps} generated frames at "
            f"{self.hz:.3g} Hz. {self.describe_errors()}"
        )

    def describe_errors(self) -> str:
        return f"± is a standard error, by bootstrap over {'games' if self.by_game else 'possessions'}."

    def batches(self, size: int) -> Iterator[tuple[int, np.ndarray]]:
        """The scored windows' numbers, `size` at a time. Each batch comes after the count of those before it."""
        return ((first, self.numbers[first : first + size]) for first in range(0, len(self.numbers), size))

    def blocks(
        self, task: str, drivers: Mapping[str, Driver] | Sequence[Mapping[str, Driver]], **options: Any
    ) -> Iterator[Rollout]:
        """Rollouts a block at a time, with limits off so that no model is helped."""
        samples = self.config.samples
        if isinstance(drivers, Mapping) and not any(getattr(d, "noise_size", 0) for d in drivers.values()):
            samples = 1  # they would all be the same
        settings: dict[str, Any] = {"samples": samples, "numbers": self.numbers, "seed": self.seed} | options
        done = 0
        for block in rollout_blocks(
            self.windows, drivers, burn_in=self.config.given, device=self.device, share=shared_out, **settings
        ):
            yield block
            self.progress(task, done := done + len(block), len(settings["numbers"]))

    def examples(
        self, drivers: Mapping[str, Driver], count: int, needs: Sequence[int] = (), **options: Any
    ) -> Rollout:
        """A few windows, chosen by the seed and never by how they look: the same for every policy.

        Windows that have all the agents in `needs` come first.
        """
        chosen = np.random.default_rng(self.seed).permutation(self.numbers)[: _CANDIDATES * count]
        absent = np.isnan(self.windows.read(chosen)[:, :, list(needs)]).any((1, 2, 3))
        chosen = chosen[np.argsort(absent, kind="stable")[:count]]
        return Rollout.join(list(self.blocks("examples", drivers, numbers=chosen, **options)))

    def tally(
        self, table: ResultTable, row: str, plays: np.ndarray, values: Mapping[str, np.ndarray]
    ) -> None:
        """Add each measure's (W, ...) values, for windows from those (W,) plays, to a row's running means."""
        cells = table.rows.setdefault(row, {})
        for key, found in values.items():
            tally = cells.setdefault(key, Tally.empty(int(self.groups.max()) + 1))
            assert isinstance(tally, Tally)
            tally.add(self.groups[plays], found)

    def pools(self, block: Rollout) -> Iterator[tuple[int, np.ndarray]]:
        """Each pool of groups that the block has windows in, and a (W,) mask of those."""
        pools = self.groups[block.plays] % POOLS
        return ((pool, pools == pool) for pool in np.unique(pools))

    def drivable(self, policy: Entrant, names: Sequence[str]) -> bool:
        """Whether the policy can drive all of those agents under this protocol."""
        return not self.config.misfit(policy, self.sport, names)


def recorded_row(replays: Replays) -> str:
    """What to call the row of the plays themselves."""
    if "synthetic" not in replays.sources:
        return REAL
    return "synthetic" if len(replays.sources) == 1 else "partly synthetic"


def outfield(sport: Sport, groups: str | Sequence[str]) -> list[str]:
    """The names of those groups' agents, less the keepers, whom Yeh et al. leave out."""
    return [sport.agents[i] for i in sport.outfield(groups)]


def everyone(policy: Entrant, sport: Sport, but: Sequence[str] = ()) -> dict[str, Driver]:
    """Drivers that replay the agents in `but`, and give the policy every other agent that it can drive.

    The rest stand still, since replaying them would show the policy the real future.
    """
    replayed: dict[str, Driver] = {sport.agents[i]: "replay" for i in sport.select(but)}
    if isinstance(policy, Matchup):
        return {**policy.drivers, **replayed}
    driven: dict[str, Driver] = {sport.agents[i]: policy for i in sport.select(policy.drives)}
    still: dict[str, Driver] = {"all": Still()} if len(driven) < len(sport.agents) else {}
    return still | driven | replayed


def comparable(block: Rollout) -> np.ndarray:
    """The positions, with NaN wherever an agent is absent from the real play or from the end of the burn-in."""
    absent = np.isnan(block.truth)
    absent[:, block.burn_in :] |= absent[:, block.burn_in - 1, None]
    return np.where(absent[:, None], np.nan, block.positions)


def future(block: Rollout, agents: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The samples and the truth that `metrics` takes. One absent at the end of the burn-in does not count."""
    there = ~np.isnan(block.truth[:, block.burn_in - 1 : block.burn_in, agents])
    truth = np.where(there, block.truth[:, block.burn_in :, agents], np.nan)
    return block.positions[:, :, block.burn_in :, agents], truth
