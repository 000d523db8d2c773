"""A policy acting in an env from outside, through `step`, as a user's own agent would."""

from typing import Any

import numpy as np
import torch

from sportsim.environments.adapters.actions import Actions
from sportsim.environments.recorder import Episode, Recorder
from sportsim.errors import SportsimError
from sportsim.sim.noise import seeded
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sim.simulator import ready

_SAME_MOVE = 1e-3  # in the sport's units


class Actor:
    """Keeps a policy's memory in step with an env of one scene, and notices its resets.

    It sees only the frames that have happened. Its draws follow from the env's seed and `seed`.
    """

    def __init__(self, policy: Policy, env: Any, seed: int = 0) -> None:
        self.env = env.unwrapped
        if not hasattr(self.env, "recorder"):
            raise SportsimError(
                "an Actor needs an env of one scene: PettingZoo's, or one from gymnasium.make"
            )
        self._recorder: Recorder = self.env.recorder
        self.arena = arena = self._recorder.arena
        policy.check_fit(arena.sport, arena.simulator.hz, arena.starts.burn_in, arena.controlled)
        self.policy, self.seed = ready(policy, arena.simulator.device), seed
        self._driven = torch.zeros(
            1, len(arena.sport.agents), dtype=torch.bool, device=arena.simulator.device
        )
        self._driven[0, arena.controlled] = True
        self._by_name = hasattr(self.env, "possible_agents")
        self._shape = (
            (-1, *Actions(arena).shape) if self._by_name else Actions(arena, len(arena.controlled)).shape
        )
        self._episode: Episode | None = None
        self._memory: State = {}
        self._proposal: torch.Tensor | None = None  # for the frame after the last one seen

    @torch.no_grad()
    def act(self) -> Any:
        """An action for each live agent, or a Gymnasium env's one. Asking again before a step gives the same."""
        episode, arena = self._recorder.episode, self.arena
        if episode is not self._episode:
            self._begin(episode)
        for frame in episode.frames[self._seen :]:
            self._see(*frame)
        if self._proposal is None:
            self._proposal, self._memory = self.policy.propose(self._memory, self._noise())
        velocities = (self._proposal[0] / arena.simulator.full_action).clamp(-1, 1)[arena.controlled]
        actions: np.ndarray = arena.controls.write(velocities).cpu().numpy().reshape(self._shape)
        return dict(zip(self.env.agents, actions, strict=False)) if self._by_name else actions[()]

    def _begin(self, episode: Episode) -> None:
        self._episode, self._proposal, self._seen = episode, None, 0
        self._generator = seeded(self._driven.device, episode.key % 2**63, self.seed)
        given = Clip.of(episode.replay[None, : self.arena.starts.burn_in], self._driven.device)
        noise = self.policy.draw_noise(*given.present.shape, generator=self._generator)
        self._memory, self._last = self.policy.burn_in(given, self._driven, noise), given.positions[:, -1]

    def _see(self, positions: torch.Tensor, present: torch.Tensor) -> None:
        own = None
        if self._proposal is not None:
            # The caller may have changed an action, or a limit may have: then the move was not ours.
            own = self._driven & ((positions - self._last - self._proposal).abs().amax(-1) < _SAME_MOVE)
        self._memory = self.policy.see(self._memory, Frame(positions, present, own), self._noise())
        self._proposal, self._last, self._seen = None, positions, self._seen + 1

    def _noise(self) -> torch.Tensor:
        return self.policy.draw_noise(*self._driven.shape, generator=self._generator)
