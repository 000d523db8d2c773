"""A policy acting in an env from outside, through `step`, as a user's own agent would."""

from typing import Any

import numpy as np
import torch

from sportsim.adapters.parallel import Episode, SportsParallelEnv
from sportsim.sim.noise import seeded
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sim.simulator import ready

_SAME_MOVE = 1e-3  # in the sport's units


class Actor:
    """Keeps a policy's memory in step with an env, parallel or AEC, and notices its resets.

    It sees only the frames that have happened. Its draws follow from the env's seed and `seed`.
    """

    def __init__(self, policy: Policy, env: Any, seed: int = 0) -> None:
        self.env: SportsParallelEnv = env.unwrapped
        simulator = self.env.simulator
        policy.check_fit(simulator.sport, simulator.hz, self.env.burn_in, self.env.controlled.tolist())
        self.policy, self.seed = ready(policy, simulator.device), seed
        self._driven = torch.zeros(1, len(simulator.sport.agents), dtype=torch.bool, device=simulator.device)
        self._driven[0, self.env.controlled] = True
        self._episode: Episode | None = None
        self._memory: State = {}
        self._proposal: torch.Tensor | None = None  # for the frame after the last one seen

    @torch.no_grad()
    def act(self) -> dict[str, np.ndarray]:
        """An action for each live agent. Asking again before the env moves gives the same ones."""
        episode = self.env.episode
        if episode is not self._episode:
            self._begin(episode)
        for t in range(self._seen, len(episode.frames)):
            self._see(episode, t)
        if self._proposal is None:
            self._proposal, self._memory = self.policy.propose(self._memory, self._noise())
        actions = (self._proposal[0] / self.env.simulator.full_action).clamp(-1, 1).cpu().numpy()
        return dict(zip(self.env.agents, actions[self.env.controlled], strict=False))

    def _begin(self, episode: Episode) -> None:
        self._episode, self._proposal, self._seen = episode, None, self.env.burn_in
        self._generator = seeded(self._driven.device, episode.seed, 1, self.seed)
        given = Clip(*(torch.stack(column, 1) for column in zip(*episode.frames[: self._seen], strict=True)))
        noise = self.policy.draw_noise(*given.present.shape, generator=self._generator)
        self._memory = self.policy.burn_in(given, self._driven, noise)

    def _see(self, episode: Episode, t: int) -> None:
        positions, present = episode.frames[t]
        own = None
        if self._proposal is not None:
            # The caller may have changed an action, or a limit may have: then the move was not ours.
            error = positions - episode.frames[t - 1][0] - self._proposal
            own = self._driven & (error.abs().amax(-1) < _SAME_MOVE)
        self._memory = self.policy.see(self._memory, Frame(positions, present, own), self._noise())
        self._proposal, self._seen = None, t + 1

    def _noise(self) -> torch.Tensor:
        return self.policy.draw_noise(*self._driven.shape, generator=self._generator)
