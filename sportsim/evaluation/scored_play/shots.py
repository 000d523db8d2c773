"""The first shot of each rollout, and what led up to it."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc
import torch

from sportsim.sim.drivers.assignment import DriverMap
from sportsim.sim.moves import Move
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.starts import Openings
from sportsim.sim.rules import Rules
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import SimState

_HISTORY = 4  # frames up to a shot, from which rules can tell velocities and accelerations


@dataclass(frozen=True, eq=False)
class FirstShots:
    """Each is (W, S), and NaN for a rollout that has no shot."""

    x: np.ndarray
    y: np.ndarray
    distance: np.ndarray  # from the target
    defender: np.ndarray  # the nearest one's distance; NaN too if no defender is present
    points: np.ndarray  # expected
    passes: np.ndarray  # between the burn-in and the shot
    seconds: np.ndarray  # since the play's first frame

    @property
    def taken(self) -> np.ndarray:
        return ~np.isnan(self.seconds)


def first_shots(block: Rollout, rules: Rules) -> FirstShots:
    """A later shot follows a rebound, and so belongs to another play.

    If the block was not played under rules, `rules` say what its shots are worth.
    """
    shape = block.lengths.shape
    shots, passes = (block.events.filter(pc.field("event") == name) for name in ("shot", "pass"))
    shot_scenes, pass_scenes = (
        np.ravel_multi_index((events["window"].to_numpy(), events["sample"].to_numpy()), shape)
        for events in (shots, passes)
    )
    scenes, first = np.unique(shot_scenes, return_index=True)
    shots = shots.take(first)
    found = {name: shots[name].to_numpy() for name in ("x", "y", "distance", "defender", "frame", "touch")}

    def spread(values: np.ndarray) -> np.ndarray:
        every = np.full(shape, np.nan)
        every.flat[scenes] = np.where(np.isfinite(values), values, np.nan)
        return every

    frames = spread(found["frame"])
    earlier = passes["frame"].to_numpy() <= frames.ravel()[pass_scenes]
    points = shots["expected_points"].to_numpy()
    if len(scenes) and not block.rules:
        shooters = np.array([block.sport.agents.index(name) for name in shots["agent"].to_pylist()])
        points = _shot_points(block, rules, scenes, found["frame"], shooters, found["touch"])
    return FirstShots(
        **{name: spread(found[name]) for name in ("x", "y", "distance", "defender")},
        points=spread(points),
        passes=spread(np.bincount(pass_scenes[earlier], minlength=frames.size)[scenes]),
        seconds=frames / block.hz,
    )


def _shot_points(
    block: Rollout,
    rules: Rules,
    scenes: np.ndarray,
    frames: np.ndarray,
    shooters: np.ndarray,
    touch: np.ndarray,
) -> np.ndarray:
    """(N,) what the rules pay for a shot by those players at those frames."""
    sport, hz, count = block.sport, block.hz, len(scenes)
    simulator = Simulator(sport, hz, DriverMap.of([{}], sport, hz, _HISTORY, 1, ruled=True), rules=rules)
    positions, holder = block.positions.reshape(-1, *block.positions.shape[2:]), torch.tensor(shooters)

    def state_at(frames: np.ndarray) -> SimState:
        history = positions[scenes[:, None], (frames[:, None] + np.arange(1 - _HISTORY, 1)).clip(0)]
        openings = Openings((rules.clock - frames / hz).clip(0), shooters[:, None])
        state = simulator.reset(history, _HISTORY, np.zeros(count, np.int64), openings=openings)
        assert state.ball is not None and state.game is not None
        ball = replace(state.ball, holder=holder, attacker=holder)
        return replace(state, ball=ball, game=replace(state.game, target=holder, touch=torch.tensor(touch)))

    with torch.no_grad():
        return rules.shot_points(Move(sport, hz, state_at(frames - 1), state_at(frames))).numpy()
