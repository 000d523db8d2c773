"""An arena's controlled agents as the one agent that Gymnasium knows."""

from torch import Tensor

from sportsim.environments.adapters.actions import Actions, observation_space
from sportsim.environments.batched import BatchedEnv, Outcome
from sportsim.environments.recorder import metadata


class Team:
    """One agent has its own view. Several see the whole state, act side by side, and share their mean reward."""

    def __init__(self, arena: BatchedEnv) -> None:
        self.arena, self._alone = arena, len(arena.controlled) == 1
        arena.team = not self._alone
        self.name = arena.sport.agents[arena.controlled[0]] if self._alone else "the team"
        self.actions = Actions(arena, len(arena.controlled))
        self.observation_space = observation_space(
            arena.observation_size if self._alone else arena.state_size
        )
        self.metadata = metadata(arena)

    def observe(self) -> Tensor:
        """(N, size)."""
        return self.arena.observations.flatten(1)

    def expert_actions(self) -> Tensor:
        return self.arena.expert_actions.reshape(self.arena.count, *self.actions.shape)

    @staticmethod
    def shared(outcome: Outcome) -> tuple[Tensor, dict[str, Tensor]]:
        """(N,) the reward, and each of its terms."""
        terms = {name: v.mean(1) if v.is_floating_point() else v[:, 0] for name, v in outcome.terms.items()}
        return outcome.rewards.mean(1), terms
