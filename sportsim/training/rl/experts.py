"""What real players saw and did, as arrays for cloning and offline RL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import torch
from torch import Tensor

from sportsim.data.replays import Replays
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.building import build_batch
from sportsim.environments.make import with_env_arguments
from sportsim.environments.scenario import Scenario, load_scenario
from sportsim.errors import SportsimError
from sportsim.games.rewards import Term
from sportsim.sim.policy import Policy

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


@with_env_arguments
def expert_transitions(
    scenario: str | Path | Scenario,
    replays: Replays | str | Path | None = None,
    *,
    controlled: str | Sequence[str] | None = None,
    rewards: Mapping[str | Term, float] | None = None,
    judge: Policy | str | Path | None = None,
    burn_in: int | None = None,
    max_cycles: int | None = None,
    actions: Literal["velocity", "grid"] | None = None,
    device: str | torch.device = "auto",
) -> Transitions:
    """Every step after each play's burn-in, once, in episodes of at most `max_cycles`. Everyone is replayed.

    Args:
    """
    settings = locals()
    replayed = msgspec.structs.replace(load_scenario(scenario), drivers={}, limits=None)
    if replayed.rules:
        raise SportsimError("replays do not say what a holder chose; use basketball-offense for the moves")
    del settings["scenario"]
    batch = build_batch(replayed, _SCENES, **settings)
    counts = np.maximum(0, -((batch.starts.burn_in - batch.starts.lengths) // batch.max_cycles))
    plays = np.repeat(np.arange(len(counts)), counts)
    starts = (np.arange(len(plays)) - (counts.cumsum() - counts)[plays]) * batch.max_cycles
    blocks = [
        _played(batch, plays[i : i + _SCENES], starts[i : i + _SCENES]) for i in range(0, len(plays), _SCENES)
    ]
    return Transitions(*map(np.concatenate, zip(*blocks, strict=True)))


def _real(batch: BatchedEnv) -> Tensor:
    return batch.state.script.real[batch.state.row][:, batch.controlled]


def _played(batch: BatchedEnv, plays: np.ndarray, starts: np.ndarray) -> list[np.ndarray]:
    batch.reset([0] * _SCENES, {"play": np.resize(plays, _SCENES), "start": np.resize(starts, _SCENES)})
    lengths, count = batch.episodes["steps"][: len(plays), None, None], len(plays)
    seen, actions, rewards = [batch.observations], [], []
    real = [_real(batch)]
    for _ in range(lengths.max()):
        actions.append(batch.expert_actions)
        rewards.append(batch.step(actions[-1]).rewards)
        seen.append(batch.observations)
        real.append(real[-1] & _real(batch))  # one who leaves the picture cannot be followed any further
    observations, taken, paid, followed = (
        np.stack([v[:count].cpu().numpy() for v in column], 2) for column in (seen, actions, rewards, real)
    )
    t = np.arange(paid.shape[2])
    kept = (t < lengths) & followed[:, :, 1:]
    labels = t == kept.sum(2, keepdims=True) - 1, plays[:, None, None], np.array(batch.controlled)[:, None]
    columns = (
        observations[:, :, :-1],
        taken[..., 0] if batch.controls.counts else taken,
        paid,
        observations[:, :, 1:],
    )
    return [column[kept] for column in (*columns, *(np.broadcast_to(label, kept.shape) for label in labels))]
