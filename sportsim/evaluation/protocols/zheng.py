"""The `zheng` protocol: one attacker moves on while the others are replayed."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from sportsim.evaluation.accuracy import accuracy_table
from sportsim.evaluation.metrics import distances, length, mean
from sportsim.evaluation.motion import REAL
from sportsim.evaluation.protocols.evaluator import Evaluator, Shape
from sportsim.evaluation.report import figures
from sportsim.evaluation.results import Column, Picture, Table
from sportsim.evaluation.statistics import beyond_lines
from sportsim.evaluation.tally import Estimate
from sportsim.games.basketball.grids import LOOK_AHEAD
from sportsim.models.hpn.policy import HpnPolicy
from sportsim.sim.drivers import Driver
from sportsim.sim.policy import Policy
from sportsim.sports import Sport

SHAPE = Shape(given=20, steps=30, stride=25, samples=1)
GOAL_DISTANCE = 5.0  # in the sport's reach: 15 ft
_WINDOWS_A_ROUND = 1600
_DIRECTIONS = 16  # tried for a goal, until one lies on the field


def zheng(bench: Evaluator, policies: Mapping[str, Policy], pictures: bool) -> list[Table | Picture]:
    # Actions are defined between 25 Hz frames: frames interpolated from a slower source would be too easy.
    native = bench.replays[bench.replays.column("hz").to_numpy() >= LOOK_AHEAD * bench.hz]
    exact = len(native.windows(bench.windows.length, hz=bench.hz)) > 0
    bench = replace(bench, replays=native) if exact else bench
    accuracies = accuracy_table(bench, policies)
    accuracies.note += (
        " Only plays tracked at 25 Hz count." if exact else " The plays are interpolated to 25 Hz."
    )
    able = {row: policy for row, policy in policies.items() if bench.drivable(policy, ["offense"])}
    parts: list[Table | Picture] = [accuracies, _rollout_table(bench, able)]
    if len(networks := [row for row, policy in policies.items() if isinstance(policy, HpnPolicy)]) > 1:
        parts.insert(1, accuracies.differences(networks[::-1], ["step_0", "step_3", "macro"]))
    for row, policy in able.items() if pictures else []:
        if isinstance(policy, HpnPolicy):
            parts += _pictures(bench, row, policy)
    return parts


def _one_attacker(policy: Driver, sport: Sport) -> list[dict[str, Driver]]:
    return [{sport.agents[i]: policy} for i in sport.select("offense")]


def goals_around(places: np.ndarray, sport: Sport, rng: np.random.Generator) -> np.ndarray:
    """(W, 2) a point on the field, `GOAL_DISTANCE` from each of the (W, 2) places in a random direction."""
    angles = rng.uniform(0, 2 * np.pi, (len(places), _DIRECTIONS))
    tried = places[:, None] + GOAL_DISTANCE * sport.reach * np.stack([np.cos(angles), np.sin(angles)], -1)
    return tried[np.arange(len(places)), (beyond_lines(tried, sport) < 0).argmax(1)]


def _rollout_table(bench: Evaluator, policies: Mapping[str, Policy]) -> Table:
    sport, unit = bench.sport, bench.sport.unit
    table = Table(
        "zheng-rollouts",
        "One attacker's rollouts",
        [
            Column("l2", "L2", unit),
            Column("speed", "Speed", f"{unit}/s"),
            Column("out_of_bounds", "Out of bounds", "%", 1),
            Column("steered", "Nearer a pinned goal", "%", 1),
            Column("non_finite", "Non-finite", digits=0),
        ],
        f"{bench.describe()} One sample of one attacker a window. The last measure pins his goal "
        f"{GOAL_DISTANCE * sport.reach:g} {unit} away, and counts how often he ends nearer it than when unpinned.",
    )
    rows: dict[str, Driver] = {REAL: "replay"}
    for row, policy in policies.items():
        rows[row] = policy
        if isinstance(policy, HpnPolicy):
            other = not policy.settings.sampled
            rows[f"{row}, {'sampled' if other else 'most probable'}"] = policy.with_sampling(other)
    offense = np.array(sport.select("offense"))

    for row, driver in rows.items():
        broken = 0
        for first, numbers in bench.rounds(_WINDOWS_A_ROUND):
            chosen = numbers % sport.team_size
            real = bench.windows.read(numbers)[
                np.arange(len(numbers)), bench.shape.given - 1 :, offense[chosen]
            ]
            options: dict[str, Any] = {
                "numbers": numbers,
                "choice": chosen[:, None],
                "seed": bench.seed + first,
            }
            run = partial(_run, bench, row, driver, real, options)
            made = run()
            lost = ~np.isfinite(made).all((1, 2)) & np.isfinite(real).all((1, 2))
            values = {
                "speed": mean(length(np.diff(made, axis=1)), 1) * bench.hz,
                "out_of_bounds": 100 * (beyond_lines(made[:, 1:], sport) > 0).mean(1),
            }
            if isinstance(driver, Policy):
                values["l2"] = mean(distances(made[:, None, 1:, None], real[:, 1:, None]), (1, 2, 3))
            if isinstance(driver, Policy) and driver.takes_goals:
                goals = goals_around(real[:, 0], sport, np.random.default_rng(options["seed"]))
                pinned = run(goals={"offense": goals})
                values["steered"] = 100.0 * (length(pinned[:, -1] - goals) < length(made[:, -1] - goals))
            broken += int(lost.sum())
            bench.tally(
                table,
                row,
                bench.windows.locate(numbers)[0],
                **{k: np.where(lost, np.inf, v) for k, v in values.items()},
            )
        table.set(row, non_finite=Estimate(broken))
    return table


def _run(
    bench: Evaluator, row: str, driver: Driver, real: np.ndarray, options: dict[str, Any], **more: Any
) -> np.ndarray:
    """(W, T, 2) the chosen attacker's path from the last given frame on."""
    if not isinstance(driver, Policy):
        return real
    blocks = bench.blocks(f"{row}: one attacker", _one_attacker(driver, bench.sport), **options, **more)
    return np.concatenate(
        [b.positions[:, 0].swapaxes(1, 2)[b.driven[:, 0]][:, b.burn_in - 1 :] for b in blocks]
    )


def _pictures(bench: Evaluator, row: str, policy: HpnPolicy) -> list[Picture]:
    shown = bench.examples({"offense_0": policy}, 4, diagnostics=True)
    pictures = [
        Picture(
            f"goals-{row}",
            f"Rollouts and macro goals: {row} (Zheng et al., Figures 5 and 6b)",
            "One attacker moves on from the grey given frames; the dotted line is what he really did. "
            "A box is darker the more often it was his macro goal.",
            partial(figures.macro_goals, shown, 1),
        )
    ]
    if "attention" in shown.diagnostics:
        pictures.append(
            Picture(
                f"attention-{row}",
                f"Attention and micro-policy: {row} (Zheng et al., Figure 6a)",
                "The next 25 Hz action of the same attackers, a third of the way through. The centre is no movement.",
                partial(figures.attention, shown, 1),
            )
        )
    return pictures
