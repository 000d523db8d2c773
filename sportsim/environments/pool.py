"""The next episodes are read and burned in ahead of time, so resetting one scene only copies tensors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sportsim.environments.draws import EpisodeDraws
from sportsim.sim.ball import NOBODY
from sportsim.sim.noise import mixed, split_mix
from sportsim.sim.rollouts.starts import Openings
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import Script, SimState, map_scenes

EPISODE = np.dtype([(name, np.int64) for name in ("play", "start", "steps", "player")])


class EpisodePool:
    """The episodes of N scenes. A scene's episodes follow from its own seed alone.

    Each scene has a ring of slots, which hold the episode being played and the next `depth`. With a depth over 1,
    states carry their episode's record in `tags`, so that the device can move on to the next slot by itself.
    """

    prepared: SimState  # a scene for each slot, as its episode begins

    def __init__(self, simulator: Simulator, draws: EpisodeDraws, count: int, depth: int = 1) -> None:
        self.simulator, self.draws, self.count = simulator, draws, count
        self.depth, self.records = depth, np.zeros(count * (depth + 1), EPISODE)
        self.numbers = np.full(count, -1)  # of the episode that each scene is playing, counted from its seed
        self._made = np.zeros(count, np.int64)  # how many of each scene's episodes have been prepared
        self._seeds: np.ndarray | None = None  # drawn late, so that copies of a fresh env differ
        self._steps = self._frames = 0
        self._outlasts_replay = bool(simulator.rules) and not simulator.driver_map.needs_replay[0]

    @property
    def episodes(self) -> np.ndarray:
        """(N,) the play, first frame, most steps and drawn player of each scene's episode."""
        return self.records[self._slots(np.arange(self.count), self.numbers)]

    def seed(self, seeds: Sequence[int | None]) -> None:
        """Scenes that are given a seed must start an episode next."""
        given = {scene: mixed(seed) for scene, seed in enumerate(seeds) if seed is not None}
        if self._seeds is None:
            self._seeds = np.random.default_rng().integers(2**63, size=self.count)
        scenes = list(given)
        self._seeds[scenes], self.numbers[scenes], self._made[scenes] = list(given.values()), -1, 0

    def set_steps(self, steps: int) -> None:
        """The most steps of an episode. Every scene must start an episode after a change."""
        if steps != self._steps:
            longest = int(self.draws.starts.lengths.max()) - self.draws.starts.burn_in
            frames = (
                steps if self.simulator.driver_map.paths else min(steps, longest)
            )  # a path may outlast it
            self._steps, self._frames, self._made = steps, 1 + frames, self.numbers + 1

    def take(self, wanted: np.ndarray, chosen: tuple[np.ndarray, np.ndarray] | None = None) -> Tensor:
        """Move the (N,) `wanted` scenes on to their next episodes, and give every scene's slot.

        The episodes are drawn, or start from the (N,) `chosen` plays and frames.
        """
        if chosen and wanted.any():
            scenes = np.flatnonzero(wanted)
            self._prepare(scenes, self.numbers[scenes] + 1, chosen[0][scenes], chosen[1][scenes])
        elif (self._made <= self.numbers + 1)[wanted].any():
            self.fill()
        self.numbers += wanted
        return torch.from_numpy(self._slots(np.arange(self.count), self.numbers)).to(self.simulator.device)

    def fill(self) -> None:
        """Prepare every episode that there is a slot for. One large batch is cheaper than many small ones."""
        numbers = self.numbers[:, None] + 1 + np.arange(self.depth)
        due = numbers >= self._made[:, None]
        if due.any():
            self._prepare(np.nonzero(due)[0], numbers[due])

    def opening(self, scene: int) -> SimState:
        """The state in which a scene's episode began, as a batch of one."""
        slot = int(self._slots(np.array(scene), self.numbers[scene]))
        return map_scenes(lambda values: values[slot : slot + 1], self.prepared)

    def _slots(self, scenes: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        return scenes * (self.depth + 1) + numbers % (self.depth + 1)

    # Tensors made in inference mode could not be written to later, outside it.
    @torch.inference_mode(False)
    def _prepare(self, scenes: np.ndarray, numbers: np.ndarray, *chosen: np.ndarray) -> None:
        assert self._seeds is not None
        simulator, draws, source, slots = (
            self.simulator,
            self.draws,
            self.draws.starts,
            self._slots(scenes, numbers),
        )
        keys = split_mix(torch.from_numpy(self._seeds[scenes]), torch.from_numpy(numbers)).numpy()
        plays, starts = chosen or draws.draw(keys, self._steps)
        replay, openings = source.read(plays, starts, source.burn_in - 1 + self._frames), None
        players = draws.players(keys, replay[:, : source.burn_in])
        if simulator.rules:
            keys = source.keys_for(keys, plays, starts)
            clocks, intents = source.openings(plays, starts, self._frames - 1, simulator.rules.clock)
            agent = intents % replay.shape[2]  # the labels follow their players into their new places
            moved = np.take_along_axis(draws.order(players), agent, 1) - agent
            openings = Openings(clocks, np.where(intents == NOBODY, NOBODY, intents + moved))
        fresh = simulator.reset(draws.arranged(replay, players), source.burn_in, keys, openings=openings)
        left = source.lengths[plays] - starts - source.burn_in
        steps = np.full_like(left, self._steps) if self._outlasts_replay else np.minimum(left, self._steps)
        for name, values in zip(EPISODE.names or (), (plays, starts, steps, players), strict=True):
            self.records[name][slots] = values
        tags = {"play": plays, "player": players, "steps": steps, "number": numbers}
        tags["next_slot"] = self._slots(scenes, numbers + 1)
        if self.depth > 1:
            fresh = replace(
                fresh, tags={k: torch.tensor(v, device=simulator.device) for k, v in tags.items()}
            )
        self._store(torch.from_numpy(slots).to(simulator.device), fresh)
        np.maximum.at(self._made, scenes, numbers + 1)

    def _store(self, slots: Tensor, fresh: SimState) -> None:
        count, frames = len(self.records), self._frames
        if not hasattr(self, "prepared") or len(self.prepared.script.truth) != count * frames:
            tables = (t.new_zeros(count * frames, *t.shape[1:]) for t in vars(fresh.script).values())
            empty = map_scenes(lambda values: values.new_zeros(count, *values.shape[1:]), fresh)
            self.prepared = replace(empty, script=Script(*tables))
        rows = (slots[:, None] * frames + torch.arange(frames, device=slots.device)).flatten()
        script = replace(fresh.script, following=rows[fresh.script.following])
        for table, values in zip(vars(self.prepared.script).values(), vars(script).values(), strict=True):
            table.index_copy_(0, rows, values)
        fresh = replace(fresh, row=slots * frames)
        map_scenes(lambda stored, new: stored.index_copy_(0, slots, new), self.prepared, fresh)
