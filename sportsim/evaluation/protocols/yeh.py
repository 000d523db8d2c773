"""The `yeh` and `realism` protocols, which score the same rollouts."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial

import numpy as np

from sportsim.evaluation.protocols.counterfactuals import MEASURED_SECONDS, counterfactual_table, redirected
from sportsim.evaluation.protocols.evaluator import REAL, Evaluator, ProtocolConfig, everyone, outfield
from sportsim.evaluation.protocols.forecasts import SCORED, Forecasts
from sportsim.evaluation.protocols.locations import Locations
from sportsim.evaluation.protocols.matchups import Entrant
from sportsim.evaluation.protocols.motions import Motions
from sportsim.evaluation.protocols.realism import Realism
from sportsim.evaluation.report import figures
from sportsim.evaluation.results import Picture, ResultTable, Video
from sportsim.evaluation.surprise import ball_maps
from sportsim.sim.policy import Policy
from sportsim.sim.rollouts.results import Rollout

CONFIG = ProtocolConfig(given=10, steps=40, stride=25, samples=10)
_PAIRED = ["average_l2", "best_l2", "conditional_l2", "energy_score"]  # compared between policies
_EXAMPLES = 3
_MAP_RADIUS = 2.5  # in the sport's reach


def yeh_and_realism(
    evaluator: Evaluator,
    policies: Mapping[str, Entrant],
    featured: Collection[str],
    protocols: Collection[str],
    pictures: bool,
) -> Iterator[ResultTable | Picture | Video]:
    """`featured` are the rows that the user asked for. The rest are baselines, which skip the costly parts."""
    forecasts, motions, realism = Forecasts(evaluator), Motions(evaluator), Realism(evaluator)
    locations, scored = Locations(evaluator), outfield(evaluator.sport, SCORED)
    yeh, whole_paper = "yeh" in protocols, "yeh" in protocols and pictures
    able = {row: policy for row, policy in policies.items() if evaluator.drivable(policy, scored)}

    def score(row: str, block: Rollout, whole_teams: bool) -> None:
        if whole_paper:
            motions.add(row, block)
        if "realism" in protocols and whole_teams:  # it does not apply if some agents are left standing
            realism.add(row, block)

    for block in evaluator.blocks("real play", {}) if whole_paper or "realism" in protocols else []:
        locations.add_real(block)
        score(REAL, block, whole_teams=True)
    forecasts.table.rows = {row: {} for row in policies}
    for row, policy in able.items():
        for block in evaluator.blocks(f"{row}: forecasts", everyone(policy, evaluator.sport)):
            score(row, block, evaluator.drivable(policy, ["all"]))
            if yeh:
                forecasts.add(row, block)
        if yeh:
            forecasts.add_conditional(row, policy)
        if yeh and isinstance(policy, Policy):
            forecasts.add_likelihood(row, policy)

    shown = {row: policy for row, policy in able.items() if row in featured}
    if yeh:
        yield forecasts.table
        if len(compared := [row for row in able if row in featured or row.startswith("linear")]) > 1:
            yield forecasts.table.differences(compared[::-1], _PAIRED)
    if whole_paper:
        yield motions.table()
        title = "Motion box plots (Yeh et al., Figures 3 and 7)"
        caption = "Boxes span the quartiles, whiskers 5% to 95%. Solid lines are medians, dashed ones means."
        yield Picture("motion", title, caption, partial(figures.box_plots, motions))
        if single := {row: policy for row, policy in shown.items() if isinstance(policy, Policy)}:
            yield from _given_the_others(evaluator, single, locations)
            yield from _redirected_passes(evaluator, single)
    if "realism" in protocols:
        table = realism.table()
        for row in policies:
            table.set(row)
        yield table
    for row, policy in shown.items() if pictures else []:
        result = evaluator.examples(everyone(policy, evaluator.sport), 2, samples=1)
        yield Video(row, row, [result.scene(window, title=row) for window in range(len(result))])


def _given_the_others(
    evaluator: Evaluator, policies: Mapping[str, Policy], locations: Locations
) -> Iterator[ResultTable | Picture]:
    """The experiments in which one agent is generated and the others are replayed."""
    sport, attacker = evaluator.sport, evaluator.sport.outfield("offense")[0]
    fans = {}
    for row, policy in policies.items():
        locations.add(row, policy)
        fans[row] = evaluator.examples({sport.agents[attacker]: policy}, _EXAMPLES, needs=[0, attacker])
    yield locations.table
    captions = {"player": "Each attacker given everyone else.", "ball": "The ball given the players."}
    for who, caption in captions.items():
        title = f"{who.title()} locations (Yeh et al., Figures 4 and 8)"
        yield Picture(
            f"heatmap-{who}", title, caption, partial(figures.heat_maps, locations.maps, who, sport)
        )
    caption = "Sampled futures of one attacker, in green, given everyone else. The dotted line is what he really did."
    yield Picture("fans", "Fans of futures (Yeh et al., Figure 1)", caption, partial(figures.fans, fans))

    frames, radius = (
        next(iter(fans.values())).truth[0, : evaluator.config.given + 1],
        _MAP_RADIUS * sport.reach,
    )
    if not np.isnan(frames[:, 0]).any():
        maps = {
            row: ball_maps(policy, frames, radius, seed=evaluator.seed) for row, policy in policies.items()
        }
        title = "Where the ball is expected (Yeh et al., Figure 5)"
        caption = (
            "The ball's next position is tried all over the dashed square; x marks where it really went."
        )
        yield Picture("surprise", title, caption, partial(figures.ball_expectations, maps, frames, sport))


def _redirected_passes(
    evaluator: Evaluator, policies: Mapping[str, Policy]
) -> Iterator[ResultTable | Picture]:
    if (table := counterfactual_table(evaluator, policies)).rows:
        yield table
    numbers = np.random.default_rng(evaluator.seed).permutation(evaluator.numbers)[:16]
    tried = {row: redirected(evaluator, policy, numbers, evaluator.seed) for row, policy in policies.items()}
    if cases := {row: case for row, case in tried.items() if case}:
        title = "A redirected pass (Yeh et al., Figure 6)"
        caption = f"{MEASURED_SECONDS:g} s from the same start and the same random draws. The new receiver is in green."
        frames = evaluator.config.given + round(MEASURED_SECONDS * evaluator.hz)
        yield Picture("counterfactual", title, caption, partial(figures.redirected_passes, cases, frames))
