"""What a controlled agent sees. docs/envs.md gives the layout."""

import numpy as np
import torch
from torch import Tensor, nn

from sportsim.sim.ball import NOBODY
from sportsim.sim.state import RECENT_STEPS, SimState
from sportsim.sports import BALL, GROUPS, Sport

BOUND = 10.0  # no value is further from zero; only an agent far off the field reaches it
PER_AGENT = 2 + 2 * RECENT_STEPS + 1


class Observer(nn.Module):
    """Observations centred on each of A agents. Lengths are in half field widths, velocities in actions."""

    order: Tensor
    centre: Tensor
    target: Tensor
    types: Tensor
    scale: Tensor

    def __init__(self, sport: Sport, hz: float, agents: list[int]) -> None:
        super().__init__()
        types, everyone = sport.types, np.arange(len(sport.types))
        self.state_size = len(types) * PER_AGENT
        self.size = self.state_size + 2 + len(GROUPS)
        scale = np.ones((len(types), PER_AGENT))
        scale[:, :2], scale[:, 2:-1] = 2 / sport.width, hz / sport.action_scale[:, None]
        # Each sees itself, the ball, its team-mates and then its opponents.
        order = [np.lexsort((types != types[i], types != BALL, everyone != i)) for i in agents]
        self.register_buffer("order", torch.from_numpy(np.concatenate(order)), persistent=False)
        for name, values in {
            "centre": sport.size / 2,
            "target": (np.array(sport.target) - sport.size / 2) / (sport.width / 2),
            "types": np.eye(len(GROUPS))[types[agents]],
            "scale": scale,
        }.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def forward(self, positions: Tensor, present: Tensor, recent: Tensor) -> Tensor:
        """(B, A, size), from those fields of `SimState`."""
        features = self._features(positions, present, recent)
        seen = features.index_select(1, self.order).view(features.shape[0], -1, *features.shape[1:])
        # `narrow` is quicker than indexing, which matters in an env of one scene.
        places, others = seen.narrow(3, 0, 2), seen.shape[2] - 1
        own = places.narrow(2, 0, 1)
        places.narrow(2, 1, others).addcmul_(own, seen.narrow(2, 1, others).narrow(3, -1, 1), value=-1)
        parts = [seen.flatten(2), self.target - own.squeeze(2), self.types.expand(seen.shape[0], -1, -1)]
        return torch.cat(parts, -1).clamp_(-BOUND, BOUND)

    def state(self, positions: Tensor, present: Tensor, recent: Tensor) -> Tensor:
        """(B, state_size) everyone in the array order, with positions from the centre of the field."""
        return self._features(positions, present, recent).flatten(1).clamp_(-BOUND, BOUND)

    def _features(self, positions: Tensor, present: Tensor, recent: Tensor) -> Tensor:
        present = present.unsqueeze(-1)
        return torch.cat([positions - self.centre, recent.flatten(2), present], -1) * (self.scale * present)


class GameObserver:
    """What rules add to the observations of A agents: who has the ball, the clock, and which choices are open."""

    def __init__(self, sport: Sport, clock: float, agents: list[int], device: torch.device) -> None:
        attackers = sport.select("offense")
        self._clock, self._agents = clock, torch.tensor(agents, device=device)
        self._attackers = torch.tensor(attackers, device=device)
        # (A, attackers) in the order in which each agent sees them: an attacker sees himself first.
        self._seen = torch.tensor([sorted(attackers, key=agent.__ne__) for agent in agents], device=device)
        choices = len(attackers) + 1
        self.size, self.state_size = (
            3 + 2 * len(attackers) + choices,
            3 * len(attackers) + len(agents) * choices,
        )

    def __call__(self, state: SimState) -> Tensor:
        """(B, A, size)."""
        others = self._ball_and_clock(state, self._seen.flatten())[..., :2].unflatten(
            1, (len(self._agents), -1)
        )
        return torch.cat(
            [self._ball_and_clock(state, self._agents), others.flatten(2), self._mask(state)], -1
        )

    def state(self, state: SimState) -> Tensor:
        """(B, state_size)."""
        return torch.cat(
            [self._ball_and_clock(state, self._attackers).flatten(1), self._mask(state).flatten(1)], -1
        )

    def _ball_and_clock(self, state: SimState, agents: Tensor) -> Tensor:
        """(B, agents, 3) whether each holds the ball, whether it is on its way to him, and the clock."""
        assert state.ball is not None and state.game is not None
        his, held = state.game.target[:, None] == agents, state.ball.holder[:, None] != NOBODY
        clock = state.game.clock[:, None].expand_as(his).clamp(min=0) / self._clock
        return torch.stack([his & held, his & ~held, clock], -1)

    def _mask(self, state: SimState) -> Tensor:
        """(B, A, choices) keeping is always open. The holder may also pass to those who are there, or shoot."""
        assert state.ball is not None
        holds = (state.ball.holder[:, None] == self._agents)[..., None]
        return torch.cat(
            [torch.ones_like(holds), holds & state.present[:, self._seen[:, 1:]], holds], -1
        ).float()
