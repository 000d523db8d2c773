"""A user's own network as a policy."""

import torch
from torch import Tensor, nn

from sportsim.errors import SportsimError
from sportsim.models.layers import normal_log_prob
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sports import Sport, get_sport


class ModulePolicy(Policy):
    """Makes a policy of a `torch.nn.Module`. For memory or any other kind of output, subclass `Policy`.

    The module's output is the mean of a Gaussian whose width is learned, which gives the trainer a likelihood.

    Args:
        module: Maps the last (B, history, K, 2) positions to the next (B, K, 2) displacements, both in the
            sport's units.
        history: How many frames the module reads, which is also the shortest burn-in.
        sport: The sport that it plays, or its name.
        hz: Its frames a second. The default is the sport's.
        sample: Whether rollouts draw from the Gaussian. By default they take its mean.
    """

    sport: Sport
    likelihood = "exact"

    def __init__(
        self,
        module: nn.Module,
        history: int = 4,
        sport: str | Sport = "basketball",
        hz: float | None = None,
        sample: bool = False,
    ) -> None:
        super().__init__()
        self.module, self.shortest_burn_in, self.noise_size = module, history, 2 * sample
        self.sport, self.label = get_sport(sport), type(module).__name__
        self.hz = hz or self.sport.hz
        self.log_std = nn.Parameter(torch.full((len(self.sport.agents), 1), -1.0))

    def start(self, given: Clip, driven: Tensor) -> State:
        history = given.positions[:, :1].repeat(1, self.shortest_burn_in, 1, 1)
        return {"history": history, "present": given.present[:, 0]}

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        history = torch.cat([state["history"][:, 1:], frame.positions[:, None]], 1)
        return {"history": history, "present": frame.present}

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        step = self._mean(state["history"])
        return (step + self.log_std.exp() * noise if self.noise_size else step), state

    def log_prob(self, state: State, frame: Frame, noise: Tensor) -> Tensor:
        step = frame.positions - state["history"][:, -1]
        counted = state["present"] & frame.present
        return normal_log_prob(step, self._mean(state["history"]), self.log_std) * counted

    def _mean(self, history: Tensor) -> Tensor:
        step, shape = self.module(history), tuple(history[:, -1].shape)
        if step.shape != shape:
            raise SportsimError(f"{self.name} must return shape {shape}, not {tuple(step.shape)}")
        return step
