"""The state of a batch of scenes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from sportsim.sim.policy import Clip, Frame, State

RECENT_STEPS = 4  # displacements remembered for observations


@dataclass(frozen=True)
class Script:
    """What is fixed when episodes begin: a row for each frame from the burn-in's last on, episode after episode."""

    truth: Tensor  # (rows, K, 2) the replay, zero where absent; no policy is ever handed it
    real: Tensor  # (rows, K) who is present in the replay
    places: Tensor  # (rows, K, 2) where agents are put, NaN where their driver moves them
    attendance: Tensor  # (rows, K) who is present in the scene
    following: Tensor  # (rows,) the next frame's row; an episode's last frame follows itself


@dataclass(frozen=True)
class SimState:
    """The whole state of B scenes. Stepping makes a new one and changes nothing in this."""

    positions: Tensor  # (B, K, 2), zero where absent
    present: Tensor  # (B, K) bool
    recent: Tensor  # (B, K, RECENT_STEPS, 2) displacements, the latest first
    t: Tensor  # (B,) steps taken since the burn-in
    row: Tensor  # (B,) of the present frame in `script`
    memories: tuple[State, ...]  # one for each policy
    keys: Tensor  # (B,) from which each scene's chance follows
    drivers: Tensor  # (B, K) codes, as in `DriverMap`
    goals: Tensor | None  # (B, K, 2)
    script: Script
    game: State = field(default_factory=dict)  # the state of the scenario's rules, if it has any


def recent_steps(clip: Clip) -> Tensor:
    """`SimState.recent` at the end of a clip."""
    steps = clip.positions.diff(dim=1) * (clip.present[:, 1:] & clip.present[:, :-1])[..., None]
    return pad(steps.flip(1).transpose(1, 2), (0, 0, 0, RECENT_STEPS))[:, :, :RECENT_STEPS]


def with_step(recent: Tensor, before: Frame, now: Frame) -> Tensor:
    """`SimState.recent` one frame on."""
    moved = (now.positions - before.positions) * (now.present & before.present).unsqueeze(-1)
    return torch.cat([moved.unsqueeze(2), recent.narrow(2, 0, RECENT_STEPS - 1)], 2)


def combined(combine: Callable[..., Tensor], first: Any, *others: Any) -> Any:
    """`first`, with each tensor that has scenes on its first axis combined with its likes in `others`."""
    if isinstance(first, Tensor):
        return combine(first, *others)
    if isinstance(first, SimState | Clip | Frame):
        return type(first)(**combined(combine, vars(first), *map(vars, others)))
    if isinstance(first, dict):
        return {name: combined(combine, value, *(o[name] for o in others)) for name, value in first.items()}
    if isinstance(first, tuple):
        return tuple(combined(combine, *likes) for likes in zip(first, *others, strict=True))
    return first


def in_blocks[T](call: Callable[..., T], scenes: int, size: int | None, *arguments: Any) -> T:
    """`call(*arguments)`, made for about `size` scenes at a time, which keeps a network's work in a CPU's cache."""
    if size is None or scenes <= 2 * size or torch.compiler.is_compiling():
        return call(*arguments)
    blocks = (combined(itemgetter(slice(i, i + size)), arguments) for i in range(0, scenes, size))
    return combined(lambda *parts: torch.cat(parts), *(call(*block) for block in blocks))
