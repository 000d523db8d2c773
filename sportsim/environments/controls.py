"""How a caller writes one agent's action: a velocity or a cell of HPN's grid, and perhaps a choice."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from sportsim.sim.simulator import Simulator

GRID = 17
_CELLS_A_REACH = 3  # HPN's cell, 0.25 ft at 25 Hz, is 1 ft a step


class Controls:
    """An action is `size` numbers. On the grid they are whole, and below `counts`."""

    def __init__(self, simulator: Simulator, agents: list[int], grid: bool, choices: int) -> None:
        self.choices = choices
        self.counts = [GRID**2, *[choices] * bool(choices)] if grid else None
        self.size = len(self.counts) if self.counts else 2 + choices
        self._cell = simulator.sport.reach / _CELLS_A_REACH / simulator.full_action[agents]

    def read(self, actions: Tensor) -> tuple[Tensor, Tensor | None]:
        """(..., A, size) actions as (..., A, 2) velocities and (..., A) choices."""
        if not self.counts:
            return (actions[..., :2], actions[..., 2:].argmax(-1)) if self.choices else (actions, None)
        cells = torch.stack([actions[..., 0] // GRID, actions[..., 0] % GRID], -1) - GRID // 2
        return cells * self._cell, actions[..., 1] if self.choices else None

    def write(self, velocities: Tensor) -> Tensor:
        """The actions nearest to (..., A, 2) velocities, with the first choice."""
        if self.counts:
            x, y = ((velocities / self._cell).round().long() + GRID // 2).clamp(0, GRID - 1).unbind(-1)
            velocities = (x * GRID + y)[..., None]
        return pad(velocities, (0, self.size - velocities.shape[-1])) if self.choices else velocities
