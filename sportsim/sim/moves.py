"""One step of a batch of scenes, as rules and rewards see it."""

from dataclasses import dataclass

import torch
from torch import Tensor

from sportsim.errors import SportsimError
from sportsim.sim.ball import NOBODY, BallState
from sportsim.sim.drivers.policy_driver import PolicyDriver
from sportsim.sim.noise import normal_noise
from sportsim.sim.policy import Frame, State
from sportsim.sim.state import FIRST_TURNOVER, GameState, SimState
from sportsim.sports import Sport

FAR = 1e4  # the distance to someone who is absent


def inside_lines(positions: Tensor, sport: Sport) -> Tensor:
    """(...) how far each of (..., 2) positions is from the nearest line. It is negative out of bounds."""
    x, y = positions.unbind(-1)
    return torch.minimum(torch.minimum(x, sport.length - x), torch.minimum(y, sport.width - y))


@dataclass(frozen=True)
class Move:
    """Tensors are (B, K, ...), after the step, in the sport's units and seconds."""

    sport: Sport
    hz: float
    before: SimState
    after: SimState
    judge: tuple[PolicyDriver, State] | None = None  # the policy behind `log_likelihood`, and its memory

    @property
    def positions(self) -> Tensor:
        return self.after.positions

    @property
    def present(self) -> Tensor:
        return self.after.present

    @property
    def replayed(self) -> Tensor:
        """(B, K, 2) where everyone really was."""
        return self.after.script.truth.index_select(0, self.after.row)

    @property
    def velocities(self) -> Tensor:
        return self.after.recent[:, :, 0] * self.hz

    @property
    def accelerations(self) -> Tensor:
        return (self.after.recent[:, :, 0] - self.after.recent[:, :, 1]) * self.hz**2

    @property
    def holder(self) -> Tensor:
        """(B,) the index of the player who has the ball, or -1 while it is in the air."""
        return self._ball.holder

    @property
    def passer(self) -> Tensor:
        """(B,) if `holder` has just caught a team-mate's pass, who threw it; else -1."""
        return self._ball.passer

    @property
    def shooter(self) -> Tensor:
        """(B,) who has just shot, or -1. Without rules a shot is known when it arrives."""
        return self._ball.shooter

    @property
    def receiver(self) -> Tensor:
        """(B,) under rules, to whom a pass has just been thrown; else -1."""
        return torch.where(self.game.target != _game(self.before).target, self.game.target, NOBODY)

    @property
    def turnover(self) -> Tensor:
        """(B,) under rules, whether the ball has just been lost."""
        return self.game.ending >= FIRST_TURNOVER

    @property
    def game(self) -> GameState:
        """Under rules: the clock, the points of a shot, and more."""
        return _game(self.after)

    @property
    def _ball(self) -> BallState:
        assert self.after.ball is not None
        return self.after.ball

    def distances(self, agents: slice, others: slice) -> Tensor:
        """(B, agents, others), and `FAR` from an agent to itself or to one who is absent."""
        (x, y), (u, v) = self.positions[:, agents].unbind(-1), self.positions[:, others].unbind(-1)
        index = torch.arange(self.present.shape[1], device=x.device)
        counted = self.present[:, agents, None] & self.present[:, None, others]
        apart = torch.hypot(x[..., None] - u[:, None], y[..., None] - v[:, None])
        return torch.where(counted & (index[agents, None] != index[others]), apart, FAR)

    @property
    def log_likelihood(self) -> Tensor:
        """(B, K) of each agent's move, under the scenario's judge."""
        assert self.judge is not None
        driver, memory = self.judge
        noise = normal_noise(
            self.before.keys, self.after.t, 0, self.present.shape[1], driver.policy.noise_size
        )
        with driver.precision():
            return driver.policy.log_prob(memory, Frame(self.positions, self.present), noise)


def _game(state: SimState) -> GameState:
    if state.game is None:
        raise SportsimError('a reward can read this only under rules, such as `rules = "possession"`')
    return state.game
