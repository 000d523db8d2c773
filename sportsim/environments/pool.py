"""Episodes that are read and burned in ahead of time, so that a scene restarts by a masked copy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sportsim.environments.starts import Starts
from sportsim.errors import SportsimError
from sportsim.games.basketball.rules import SHOT_CLOCK, Possession
from sportsim.sim.compiling import packed
from sportsim.sim.drivers import REPLAY
from sportsim.sim.noise import mixed, split_mix
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import Script, SimState, combined

EPISODE = np.dtype([(name, np.int64) for name in ("play", "start", "key", "steps")])
_ROOM_SECONDS = 4.0  # of real play left when a scored possession starts, so that its shot is not yet taken
_DRAWS = 300


class Pool:
    """The next episode of each of N scenes. A scene's episodes follow from its own seed alone.

    The script has room for two episodes a scene: the one being played, and the next.
    """

    scenes: SimState

    def __init__(
        self,
        simulator: Simulator,
        starts: Starts,
        rules: Possession | None,
        count: int,
        controlled: list[int],
    ) -> None:
        self.simulator, self.starts, self.rules, self.count = simulator, starts, rules, count
        self.controlled = controlled
        self.episodes = np.zeros(count, EPISODE)
        self._seeds: np.ndarray | None = None  # drawn late, so that copies of a fresh env differ
        self._taken, self._half = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._ready = np.zeros(count, bool)
        self._steps = self._frames = 0
        self._outlasts_replay = bool(rules) and not (simulator.cast.codes == REPLAY).any()

    def seed(self, seeds: Sequence[int | None]) -> None:
        given = {scene: mixed(seed) for scene, seed in enumerate(seeds) if seed is not None}
        if self._seeds is None:
            self._seeds = np.random.default_rng().integers(2**63, size=self.count)
        scenes = list(given)
        self._seeds[scenes], self._taken[scenes], self._ready[scenes] = list(given.values()), 0, False

    def set_steps(self, steps: int) -> None:
        """The most steps of an episode. Every scene must restart after a change."""
        if steps != self._steps:
            longest = int(self.starts.lengths.max()) - self.starts.burn_in
            self._steps, self._frames, self._ready[:] = steps, 1 + min(steps, longest), False

    def take(self, wanted: np.ndarray, chosen: tuple[np.ndarray, np.ndarray] | None = None) -> SimState:
        """Scenes of which the (N,) `wanted` are new episodes: from the (N,) chosen plays and frames, or drawn."""
        if chosen and wanted.any():
            self._prepare(np.flatnonzero(wanted), chosen[0][wanted], chosen[1][wanted])
        elif not self._ready[wanted].all():
            self._prepare(np.flatnonzero(~self._ready))  # all that are due, since one batch is cheapest
        self._ready[wanted] = False
        self._taken += wanted
        self._half ^= wanted
        return self.scenes

    @torch.inference_mode(
        False
    )  # or a reset inside that mode would leave a script that none outside could write
    def _prepare(self, scenes: np.ndarray, *chosen: np.ndarray) -> None:
        assert self._seeds is not None
        simulator, burn_in = self.simulator, self.starts.burn_in
        keys = split_mix(torch.from_numpy(self._seeds[scenes]), torch.from_numpy(self._taken[scenes])).numpy()
        plays, starts = chosen or self._draw(keys)
        fresh = simulator.reset(self.starts.read(plays, starts, burn_in - 1 + self._frames), burn_in, keys)
        if self.rules:
            fresh = replace(
                fresh, game=self.rules.start(fresh, self._shot_clocks(plays, starts + burn_in - 1))
            )
        left = self.starts.lengths[plays] - starts - burn_in
        steps = self._steps if self._outlasts_replay else np.minimum(left, self._steps)
        for name, values in zip(EPISODE.names or (), (plays, starts, keys, steps), strict=True):
            self.episodes[name][scenes] = values
        self._store(scenes, fresh)
        self._ready[scenes] = True

    def _draw(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Plays and first frames, drawn again where none of the controlled agents is there to be moved."""
        room = min(self._steps, round(_ROOM_SECONDS * self.simulator.hz)) if self.rules else self._steps
        for _ in range(_DRAWS):
            plays, starts = self.starts.draw(keys, room)
            handover = self.starts.read(plays, starts + self.starts.burn_in - 1, 1)
            empty = np.isnan(handover[:, 0, self.controlled, 0]).all(1)
            if not empty.any():
                return plays, starts
            keys = np.where(empty, split_mix(torch.from_numpy(keys), torch.tensor(1)).numpy(), keys)
        raise SportsimError("the controlled agents are absent from nearly all of these plays")

    def _store(self, scenes: np.ndarray, fresh: SimState) -> None:
        device, size = self.simulator.device, 2 * self.count * self._frames
        first = torch.from_numpy((2 * scenes + self._half[scenes]) * self._frames).to(device)
        rows = (first[:, None] + torch.arange(self._frames, device=device)).flatten()
        script = self.scenes.script if hasattr(self, "scenes") else None
        if script is None or len(script.truth) != size:
            script = Script(
                *(table.new_zeros(size, *table.shape[1:]) for table in vars(fresh.script).values())
            )
        moved = replace(fresh.script, following=rows[fresh.script.following])
        for table, values in zip(vars(script).values(), vars(moved).values(), strict=True):
            table.index_copy_(0, rows, values)
        fresh = packed(replace(fresh, row=first, script=script))
        if len(scenes) < self.count:
            index = torch.from_numpy(scenes).to(device)
            fresh = combined(lambda new, old: old.index_copy(0, index, new), fresh, self.scenes)
        self.scenes = fresh

    def _shot_clocks(self, plays: np.ndarray, frames: np.ndarray) -> Tensor:
        """The source's, or else counted from the start of the play."""
        known = self.starts.read(plays, frames, 1, "shot_clock")[:, 0]
        seconds = np.where(np.isnan(known), SHOT_CLOCK - frames / self.simulator.hz, known)
        return torch.tensor(
            seconds.clip(_ROOM_SECONDS, SHOT_CLOCK), dtype=torch.float32, device=self.simulator.device
        )
