"""The state of a batch of scenes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.utils import _pytree as pytree

from sportsim.sim.ball import BallState
from sportsim.sim.policy import Clip, Frame, State

RECENT_STEPS = 4  # displacements remembered for observations
IN_PLAY, SHOT, FIRST_TURNOVER = range(3)  # values of `GameState.ending`


@dataclass(frozen=True)
class Script:
    """What is fixed when episodes begin. It has a row for each frame of each episode, from the burn-in's last on."""

    truth: Tensor  # (rows, K, 2) the replay, zero where absent; no policy is ever handed it
    real: Tensor  # (rows, K) who is present in the replay
    places: Tensor  # (rows, K, 2) where agents are put, NaN where their driver moves them
    attendance: Tensor  # (rows, K) who is present in the scene
    intents: (
        Tensor  # (rows,) under rules, the replay's passes and shots, as `expert.intent_labels` gives them
    )
    following: Tensor  # (rows,) the next frame's row; an episode's last frame follows itself


@dataclass(frozen=True)
class GameState:
    """What rules keep track of. Each is (B,), and agents go by index."""

    target: Tensor  # the attacker who holds the ball, or to whom it is flying
    clock: Tensor  # seconds left for the possession
    ending: Tensor  # IN_PLAY, SHOT, or FIRST_TURNOVER plus the kind's index in `Rules.turnovers`
    points: Tensor  # what the shot taken at this step is worth
    touch: Tensor  # seconds for which the holder has had the ball


@dataclass(frozen=True)
class SimState:
    """The whole state of B scenes. Stepping makes a new one and changes nothing in this one."""

    positions: Tensor  # (B, K, 2), zero where absent
    present: Tensor  # (B, K) bool
    recent: Tensor  # (B, K, RECENT_STEPS, 2) displacements, the latest first
    t: Tensor  # (B,) steps taken since the burn-in
    row: Tensor  # (B,) of the present frame in `script`
    memories: tuple[State, ...]  # one for each policy
    keys: Tensor  # (B,) from which each scene's random numbers follow
    drivers: Tensor  # (B, K) codes, as in `DriverMap`
    choosers: Tensor  # (B, K) likewise
    goals: Tensor | None  # (B, K, 2)
    script: Script
    # Under rules this is the truth. Without them it is inferred, and left out unless a step needs it.
    ball: BallState | None = None
    game: GameState | None = None  # only under rules
    tags: dict[str, Tensor] = field(default_factory=dict)  # (B,) values that the caller wants carried along


# `Script` is not among these, because its tables have no axis of scenes.
for batched in (SimState, GameState, Clip, Frame):
    pytree.register_dataclass(batched)


def map_scenes[T](function: Callable[..., Tensor], first: T, *others: Any) -> T:
    """Apply `function` to each tensor in `first`, together with the matching tensors in `others`."""
    return pytree.tree_map(lambda x, *xs: function(x, *xs) if isinstance(x, Tensor) else x, first, *others)


def where_scenes[T](wanted: Tensor, new: T, old: T) -> T:
    """The (B,) `wanted` scenes from `new`, and the rest from `old`."""
    return map_scenes(lambda a, b: torch.where(wanted.view(-1, *[1] * (a.ndim - 1)), a, b), new, old)


def in_blocks[T](call: Callable[..., T], scenes: int, size: int | None, *arguments: Any) -> T:
    """`call(*arguments)`, made for about `size` scenes at a time, which keeps a network's work in a CPU's cache."""
    if size is None or scenes <= 2 * size or torch.compiler.is_compiling():
        return call(*arguments)
    blocks = (map_scenes(itemgetter(slice(i, i + size)), arguments) for i in range(0, scenes, size))
    return map_scenes(lambda *parts: torch.cat(parts), *(call(*block) for block in blocks))


def recent_steps(clip: Clip) -> Tensor:
    """`SimState.recent` at the end of a clip."""
    steps = clip.positions.diff(dim=1) * (clip.present[:, 1:] & clip.present[:, :-1])[..., None]
    return pad(steps.flip(1).transpose(1, 2), (0, 0, 0, RECENT_STEPS))[:, :, :RECENT_STEPS]


def with_step(recent: Tensor, before: Frame, now: Frame) -> Tensor:
    """`SimState.recent` one frame on."""
    recent = recent.roll(2)  # the flattened values move along by one (x, y), which is quicker than `cat`
    recent.select(2, 0).copy_(now.positions - before.positions).mul_(
        (now.present & before.present).unsqueeze(-1)
    )
    return recent


def of_agent(values: Tensor, agent: Tensor) -> Tensor:
    """From (B, K, F) values, the (B, F) of one agent in each scene."""
    return values.take_along_dim(agent[:, None, None], 1)[:, 0]
