"""What a controlled agent sees. docs/envs.md gives the layout."""

import numpy as np
import torch
from torch import Tensor

from sportsim.sim.simulator import RECENT_STEPS, Scenes, Simulator
from sportsim.tracking.sports import BALL, GROUPS

BOUND = 10.0  # no value is further from zero; only an agent far off the field reaches it
_PER_AGENT = 2 + 2 * RECENT_STEPS + 1


class Observer:
    """Observations centred on each of A agents. Lengths are in half field widths, velocities in actions."""

    def __init__(self, simulator: Simulator, agents: list[int]) -> None:
        sport, device = simulator.sport, simulator.device
        types, everyone = sport.types, np.arange(len(sport.types))
        self.state_size = len(types) * _PER_AGENT
        self.size = self.state_size + 2 + len(GROUPS)

        def tensor(values: np.ndarray | list) -> Tensor:
            return torch.tensor(np.array(values), dtype=torch.float32, device=device)

        # Each sees itself, the ball, its team-mates and then its opponents.
        order = [np.lexsort((types != types[i], types != BALL, everyone != i)) for i in agents]
        self._order = torch.tensor(np.array(order), device=device)
        self._centre = tensor(sport.size / 2)
        self._target = tensor((np.array(sport.target) - sport.size / 2) / (sport.width / 2))
        self._types = tensor(np.eye(len(GROUPS))[types[agents]])
        self._scale = torch.ones(len(types), _PER_AGENT, device=device)
        self._scale[:, :2] = 2 / sport.width
        self._scale[:, 2:-1] = 1 / simulator.full_action

    def observe(self, scenes: Scenes) -> Tensor:
        """(B, A, size)."""
        seen = self._features(scenes)[:, self._order]
        own = seen[:, :, 0, :2]
        seen[:, :, 1:, :2] -= own[:, :, None] * seen[:, :, 1:, -1:]
        parts = [seen.flatten(2), self._target - own, self._types.expand(len(seen), -1, -1)]
        return torch.cat(parts, -1).clamp_(-BOUND, BOUND)

    def state(self, scenes: Scenes) -> Tensor:
        """(B, state_size) everyone in the array order, with positions from the centre of the field."""
        return self._features(scenes).flatten(1).clamp_(-BOUND, BOUND)

    def _features(self, scenes: Scenes) -> Tensor:
        present = scenes.present[..., None]
        return torch.cat([scenes.positions - self._centre, scenes.recent.flatten(2), present], -1) * (
            self._scale * present
        )
