"""The rules of a scored basketball possession: the ball follows its holder's choices. Lengths are in feet."""

from dataclasses import replace

import torch
from torch import Tensor

from sportsim.games.basketball.shots import expected_points
from sportsim.games.moves import beyond_lines, norm
from sportsim.sim.noise import normal_noise
from sportsim.sim.physics import shortened
from sportsim.sim.policy import State
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import SimState

SHOT_CLOCK = 24.0
CHOICES = 6  # keep, pass to each of four team-mates, shoot
FEATURES = 3
_OFFENSE, _DEFENSE = slice(1, 6), slice(6, 11)
_PASS_SPEED = 35.0
_CARRY = 1.0  # from the holder, towards the hoop
_ARM = 2.0  # a defender's chance of the ball falls off as a Gaussian of this width
# Each is a chance for one step, with the defender on the ball. They are set by judgement, not fitted.
_INTERCEPTION, _STEAL, _CHARGE = 0.2, 0.01, 0.6
_SPRINT = 20.0  # the speed at which a charge has its full chance
_NOISE_STREAM = 1


class Possession:
    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self._hoop = torch.tensor(simulator.sport.target, device=simulator.device)
        self._attackers = torch.arange(1, 6, device=simulator.device)

    def start(self, scenes: SimState, shot_clock: Tensor) -> State:
        """The ball is with the nearest attacker, or on its way to him."""
        distance, nearest = norm(scenes.positions[:, _OFFENSE] - scenes.positions[:, :1]).min(-1)
        held = distance < self.simulator.sport.reach
        no = torch.zeros_like(held)
        ending = {"shot": no, "turnover": no, "over": no, "points": torch.zeros_like(distance)}
        return {"carrier": 1 + nearest, "held": held, "shot_clock": shot_clock, **ending}

    def step(self, scenes: SimState, actions: Tensor, choices: Tensor) -> SimState:
        """`actions` are the simulator's, and `choices` (B, 5) the attackers'. Only the holder's counts."""
        simulator, game = self.simulator, scenes.game
        choice = choices.gather(1, game["carrier"][:, None] - 1)[:, 0] * game["held"]
        shoots = choice == CHOICES - 1
        passes = (choice > 0) & ~shoots
        carrier = torch.where(passes, choice + (choice >= game["carrier"]), game["carrier"])

        steps = simulator.allowed(scenes, actions.clamp(-1, 1) * simulator.full_action)
        place, ball = _of(scenes.positions + steps, carrier), scenes.positions[:, 0]
        way = place + shortened(self._hoop - place, _CARRY) - ball
        flight = shortened(way, _PASS_SPEED / simulator.hz)
        after = simulator.step(
            scenes, torch.cat([flight[:, None] / simulator.full_action[0], actions[:, 1:]], 1)
        )

        kept, held = game["held"] & ~passes, norm(way) <= _PASS_SPEED / simulator.hz
        defenders = after.positions[:, _DEFENSE]
        pace = norm(_of(steps, carrier)) * simulator.hz / _SPRINT
        danger = torch.where(kept, _STEAL + _CHARGE * pace.square(), _INTERCEPTION)
        danger = danger * torch.exp(-(_nearest_to_path(defenders, ball, flight) / _ARM).square())
        chance = torch.special.ndtr(normal_noise(scenes.keys, after.t, _NOISE_STREAM, 1, 1)[:, 0, 0])
        turnover = (chance < danger) | (held & (beyond_lines(place, simulator.sport) > 0))
        shot, shot_clock = shoots & ~turnover, game["shot_clock"] - 1 / simulator.hz
        game = {
            "carrier": carrier,
            "held": held,
            "shot_clock": shot_clock,
            "shot": shot,
            "turnover": turnover,
            "over": shot | turnover | (shot_clock < 1e-3),
            "points": shot * expected_points(place, norm(defenders - place[:, None]).amin(-1)),
        }
        return replace(after, game=game)

    def features(self, game: State) -> Tensor:
        """(B, 5, FEATURES) whether each attacker holds the ball, whether it is coming to him, and the clock."""
        his, held = game["carrier"][:, None] == self._attackers, game["held"][:, None]
        clock = game["shot_clock"][:, None].expand_as(his).clamp(min=0) / SHOT_CLOCK
        return torch.stack([his & held, his & ~held, clock], -1)


def _of(values: Tensor, agent: Tensor) -> Tensor:
    return values.take_along_dim(agent[:, None, None], 1)[:, 0]


def _nearest_to_path(defenders: Tensor, start: Tensor, way: Tensor) -> Tensor:
    """(B,) how near any of (B, N, 2) defenders is to the line from `start` along `way`."""
    offset, way = defenders - start[:, None], way[:, None]
    along = (offset * way).sum(-1, keepdim=True) / (way.square().sum(-1, keepdim=True) + 1e-6)
    return norm(offset - along.clamp(0, 1) * way).amin(-1)
