"""The turn-by-turn (AEC) form of the parallel env."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from sportsim.environments.adapters.parallel import SportsParallelEnv
from sportsim.errors import SportsimError


class SportsAecEnv(parallel_to_aec_wrapper):
    """Agents choose in turn, and all move together once the last has chosen. Make one with `sportsim.env`."""

    env: SportsParallelEnv

    def __init__(self, parallel_env: SportsParallelEnv) -> None:
        super().__init__(parallel_env)
        self.agents: list[str] = []

    @property
    def max_cycles(self) -> int:
        return self.env.max_cycles

    @max_cycles.setter
    def max_cycles(self, steps: int) -> None:
        self.env.max_cycles = steps

    def __getattr__(self, name: str) -> Any:
        if name in ("sport", "replays", "episode", "positions", "trajectory", "ball", "scene"):
            return getattr(self.env, name)
        raise AttributeError(name)

    def step(self, action: Any) -> None:
        if not self.agents:
            raise SportsimError("no episode is running; call reset()")
        agent = self.agent_selection
        # Check now: by the time the parallel env saw a bad action, other agents would have had their turns.
        super().step(
            action
            if self.truncations[agent] or self.terminations[agent]
            else self.env.actions.checked(agent, action)
        )
