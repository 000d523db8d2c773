"""The state of a game under rules at each frame of a playthrough, so that it can go on from any of them."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from sportsim.data.replays import Replays
from sportsim.data.scene import GameRecord, Scene
from sportsim.sim.ball import BallState
from sportsim.sim.drivers.assignment import DriverMap
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.starts import Openings
from sportsim.sim.rules import Rules
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import GameState, SimState, map_scenes
from sportsim.viewer.playlist import Playlist


@dataclass(frozen=True, eq=False)
class GameHistory:
    replays: Replays
    rules: Rules
    handover: int
    openings: Openings  # of the real play, at the handover
    states: tuple[BallState, GameState]  # each (1, frames), from the handover on

    @classmethod
    def opening(cls, playlist: Playlist, play: int, real: Scene, handover: int, rules: Rules) -> GameHistory:
        """The game as the rules find it at the frame `handover` of the real play."""
        openings, burn_in = playlist.openings(play, handover, rules), playlist.burn_in
        replayed = DriverMap.of([{}], real.sport, real.hz, burn_in, 1, ruled=True)
        state = Simulator(real.sport, real.hz, replayed, rules=rules).reset(
            real.positions[None, handover + 1 - burn_in : handover + 1],
            burn_in,
            np.zeros(1, np.int64),
            openings=openings._replace(intents=openings.intents[:, :1]),
        )
        return cls(playlist.replays, rules, handover, openings, _one_frame(state))

    def extended(self, state: SimState) -> GameHistory:
        return replace(
            self, states=map_scenes(lambda *parts: torch.cat(parts, 1), self.states, _one_frame(state))
        )

    def until(self, frame: int) -> GameHistory:
        return replace(self, states=map_scenes(lambda v: v[:, : frame - self.handover + 1], self.states))

    def openings_at(self, frame: int, end: int, count: int) -> Openings:
        """For `count` scenes that run from `frame` to `end`. `resumed` then sets their clock."""
        intents = self.openings.intents[:, frame - self.handover : end - self.handover + 1]
        return Openings(self.openings.clocks.repeat(count), intents.repeat(count, 0))

    def resumed(self, scenes: SimState, frame: int) -> SimState:
        """The scenes with the holder, the clock and the rest as they were at that frame."""
        rows = torch.zeros(len(scenes.t), dtype=torch.long)
        ball, game = map_scenes(lambda v: v[rows, frame - self.handover].to(scenes.t.device), self.states)
        return replace(scenes, ball=ball, game=game)

    def record(self, positions: np.ndarray) -> GameRecord:
        """What to show of the game in the (T, K, 2) frames so far, exactly as for a rollout."""
        zero = np.zeros(1, int)
        return Rollout(
            self.replays,
            self.replays.sport.hz,
            self.handover + 1,
            positions[None, None],
            truth=positions[None],
            driven=np.ones((1, 1, positions.shape[1]), bool),
            plays=zero,
            starts=zero,
            lengths=np.array([[len(positions)]]),
            rules=self.rules,
            states=self.states,
        ).game_record()


def _one_frame(state: SimState) -> tuple[BallState, GameState]:
    assert state.ball is not None and state.game is not None
    return map_scenes(lambda values: values[:, None].cpu(), (state.ball, state.game))
