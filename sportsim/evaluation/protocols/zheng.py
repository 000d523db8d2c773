"""The `zheng` protocol: one attacker moves on while the others are replayed."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from sportsim.evaluation.metrics import distances, length, mean
from sportsim.evaluation.protocols.evaluator import REAL, Evaluator, ProtocolConfig
from sportsim.evaluation.protocols.look_ahead import accuracy_table
from sportsim.evaluation.report import figures
from sportsim.evaluation.results import NON_FINITE, Column, Picture, ResultTable
from sportsim.evaluation.statistics import beyond_lines
from sportsim.games.basketball.grids import LOOK_AHEAD
from sportsim.sim.policy import Policy
from sportsim.sports import Sport

CONFIG = ProtocolConfig(given=20, steps=30, stride=25, samples=1, sport="basketball")
GOAL_DISTANCE = 5.0  # in the sport's reach: 15 ft
_WINDOWS_A_BATCH = 1600
_DIRECTIONS = 16  # tried for a goal, until one lies on the field


def zheng(
    evaluator: Evaluator, policies: Mapping[str, Policy], pictures: bool
) -> Iterator[ResultTable | Picture]:
    # Actions are defined between 25 Hz frames: frames interpolated from a slower source would be too easy.
    native = evaluator.replays[evaluator.replays.column("hz").to_numpy() >= LOOK_AHEAD * evaluator.hz]
    exact = len(native.windows(evaluator.windows.length, hz=evaluator.hz)) > 0
    evaluator = replace(evaluator, replays=native) if exact else evaluator
    accuracies = accuracy_table(evaluator, policies)
    accuracies.note += (
        " Only plays tracked at 25 Hz count." if exact else " The plays are interpolated to 25 Hz."
    )
    yield accuracies
    if len(compared := [row for row, policy in policies.items() if policy.predicts_grid_actions]) > 1:
        yield accuracies.differences(compared[::-1], ["step_0", "step_3", "macro"])
    able = {row: policy for row, policy in policies.items() if evaluator.drivable(policy, ["offense"])}
    yield _rollout_table(evaluator, able)
    for row, policy in able.items():
        if pictures and policy.predicts_grid_actions:
            yield from _pictures(evaluator, row, policy)


def goals_around(places: np.ndarray, sport: Sport, rng: np.random.Generator) -> np.ndarray:
    """(W, 2) a point on the field, `GOAL_DISTANCE` from each of the (W, 2) places in a random direction."""
    angles = rng.uniform(0, 2 * np.pi, (len(places), _DIRECTIONS))
    tried = places[:, None] + GOAL_DISTANCE * sport.reach * np.stack([np.cos(angles), np.sin(angles)], -1)
    return tried[np.arange(len(places)), (beyond_lines(tried, sport) < 0).argmax(1)]


def _rollout_table(evaluator: Evaluator, policies: Mapping[str, Policy]) -> ResultTable:
    sport, unit = evaluator.sport, evaluator.sport.unit
    columns = [
        Column("l2", "L2", unit),
        Column("speed", "Speed", f"{unit}/s"),
        Column("out_of_bounds", "Out of bounds", "%", 1),
        Column("steered", "Nearer a pinned goal", "%", 1),
        NON_FINITE,
    ]
    note = (
        f"{evaluator.describe()} One sample of one attacker a window. The last measure pins his goal "
        f"{GOAL_DISTANCE * sport.reach:g} {unit} away, and counts how often he ends nearer it than when unpinned."
    )
    table = ResultTable("zheng-rollouts", "One attacker's rollouts", columns, note)
    rows: dict[str, Policy | None] = {REAL: None}
    for row, policy in policies.items():
        rows[row] = policy
        if (other := policy.with_sampling(not policy.samples)) is not None:
            rows[f"{row}, {'sampled' if other.samples else 'most probable'}"] = other
    for row, driver in rows.items():
        for first, numbers in evaluator.batches(_WINDOWS_A_BATCH):
            _score_attackers(evaluator, table, row, driver, numbers, evaluator.seed + first)
    return table


def _score_attackers(
    evaluator: Evaluator, table: ResultTable, row: str, policy: Policy | None, numbers: np.ndarray, seed: int
) -> None:
    """Score one attacker in each of those windows: as the policy drives him or, with none, as he really ran."""
    sport, last_given = evaluator.sport, evaluator.config.given - 1
    offense, chosen = np.array(sport.select("offense")), numbers % sport.team_size
    real = evaluator.windows.read(numbers)[np.arange(len(numbers)), last_given:, offense[chosen]]

    def paths(driver: Policy, goals: dict[str, np.ndarray] | None = None) -> np.ndarray:
        variants = [{sport.agents[i]: driver} for i in offense]
        options = {"numbers": numbers, "choice": chosen[:, None], "seed": seed, "goals": goals}
        blocks = evaluator.blocks(f"{row}: one attacker", variants, **options)
        return np.concatenate(
            [b.positions[:, 0].swapaxes(1, 2)[b.driven[:, 0]][:, last_given:] for b in blocks]
        )

    made = real if policy is None else paths(policy)
    values = {
        "speed": mean(length(np.diff(made, axis=1)), 1) * evaluator.hz,
        "out_of_bounds": 100 * (beyond_lines(made[:, 1:], sport) > 0).mean(1),
    }
    if policy is not None:
        values["l2"] = mean(distances(made[:, None, 1:, None], real[:, 1:, None]), (1, 2, 3))
    if policy is not None and policy.takes_goals:
        goals = goals_around(real[:, 0], sport, np.random.default_rng(seed))
        pinned = paths(policy, {"offense": goals})
        values["steered"] = 100.0 * (length(pinned[:, -1] - goals) < length(made[:, -1] - goals))
    lost = ~np.isfinite(made).all((1, 2)) & np.isfinite(real).all((1, 2))
    values = {key: np.where(lost, np.inf, v) for key, v in values.items()}
    evaluator.tally(table, row, evaluator.windows.locate(numbers)[0], values)
    table.count(row, "non_finite", lost.sum())


def _pictures(evaluator: Evaluator, row: str, policy: Policy) -> Iterator[Picture]:
    shown = evaluator.examples({"offense_0": policy}, 4, diagnostics=True)
    yield Picture(
        f"goals-{row}",
        f"Rollouts and macro goals: {row} (Zheng et al., Figures 5 and 6b)",
        "One attacker moves on from the grey given frames; the dotted line is what he really did. "
        "A box is darker the more often it was his macro goal.",
        partial(figures.macro_goals, shown, 1),
    )
    if "attention" in shown.diagnostics:
        yield Picture(
            f"attention-{row}",
            f"Attention and micro-policy: {row} (Zheng et al., Figure 6a)",
            "The next 25 Hz action of the same attackers, a third of the way through. The centre is no movement.",
            partial(figures.attention, shown, 1),
        )
