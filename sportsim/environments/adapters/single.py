"""One scene of the arena as a Gymnasium env."""

from typing import Any

import gymnasium
import numpy as np

from sportsim.data.scene import Scene
from sportsim.environments.adapters.team import Team
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.recorder import Recorder
from sportsim.errors import SportsimError


class SportsEnv(gymnasium.Env):
    """Make one with `gymnasium.make`. It is `SportsParallelEnv`, with the controlled agents as one `Team`."""

    def __init__(self, arena: BatchedEnv, render_mode: str | None = None) -> None:
        self.arena, self.recorder, self.render_mode = arena, Recorder(arena, 0, render_mode), render_mode
        self._team, self._running = Team(arena), False
        self.sport, self.metadata = arena.sport, self._team.metadata
        self.observation_space, self.action_space = self._team.observation_space, self._team.actions.space()

    @property
    def trajectory(self) -> np.ndarray:
        """(T, K, 2) the episode so far, burn-in included."""
        return self.recorder.trajectory()

    def scene(self) -> Scene:
        """The episode so far, ready for `sportsim.save_video`."""
        return self.recorder.scene()

    def reset(
        self, *, seed: int | None = None, options: dict | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.arena.reset([seed], options or {})
        self._running = True
        return self._report()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise SportsimError("no episode is running; call reset()")
        team = self._team
        outcome = self.arena.step(team.actions.tensor(team.actions.checked(team.name, action)))
        (reward, terms), (observation, info) = team.shared(outcome), self._report()
        terminated, truncated = outcome.terminated.item(), outcome.truncated.item()
        self._running = not (terminated or truncated)
        info |= {name: value.item() for name, value in terms.items()}
        return observation, reward.item(), terminated, truncated, info

    def render(self) -> Any:
        return self.recorder.render()

    def close(self) -> None:
        self.recorder.close()

    def _report(self) -> tuple[np.ndarray, dict[str, Any]]:
        self.recorder.follow()
        info = {
            "expert_action": self._team.expert_actions().cpu().numpy()[0],
            "play": self.recorder.episode.play,
        }
        return self._team.observe().cpu().numpy()[0], info
