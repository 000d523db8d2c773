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
from sportsim.games.rewards import Term
from sportsim.sim.physics.movement import Limits
from sportsim.sim.policy import Policy

_SCENES = 256


@dataclass(frozen=True, eq=False)
class Transitions:
    """One row for each step of each controlled agent, episode after episode, in the env's own terms."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    next_observations: np.ndarray
    terminated: np.ndarray  # under rules, at a shot or turnover
    truncated: np.ndarray  # at the last step of any other episode
    plays: np.ndarray
    agents: np.ndarray  # by index in the real play

    def __len__(self) -> int:
        return len(self.rewards)


@with_env_arguments
def expert_transitions(
    scenario: str | Path | Scenario,
    replays: Replays | str | Path | None = None,
    *,
    split: str | None = None,
    controlled: str | Sequence[str] | None = None,
    rewards: Mapping[str | Term, float] | None = None,
    judge: Policy | str | Path | None = None,
    burn_in: int | None = None,
    max_cycles: int | None = None,
    actions: Literal["velocity", "grid"] | None = None,
    limits: Limits | Mapping[str, float] | None = None,
    device: str | torch.device = "auto",
) -> Transitions:
    """Every step after each play's burn-in, once, in episodes of at most `max_cycles`. Everyone is replayed.

    Under rules each play is one episode, in which the real passes and shots are made, and turnovers are drawn.

    Args:
        limits: Limits on the controlled agents' speed and acceleration. By default there are none.
    """
    settings = locals()
    replayed = msgspec.structs.replace(load_scenario(scenario), drivers={"all": "replay"}, contact=False)
    del settings["scenario"]
    batch = build_batch(replayed, _SCENES, **settings)
    plays = batch.draws.plays
    counts = -((batch.starts.burn_in - batch.starts.lengths[plays]) // batch.max_cycles)
    counts = np.ones_like(counts) if batch.simulator.rules else counts
    starts = (np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)) * batch.max_cycles
    plays = np.repeat(plays, counts)
    blocks = [
        _played(batch, plays[i : i + _SCENES], starts[i : i + _SCENES], i)
        for i in range(0, len(plays), _SCENES)
    ]
    return Transitions(*map(np.concatenate, zip(*blocks, strict=True)))


def _real(batch: BatchedEnv) -> Tensor:
    return batch.state.script.real[batch.state.row][:, batch.controlled]


def _played(batch: BatchedEnv, plays: np.ndarray, starts: np.ndarray, seed: int) -> list[np.ndarray]:
    where = {"play": np.resize(plays, _SCENES), "start": np.resize(starts, _SCENES)}
    batch.reset(range(seed, seed + _SCENES), where)
    count = len(plays)
    lengths = batch.starts.lengths[plays] - starts - batch.starts.burn_in
    lengths, terminated = np.minimum(lengths, batch.max_cycles), np.zeros(count, bool)
    seen, rewards, real = [batch.observations], [], [_real(batch)]
    actions: list[Tensor] = []
    while len(actions) < lengths.max():
        actions.append(batch.expert_actions)
        outcome = batch.step(actions[-1])
        ends = outcome.terminated[:count] & (len(actions) <= lengths)
        lengths[ends], terminated[ends] = len(actions), True
        rewards.append(outcome.rewards)
        seen.append(batch.observations)
        real.append(real[-1] & _real(batch))  # one who leaves the picture cannot be followed any further
    observations, taken, paid, followed = (
        np.stack([v[:count].cpu().numpy() for v in column], 2) for column in (seen, actions, rewards, real)
    )
    t, lengths = np.arange(paid.shape[2]), lengths[:, None, None]
    kept = (t < lengths) & followed[:, :, 1:]
    over = terminated[:, None, None] & (t == lengths - 1)
    agents = batch.draws.order(batch.episodes["player"][:count])[:, batch.controlled, None]
    labels = over, (t == kept.sum(2, keepdims=True) - 1) & ~over, plays[:, None, None], agents
    taken = taken[..., 0] if batch.action_size == 1 else taken
    columns = observations[:, :, :-1], taken, paid, observations[:, :, 1:]
    return [column[kept] for column in (*columns, *(np.broadcast_to(label, kept.shape) for label in labels))]
