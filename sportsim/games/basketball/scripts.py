"""Cheap ways to play the scored game. If one of them beats an imitation of real teams, the game has a hole."""

import torch
from torch import Tensor

from sportsim.games.basketball.shots import expected_points, hoop_distance
from sportsim.games.basketball.turnovers import DEFENDERS
from sportsim.sim.actions import KEEP, SHOOT
from sportsim.sim.physics.movement import norm, shortened
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sim.state import of_agent
from sportsim.sports import BASKETBALL

_ATTACKERS = slice(1, 6)
_STRIDE = 18 / BASKETBALL.hz  # a hard run
_AT_THE_RIM = 3.0
_PATIENCE = 12.0  # seconds after which a script takes whatever shot it has
_SPOTS = [(30, 25), (24, 8), (24, 42), (4, 2), (4, 48)]  # just beyond the arc
_WALL = [(9, 25), (8, 22), (8, 28), (5.5, 21), (5.5, 29)]


class ScriptedPolicy(Policy):
    """Players run to the places that `places` gives. By default they stand, and the holder keeps the ball."""

    sport, hz, makes_choices, sees_noise = BASKETBALL, BASKETBALL.hz, True, False
    drives: tuple[str, ...] = ("offense",)

    def start(self, given: Clip, driven: Tensor) -> State:
        """The first holder, and the team-mate nearest to the hoop, are picked as the burn-in ends."""
        places = given.positions[:, -1, _ATTACKERS]
        first = norm(places - given.positions[:, -1, :1]).argmin(-1)
        mate = hoop_distance(places).scatter(1, first[:, None], torch.inf).argmin(-1)
        seconds = torch.full_like(places[:, 0, 0], -len(given) / BASKETBALL.hz)
        return {"positions": given.positions[:, 0], "seconds": seconds, "first": 1 + first, "mate": 1 + mate}

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        return state | {"positions": frame.positions, "seconds": state["seconds"] + 1 / BASKETBALL.hz}

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        return shortened((self.places(state) - state["positions"]) / 2, _STRIDE), state

    def choose(self, state: State, holder: Tensor, noise: Tensor) -> Tensor:
        return torch.where(state["seconds"] > _PATIENCE, SHOOT, self.choice(state, holder))

    def places(self, state: State) -> Tensor:
        return state["positions"]

    def choice(self, state: State, holder: Tensor) -> Tensor:
        return torch.full_like(holder, KEEP)


class ShootAtOnce(ScriptedPolicy):
    def choice(self, state: State, holder: Tensor) -> Tensor:
        return torch.full_like(holder, SHOOT)


class DriveToTheRim(ScriptedPolicy):
    """The first holder runs at the hoop, and shoots on arriving."""

    runner = "first"

    def places(self, state: State) -> Tensor:
        return torch.where(_is(state, self.runner), _hoop(state), self.others(state))

    def others(self, state: State) -> Tensor:
        return state["positions"]

    def choice(self, state: State, holder: Tensor) -> Tensor:
        runner = state[self.runner]
        there = hoop_distance(of_agent(state["positions"], runner)) < _AT_THE_RIM
        return torch.where(there, torch.where(holder == runner, SHOOT, runner), KEEP)


class CutToTheRim(DriveToTheRim):
    """A team-mate runs to the hoop, and is passed the ball there."""

    runner = "mate"


class CampAtTheRim(CutToTheRim):
    """Four retreat to the far end and draw their defenders with them, while one waits at the hoop for the pass."""

    def others(self, state: State) -> Tensor:
        return state["positions"] * _constant(state, (0, 1)) + _constant(state, (85, 0))

    def choice(self, state: State, holder: Tensor) -> Tensor:
        return torch.where(state["seconds"] > 4, super().choice(state, holder), KEEP)


class FixedSpots(ScriptedPolicy):
    """Everyone stands beyond the arc. The ball goes to the best shot, which is taken if it is a good one."""

    def places(self, state: State) -> Tensor:
        return _constant(state, [(0, 0), *_SPOTS, *_SPOTS]).expand_as(state["positions"])

    def choice(self, state: State, holder: Tensor) -> Tensor:
        worth = _shots(state)
        best, own = worth.max(-1), worth.gather(1, holder[:, None] - 1)[:, 0]
        return torch.where(own > 1.1, SHOOT, torch.where(best.values > 1.1, 1 + best.indices, KEEP))


class PassBackAndForth(FixedSpots):
    """The two at the top pass to each other until one of them has a good shot."""

    def choice(self, state: State, holder: Tensor) -> Tensor:
        own = _shots(state).gather(1, holder[:, None] - 1)[:, 0]
        return torch.where(own > 1.1, SHOOT, torch.where(holder == 1, 2, 1))


class SwarmTheBall(ScriptedPolicy):
    drives = ("defense",)

    def places(self, state: State) -> Tensor:
        return state["positions"][:, :1].expand_as(state["positions"])


class WallOffTheRim(ScriptedPolicy):
    drives = ("defense",)

    def places(self, state: State) -> Tensor:
        return _constant(state, [(0, 0), *_WALL, *_WALL]).expand_as(state["positions"])


SCRIPTS: dict[str, type[ScriptedPolicy]] = {
    "Shoot at once": ShootAtOnce,
    "Drive to the rim": DriveToTheRim,
    "Run to the rim for a pass": CutToTheRim,
    "Camp at the rim while four retreat": CampAtTheRim,
    "Hold fixed spots, and pass to the open man": FixedSpots,
    "Pass back and forth": PassBackAndForth,
    "Swarm the ball": SwarmTheBall,
    "Wall off the rim": WallOffTheRim,
}


def _constant(state: State, values: object) -> Tensor:
    return state["positions"].new_tensor(values)


def _hoop(state: State) -> Tensor:
    return _constant(state, BASKETBALL.target)


def _is(state: State, who: str) -> Tensor:
    """(B, K, 1) whether each agent is that one."""
    return (torch.arange(state["positions"].shape[1], device=state[who].device) == state[who][:, None])[
        ..., None
    ]


def _shots(state: State) -> Tensor:
    """(B, 5) what each attacker's shot would be worth now."""
    offense, defense = state["positions"][:, _ATTACKERS], state["positions"][:, DEFENDERS]
    return expected_points(offense, torch.cdist(offense, defense).amin(-1))
