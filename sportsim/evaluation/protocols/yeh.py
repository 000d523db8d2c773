"""The `yeh` and `realism` protocols, which score the same rollouts."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial

import numpy as np

from sportsim.evaluation.heatmaps import HeatMaps
from sportsim.evaluation.motion import REAL, Motions
from sportsim.evaluation.protocols.counterfactuals import MEASURED_SECONDS, Counterfactuals, redirected
from sportsim.evaluation.protocols.evaluator import Evaluator, Shape, everyone, outfield
from sportsim.evaluation.protocols.forecasts import SCORED, Forecasts
from sportsim.evaluation.protocols.realism import Realism
from sportsim.evaluation.report import figures
from sportsim.evaluation.results import Picture, Table, Video
from sportsim.evaluation.surprise import ball_maps
from sportsim.sim.policy import Policy

SHAPE = Shape(given=10, steps=40, stride=25, samples=10)
_EXAMPLES = 3
_MAP_RADIUS = 2.5  # in the sport's reach


def yeh_and_realism(
    bench: Evaluator,
    policies: Mapping[str, Policy],
    featured: Collection[str],
    protocols: Collection[str],
    whole_paper: bool,
) -> Iterator[Table | Picture | Video]:
    """The `featured` rows are those asked for; the others are baselines, which stay out of the costly parts."""
    forecasts, motions, realism, heat = Forecasts(bench), Motions(bench), Realism(bench), HeatMaps(bench)
    yeh, everything = "yeh" in protocols, "yeh" in protocols and whole_paper
    wanted: dict[Forecasts | Motions | Realism, bool] = {
        forecasts: yeh,
        motions: everything,
        realism: "realism" in protocols,
    }
    watchers = [part for part in wanted if wanted[part]]
    scored = outfield(bench.sport, SCORED)
    able = {row: policy for row, policy in policies.items() if bench.drivable(policy, scored)}

    for block in bench.blocks("real play", {}) if watchers != [forecasts] else []:
        heat.add_real(block)
        for part in watchers:
            if part is not forecasts:
                part.add(REAL, block)
    for row, policy in policies.items():
        forecasts.table.set(row)
        if row not in able:
            continue
        # Realism is about whole teams, so it does not apply to a policy that leaves some agents standing.
        watching = [part for part in watchers if part is not realism or bench.drivable(policy, ["all"])]
        for block in bench.blocks(f"{row}: forecasts", everyone(policy, bench.sport)):
            for part in watching:
                part.add(row, block)
        if yeh:
            forecasts.add_conditional(row, policy)
            forecasts.add_likelihood(row, policy)

    shown = {row: policy for row, policy in able.items() if row in featured}
    if yeh:
        yield forecasts.table
        compared = [row for row in able if row in featured or row.startswith("linear")]
        if len(compared) > 1:
            yield forecasts.table.differences(
                compared[::-1], ["average_l2", "best_l2", "conditional_l2", "energy_score"]
            )
    if everything:
        yield motions.table()
        caption = "Boxes span the quartiles, whiskers 5% to 95%. Solid lines are medians, dashed ones means."
        yield Picture(
            "motion",
            "Motion box plots (Yeh et al., Figures 3 and 7)",
            caption,
            partial(figures.box_plots, motions),
        )
        if shown:
            yield from _conditional_parts(bench, shown, heat)
    if "realism" in protocols:
        table = realism.table()
        for row in policies:
            table.set(row)
        yield table
    for row, policy in shown.items() if whole_paper else []:
        result = bench.examples(everyone(policy, bench.sport), 2, samples=1)
        yield Video(row, row, [result.scene(window, title=row) for window in range(len(result))])


def _conditional_parts(
    bench: Evaluator, policies: Mapping[str, Policy], heat: HeatMaps
) -> Iterator[Table | Picture]:
    sport, given, passes = bench.sport, bench.shape.given, Counterfactuals(bench)
    for row, policy in policies.items():
        heat.add(row, policy)
        passes.add(row, policy)
    yield heat.table
    for who, caption in {
        "player": "Each attacker given everyone else.",
        "ball": "The ball given the players.",
    }.items():
        title = f"{who.title()} locations (Yeh et al., Figures 4 and 8)"
        yield Picture(f"heatmap-{who}", title, caption, partial(figures.heat_maps, heat.maps, who, sport))

    attacker = sport.outfield("offense")[0]
    fans = {
        row: bench.examples({sport.agents[attacker]: policy}, _EXAMPLES, needs=[0, attacker])
        for row, policy in policies.items()
    }
    caption = "Sampled futures of one attacker, in green, given everyone else. The dotted line is what he really did."
    yield Picture("fans", "Fans of futures (Yeh et al., Figure 1)", caption, partial(figures.fans, fans))

    frames = next(iter(fans.values())).truth[0, : given + 1]
    if not np.isnan(frames[:, 0]).any():
        maps = {
            row: ball_maps(p, frames, _MAP_RADIUS * sport.reach, seed=bench.seed)
            for row, p in policies.items()
        }
        caption = (
            "The ball's next position is tried all over the dashed square; x marks where it really went."
        )
        title = "Where the ball is expected (Yeh et al., Figure 5)"
        yield Picture("surprise", title, caption, partial(figures.ball_expectations, maps, frames, sport))

    candidates = np.random.default_rng(bench.seed).permutation(bench.numbers)[:16]
    cases = {
        row: case for row, p in policies.items() if (case := redirected(bench, p, candidates, bench.seed))
    }
    if passes.table.rows:
        yield passes.table
    if cases:
        caption = f"{MEASURED_SECONDS:g} s from the same start and the same random draws. The new receiver is in green."
        length = given + round(MEASURED_SECONDS * bench.hz)
        yield Picture(
            "counterfactual",
            "A redirected pass (Yeh et al., Figure 6)",
            caption,
            partial(figures.redirected_passes, cases, length),
        )
