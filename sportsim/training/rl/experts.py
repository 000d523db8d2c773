"""What real players saw and did, as arrays for cloning and offline RL."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from torch import Tensor

from sportsim.data.replays import Replays
from sportsim.environments import make as makers
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.scenario import load_scenario
from sportsim.errors import SportsimError

_SCENES = 256


@dataclass(frozen=True, eq=False)
class Transitions:
    """One row for each step of each controlled agent, episode after episode, in the env's own terms."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_observations: np.ndarray
    truncated: np.ndarray  # at an episode's last step; none terminates
    plays: np.ndarray
    agents: np.ndarray  # by index

    def __len__(self) -> int:
        return len(self.rewards)


def expert_transitions(
    scenario: str | Path, replays: Replays | str | Path | None = None, **settings: Any
) -> Transitions:
    """Every step after each play's burn-in, once, in episodes of at most `max_cycles`. Everyone is replayed."""
    replayed = msgspec.structs.replace(load_scenario(scenario), drivers={}, limits=None)
    if replayed.rules:
        raise SportsimError("replays do not say what a holder chose; use basketball-offense for the moves")
    arena = makers.arena(replayed, _SCENES, replays=replays, **settings)
    counts = np.maximum(0, -((arena.starts.burn_in - arena.starts.lengths) // arena.max_cycles))
    plays = np.repeat(np.arange(len(counts)), counts)
    starts = (np.arange(len(plays)) - (counts.cumsum() - counts)[plays]) * arena.max_cycles
    blocks = [
        _played(arena, plays[i : i + _SCENES], starts[i : i + _SCENES]) for i in range(0, len(plays), _SCENES)
    ]
    return Transitions(*map(np.concatenate, zip(*blocks, strict=True)))


def _real(arena: BatchedEnv) -> Tensor:
    return arena.scenes.script.real[arena.scenes.row][:, arena.controlled]


def _played(arena: BatchedEnv, plays: np.ndarray, starts: np.ndarray) -> list[np.ndarray]:
    arena.reset([0] * _SCENES, {"play": np.resize(plays, _SCENES), "start": np.resize(starts, _SCENES)})
    lengths, count = arena.episodes["steps"][: len(plays), None, None], len(plays)
    seen, actions, rewards = [arena.observations], [], []
    real = [_real(arena)]
    for _ in range(lengths.max()):
        actions.append(arena.expert_actions)
        rewards.append(arena.step(actions[-1]).rewards)
        seen.append(arena.observations)
        real.append(real[-1] & _real(arena))  # one who leaves the picture cannot be followed any further
    observations, taken, paid, followed = (
        np.stack([v[:count].cpu().numpy() for v in column], 2) for column in (seen, actions, rewards, real)
    )
    t = np.arange(paid.shape[2])
    kept = (t < lengths) & followed[:, :, 1:]
    labels = t == kept.sum(2, keepdims=True) - 1, plays[:, None, None], np.array(arena.controlled)[:, None]
    columns = (
        observations[:, :, :-1],
        taken[..., 0] if arena.controls.counts else taken,
        paid,
        observations[:, :, 1:],
    )
    return [column[kept] for column in (*columns, *(np.broadcast_to(label, kept.shape) for label in labels))]
