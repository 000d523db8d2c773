"""The one simulator: B scenes at once, as tensors on one device."""

import copy
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch
from torch import Tensor

from sportsim.sim.devices import checked_device
from sportsim.sim.drivers import FIRST_POLICY, REPLAY, DriverMap
from sportsim.sim.noise import normal_noise
from sportsim.sim.physics import Limits, limited
from sportsim.sim.policy import Clip, Frame, Policy, State, repeated
from sportsim.sim.state import Script, SimState, in_blocks, recent_steps, with_step
from sportsim.sim.steering import Steering
from sportsim.sports import Sport

_CPU_BLOCK = 128  # scenes that a policy sees at once


class Simulator:
    def __init__(
        self,
        sport: Sport,
        hz: float,
        cast: DriverMap,
        limits: Limits | None = None,
        device: str | torch.device = "cpu",
        bfloat16: bool = False,
    ) -> None:
        """With `bfloat16` the policies' networks run at that precision. Positions stay in float32."""
        self.bfloat16 = bfloat16
        self.sport, self.hz, self.cast, self.device = sport, hz, cast, checked_device(device)
        self.policies = [ready(policy, self.device) for policy in cast.policies]
        self.limits = limits.per_step(sport, hz, self.device) if limits else None
        self.full_action = torch.from_numpy(sport.action_scale[:, None] / np.float32(hz)).to(self.device)
        self._only_watches = [not (cast.codes == FIRST_POLICY + i).any() for i in range(len(cast.policies))]
        # With several variants, a policy's memory could take another shape in each block.
        self._block = _CPU_BLOCK if self.device.type == "cpu" and len(cast.codes) == 1 else None
        self._drives_all = (
            len(cast.policies) == 1 and not cast.paths and bool((cast.codes == FIRST_POLICY).all())
        )

    @torch.no_grad()
    def reset(
        self,
        replay: np.ndarray,
        burn_in: int,
        keys: np.ndarray,
        *,
        variants: np.ndarray | None = None,
        windows: np.ndarray | None = None,
        goals: np.ndarray | None = None,
        copies: int = 1,
    ) -> SimState:
        """Burn in on the first frames of a (B, burn_in + S, K, 2) replay, NaN where absent.

        `keys` (B,) seed the scenes. `variants` (B,) picks each scene's drivers, and `windows` (B,) its row of any
        path given per window. `copies` says that the scenes come in runs of that many alike.
        """
        clip, zeros = Clip.of(replay, self.device), np.zeros(len(replay), int)
        variants = zeros if variants is None else variants
        given, truth = clip[:burn_in], clip[burn_in - 1 :]
        drivers = torch.from_numpy(self.cast.codes[variants]).to(self.device)
        script = torch.where((drivers == REPLAY)[:, None, :, None], truth.positions, torch.nan)
        paths = self.cast.scripts(variants, zeros if windows is None else windows, len(truth) - 1)
        if paths is not None:
            path = torch.from_numpy(paths).to(self.device)
            script[:, 1:] = torch.where(path.isnan(), script[:, 1:], path)
        # Whether a driven agent later leaves the real play is part of its future, so it stays as it is now.
        departs = torch.from_numpy(self.cast.departs[variants]).to(self.device)
        attendance = torch.where(departs[:, None], truth.present[:, :1], truth.present)

        scene_keys = torch.from_numpy(keys).to(self.device)
        with self.precision():
            memories = tuple(
                self._burned_in(policy, given, drivers == code, scene_keys, 2 * code, copies)
                for code, policy in enumerate(self.policies, FIRST_POLICY)
            )
        rows = torch.arange(len(replay) * len(truth), device=self.device).view(len(replay), -1)
        tables = truth.positions, truth.present, script, attendance, torch.minimum(rows + 1, rows[:, -1:])
        return SimState(
            truth.positions[:, 0],
            truth.present[:, 0],
            recent_steps(given),
            torch.zeros_like(scene_keys),
            rows[:, 0],
            memories,
            scene_keys,
            drivers,
            None if goals is None else torch.as_tensor(goals, dtype=torch.float32, device=self.device),
            Script(*(table.flatten(0, 1) for table in tables)),
        )

    @torch.no_grad()
    def step(
        self,
        scenes: SimState,
        actions: Tensor | None = None,
        diagnostics: dict[str, Tensor] | None = None,
        steering: Steering | None = None,
    ) -> SimState:
        """One frame on. `actions` (B, K, 2), in [-1, 1], move the caller's agents.

        A dict passed as `diagnostics` receives the policies' own, as floats, NaN for agents they do not drive.
        """
        t, script = scenes.t + 1, scenes.script
        row = script.following.index_select(0, scenes.row)
        scripted, present = script.places.index_select(0, row), script.attendance.index_select(0, row)
        free = scripted.isnan()
        step = torch.zeros_like(scripted) if actions is None else actions.clamp(-1, 1) * self.full_action
        proposed = []
        for code, (policy, memory) in enumerate(
            zip(self.policies, scenes.memories, strict=True), FIRST_POLICY
        ):
            noise = normal_noise(scenes.keys, t, 2 * code, present.shape[1], policy.noise_size)
            own = (scenes.drivers == code) & free[..., 0]
            if self._only_watches[code - FIRST_POLICY]:
                proposed.append((policy, memory, own, noise))
                continue
            proposer = steering if steering and steering.policy is policy else policy
            with self.precision():
                block = self._block if proposer is policy else None
                proposal, memory = in_blocks(proposer.propose, len(t), block, memory, noise, scenes.goals)
                notes = {} if diagnostics is None else policy.diagnose(memory, scenes.goals)
            step = torch.where(own[..., None], proposal, step)
            if policy.sees_noise and not self._drives_all:
                noise = normal_noise(scenes.keys, t, 2 * code + 1, *noise.shape[1:])
            proposed.append((policy, memory, own, noise))
            if diagnostics is not None:
                for name, value in notes.items():
                    mask = own.view(*own.shape, *[1] * (value.ndim - 2))
                    diagnostics[name] = torch.where(mask, value.float(), diagnostics.get(name, torch.nan))
        positions = (
            torch.where(free, scenes.positions + self.allowed(scenes, step), scripted) * present[..., None]
        )
        with self.precision():
            memories = tuple(
                in_blocks(
                    policy.see,
                    len(t),
                    self._block,
                    memory,
                    Frame(positions, present, own, self._drives_all),
                    noise,
                )
                for policy, memory, own, noise in proposed
            )
        recent = with_step(scenes.recent, Frame(scenes.positions, scenes.present), Frame(positions, present))
        fixed = scenes.keys, scenes.drivers, scenes.goals, script, scenes.game
        return SimState(positions, present, recent, t, row, memories, *fixed)

    def precision(self) -> AbstractContextManager:
        """The context in which policies are called."""
        return torch.autocast(self.device.type, torch.bfloat16) if self.bfloat16 else nullcontext()

    def allowed(self, scenes: SimState, step: Tensor) -> Tensor:
        """What the limits leave of (B, K, 2) displacements."""
        return limited(step, scenes.recent[:, :, 0], *self.limits) if self.limits else step

    def expert_actions(self, scenes: SimState) -> Tensor:
        """(B, K, 2) the actions that lead from here to the replay's next frame, or as near as one can."""
        script = scenes.script
        row = script.following.index_select(0, scenes.row)
        step = (script.truth.index_select(0, row) - scenes.positions) * script.real.index_select(0, row)[
            ..., None
        ]
        return step.div_(self.full_action).clamp_(-1, 1)

    def _burned_in(
        self, policy: Policy, given: Clip, driven: Tensor, keys: Tensor, stream: int, copies: int
    ) -> State:
        copies = 1 if policy.sees_noise else copies
        frames = torch.arange(-len(given), 0, device=keys.device)
        noise = normal_noise(keys[::copies, None], frames, stream, driven.shape[1], policy.noise_size)
        given = Clip(given.positions[::copies], given.present[::copies])
        state = in_blocks(policy.burn_in, len(noise), self._block, given, driven[::copies], noise)
        return repeated(state, copies) if copies > 1 else state


def ready[AnyPolicy: Policy](policy: AnyPolicy, device: torch.device) -> AnyPolicy:
    """A twin in eval mode, leaving the caller's alone. If it is on `device` already, they share their weights."""
    if all(tensor.device == device for tensor in [*policy.parameters(), *policy.buffers()]):
        return _twin(policy).eval() if any(module.training for module in policy.modules()) else policy
    return copy.deepcopy(policy).to(device).eval()


def _twin[Module: torch.nn.Module](module: Module) -> Module:
    twin = copy.copy(module)
    twin._modules = {name: None if part is None else _twin(part) for name, part in module._modules.items()}
    return twin
