"""How callers write actions: a velocity or a cell of HPN's grid for each agent and, under rules, a ball choice."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from sportsim.sim.actions import KEEP, SHOOT, Action
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import SimState
from sportsim.sports import OFFENSE

GRID = 17
_CELLS_A_REACH = 3  # HPN's cell, 0.25 ft at 25 Hz, is 1 ft a step


class Controls:
    """Converts between the simulator's `Action` and (N, A, size) numbers for A controlled agents.

    On the grid the numbers are whole, and below `counts`.
    """

    def __init__(self, simulator: Simulator, agents: list[int], grid: bool) -> None:
        sport, device = simulator.sport, simulator.device
        self.choices = sport.team_size + 1 if simulator.rules else 0
        self.counts = [GRID**2, *[self.choices] * bool(self.choices)] if grid else None
        self.size = len(self.counts) if self.counts else 2 + self.choices
        self._everyone, self._agents = len(sport.agents), torch.tensor(agents, device=device)
        self._has_everyone = len(agents) == self._everyone
        self._full = torch.from_numpy(sport.action_scale[agents, None]).to(device) / simulator.hz
        self._cell = sport.reach / _CELLS_A_REACH / self._full
        attackers = sport.select("offense")
        menus = [
            [KEEP, *(mate for mate in attackers if mate != agent), SHOOT]
            if sport.types[agent] == OFFENSE
            else [KEEP] * (len(attackers) + 1)
            for agent in agents
        ]
        self._menus = torch.tensor(menus, device=device)  # (A, choices) what each agent's choices mean

    def read(self, actions: Tensor, state: SimState) -> Action:
        if self.counts:
            cells = torch.stack([actions[..., 0] // GRID, actions[..., 0] % GRID], -1) - GRID // 2
            velocities = cells * self._cell
        else:
            velocities = actions[..., :2] if self.choices else actions
        move = self.spread(velocities.clamp(-1, 1).mul_(self._full))
        if not self.choices:
            return Action(move)
        picked = actions[..., 1:] if self.counts else actions[..., 2:].argmax(-1, keepdim=True)
        choices = self._menus[None].take_along_dim(picked, -1)[..., 0]
        return Action(move, torch.where(self._holds(state), choices, KEEP).amax(1))

    def write(self, action: Action, state: SimState) -> Tensor:
        """The numbers that come nearest to `action`."""
        values = (self.pick(action.move) / self._full).clamp_(-1, 1)
        if self.counts:
            x, y = ((values / self._cell).round().long() + GRID // 2).clamp(0, GRID - 1).unbind(-1)
            values = (x * GRID + y)[..., None]
        if not self.choices:
            return values
        choice = torch.full_like(state.t, KEEP) if action.choice is None else action.choice
        picked = ((self._menus == choice[:, None, None]) & self._holds(state)[..., None]).long().argmax(-1)
        return torch.cat([values, picked[..., None] if self.counts else one_hot(picked, self.choices)], -1)

    def pick(self, values: Tensor) -> Tensor:
        """(N, K, ...) to (N, A, ...)."""
        return values if self._has_everyone else values.index_select(1, self._agents)

    def spread(self, values: Tensor) -> Tensor:
        """(N, A, F) to (N, K, F), with zeros for the other agents."""
        if self._has_everyone:
            return values
        zeros = values.new_zeros(len(values), self._everyone, values.shape[2])
        return zeros.index_copy_(1, self._agents, values)

    def _holds(self, state: SimState) -> Tensor:
        assert state.ball is not None
        return self._agents == state.ball.holder[:, None]
