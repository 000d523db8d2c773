"""The return that a policy earns as the controlled agents of a scenario."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from sportsim.data.replays import Replays
from sportsim.environments.actor import Actor
from sportsim.environments.batched import BatchedEnv
from sportsim.environments.building import build_batch
from sportsim.environments.draws import controlled_agents
from sportsim.environments.scenario import Scenario
from sportsim.errors import SportsimError
from sportsim.evaluation.protocols.evaluator import Evaluator, recorded_row
from sportsim.evaluation.results import NON_FINITE, Column, ResultTable
from sportsim.games.rewards import term_name
from sportsim.models.loading import resolve_drivers
from sportsim.sim.drivers.assignment import names_by_agent
from sportsim.sim.noise import mixed
from sportsim.sim.policy import Policy
from sportsim.sports import GROUPS, OFFENSE, Sport


@dataclass(frozen=True, eq=False)
class Player:
    """Who plays a scenario's controlled agents, and whom he plays among."""

    scenario: Scenario
    rules: Any  # as `build_batch` takes them
    policy: Policy | None  # None follows the replay
    others: Mapping[str, Any]  # replace the scenario's drivers

    @classmethod
    def of(cls, scenario: Scenario, rules: Any, drivers: Mapping[str, Any], sport: Sport) -> Player:
        """The driver of "all" plays only the controlled agents. Narrower names also replace the scenario's drivers."""
        controlled, names = controlled_agents(scenario.controlled, sport)[0], names_by_agent(drivers, sport)
        loaded = resolve_drivers([drivers], sport.name)[0]
        policy, *rest = (loaded[names[agent]] if agent in names else None for agent in controlled)
        if not isinstance(policy, Policy) or any(other is not policy for other in rest):
            raise SportsimError(f"give one policy for all the agents that {scenario.name} controls")
        others = {
            name: driver
            for name, driver in drivers.items()
            if name != "all" and not set(sport.select(name)) <= set(controlled)
        }
        return cls(scenario, rules, policy, others)

    def batch(self, replays: Replays, count: int = 1, device: str | torch.device = "cpu") -> BatchedEnv:
        options: dict[str, Any] = {"drivers": self.others, "rules": self.rules, "device": device}
        return build_batch(self.scenario, count, replays=replays, split="all", compile=False, **options)

    def policies(self, replays: Replays) -> list[Policy]:
        """Every policy that has a part in his episodes: his own, the other agents', the ball's and the judge."""
        assert self.policy is not None
        batch = self.batch(replays)
        self.policy.check_fit(batch.sport, batch.simulator.hz, self.scenario.burn_in, batch.controlled)
        attacks = OFFENSE in batch.sport.types[batch.controlled]
        choosers = [batch.chooser] if batch.chooser and attacks and not self.policy.makes_choices else []
        return [self.policy, *batch.simulator.driver_map.policies, *choosers]


class _TensorEnv:
    """As much of an env as an `Actor` needs, with actions left as tensors."""

    def __init__(self, batch: BatchedEnv) -> None:
        self.batch, self.unwrapped = batch, self

    def actions_from(self, actions: Tensor) -> Tensor:
        return actions


def scenario_returns(evaluator: Evaluator, players: Mapping[str, Player]) -> ResultTable:
    """Every row plays the same episodes, drawn as the scenario's env draws them."""
    first, replays = next(iter(players.values())), evaluator.replays
    batch, recorded = first.batch(replays, 1, evaluator.device), recorded_row(replays)
    episodes = len(batch.draws.plays) * evaluator.config.samples
    episodes = min(episodes, evaluator.max_windows or episodes)
    columns = [Column("return", "Return", digits=3)]
    if len(groups := _groups(batch)) > 1:
        columns += [Column(f"return_{group}", f"{group.title()}'s return", digits=3) for group in groups]
    columns += [Column(f"reward_{name}", name, digits=3) for name in map(term_name, batch.rewards)]
    note = (
        f"{episodes:,} episodes of at most {batch.max_cycles} steps. {evaluator.describe_errors()} A return is not "
        "discounted, and is the mean over the controlled agents. It is the sum of the weighted terms beside it."
    )
    # Rules would end a replayed possession by chance, on top of the ways in which it really ended.
    if not batch.simulator.rules:
        replayed = msgspec.structs.replace(first.scenario, drivers={})
        players = {recorded: Player(replayed, first.rules, None, {}), **players}
        note += f" In the row `{recorded}`, everyone follows the replay."
    columns += [Column("steps", "Steps", digits=1), NON_FINITE]
    table = ResultTable("scenario", f"Returns in {first.scenario.name}", columns, note)

    size = math.ceil(episodes / math.ceil(episodes / batch.simulator.block_size))  # equal blocks
    for row, player in players.items():
        batch = player.batch(replays, size, evaluator.device)
        actor = None if player.policy is None else Actor(player.policy, _TensorEnv(batch))
        for done in range(0, episodes, size):
            batch.reset([mixed(evaluator.seed, done + scene) for scene in range(size)], {})
            wanted = slice(episodes - done)
            values = {key: found[wanted] for key, found in _play(batch, actor).items()}
            broken = ~np.isfinite(list(values.values())).all(0)
            marked = {key: np.where(broken, np.inf, found) for key, found in values.items()}
            evaluator.tally(table, row, batch.episodes["play"][wanted], marked)
            table.count(row, "non_finite", broken.sum())
            evaluator.progress(f"{row}: returns", min(done + size, episodes), episodes)
    return table


def _groups(batch: BatchedEnv) -> dict[str, np.ndarray]:
    """For each group with a controlled agent, an (A,) mask of its members."""
    kinds = batch.sport.types[batch.controlled]
    return {GROUPS[kind]: kinds == kind for kind in np.unique(kinds)}


def _play(batch: BatchedEnv, actor: Actor | None) -> dict[str, np.ndarray]:
    """(N,) totals of the episodes that have just begun. The return is NaN if a position stopped being finite."""
    going, steps, broken = np.ones(batch.count, bool), np.zeros(batch.count), np.zeros(batch.count, bool)
    totals: dict[str, np.ndarray] = {}
    while going.any():
        rewards, terms, terminated, truncated = batch.step(actor.act() if actor else batch.expert_actions)
        parts = {"return": rewards} | {key: term for key, term in terms.items() if key.startswith("reward_")}
        for key, part in parts.items():
            totals[key] = totals.get(key, 0.0) + np.where(going[:, None], part.cpu().numpy(), 0)
        broken |= going & ~batch.state.positions.isfinite().all((1, 2)).cpu().numpy()
        steps += going
        going &= ~(terminated | truncated)
    totals["return"][broken] = np.nan
    by_group = {f"return_{group}": totals["return"][:, own] for group, own in _groups(batch).items()}
    return {key: total.mean(1) for key, total in (totals | by_group).items()} | {"steps": steps}
