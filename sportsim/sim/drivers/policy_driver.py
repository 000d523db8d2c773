"""Running a policy on a batch of scenes. The simulator and `Actor` both do it through this class."""

import copy
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor

from sportsim.sim.drivers.steering import Steering
from sportsim.sim.noise import normal_noise
from sportsim.sim.policy import Clip, Frame, Policy, State, repeated
from sportsim.sim.state import SimState, in_blocks


class PolicyDriver:
    """A policy, with its stream of noise, its precision, and the number of scenes that it sees at once."""

    def __init__(
        self, policy: Policy, stream: int, device: torch.device, block: int | None, bfloat16: bool
    ) -> None:
        self.policy, self.stream, self.device = ready(policy, device), stream, device
        self.block, self.bfloat16 = block, bfloat16

    def precision(self) -> AbstractContextManager:
        return torch.autocast(self.device.type, torch.bfloat16) if self.bfloat16 else nullcontext()

    def burn_in(self, given: Clip, driven: Tensor, keys: Tensor, copies: int = 1) -> State:
        """The memory after the given frames. Runs of `copies` scenes that are alike may share the work."""
        copies = 1 if self.policy.sees_noise else copies
        frames = torch.arange(-len(given), 0, device=keys.device)
        noise = normal_noise(
            keys[::copies, None], frames, self.stream, driven.shape[1], self.policy.noise_size
        )
        given = Clip(given.positions[::copies], given.present[::copies])
        with self.precision():
            memory = in_blocks(self.policy.burn_in, len(noise), self.block, given, driven[::copies], noise)
        return repeated(memory, copies) if copies > 1 else memory

    def noise(self, keys: Tensor, t: Tensor, agents: int, offset: int = 0) -> Tensor:
        """(B, K, noise_size) the draws for the step to frame `t`."""
        return normal_noise(keys, t, self.stream + offset, agents, self.policy.noise_size)

    def propose(
        self, state: SimState, memory: State, noise: Tensor, steering: Steering | None = None
    ) -> tuple[Tensor, State]:
        """A move for every agent, and the memory after deciding on it."""
        with self.precision():
            if steering and steering.policy is self.policy:
                return steering.propose(memory, noise, state.goals)
            return in_blocks(self.policy.propose, len(noise), self.block, memory, noise, state.goals)

    def choose(self, state: SimState, memory: State, noise: Tensor) -> Tensor:
        """(B,) the policy's choice for the player who has the ball, or who is about to."""
        assert state.game is not None
        with self.precision():
            return self.policy.choose(memory, state.game.target, noise)

    def see(self, memory: State, frame: Frame, keys: Tensor, t: Tensor, noise: Tensor | None = None) -> State:
        """The memory after frame `t`. The `noise` of the step to that frame is reused where it does not matter."""
        if noise is None or (self.policy.sees_noise and not frame.all_own):
            noise = self.noise(keys, t, frame.present.shape[1], offset=1)
        with self.precision():
            return in_blocks(self.policy.see, len(t), self.block, memory, frame, noise)


def ready[P: Policy](policy: P, device: torch.device) -> P:
    """A copy in eval mode, so that the caller's policy is left alone. On the same device they share weights."""
    if all(tensor.device == device for tensor in [*policy.parameters(), *policy.buffers()]):
        return _shallow_copy(policy).eval() if any(module.training for module in policy.modules()) else policy
    return copy.deepcopy(policy).to(device).eval()


def _shallow_copy[M: torch.nn.Module](module: M) -> M:
    twin = copy.copy(module)
    twin._modules = {
        name: None if part is None else _shallow_copy(part) for name, part in module._modules.items()
    }
    return twin
