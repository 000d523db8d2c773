"""The `possession` protocol: whole possessions from the openings of plays, beside those plays."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.evaluation.protocols.evaluator import Evaluator, ProtocolConfig, recorded_row
from sportsim.evaluation.protocols.matchups import Matchup
from sportsim.evaluation.report.shot_chart import ShotMap, shot_chart
from sportsim.evaluation.results import NON_FINITE, Column, Picture, ResultTable
from sportsim.evaluation.scored_play.shots import FirstShots, first_shots
from sportsim.evaluation.tally import Estimate
from sportsim.games.references import reference_for
from sportsim.sim.rollouts.results import Rollout
from sportsim.sim.rollouts.starts import WholePlays
from sportsim.sim.rules import Rules
from sportsim.sim.state import FIRST_TURNOVER, IN_PLAY

CONFIG = ProtocolConfig(given=10, steps=0, stride=1, samples=4)
LEAGUE = "league's logs"


@dataclass(frozen=True, eq=False)
class PlayEvaluator(Evaluator):
    """It has one window a play, from its first frame. With `config.steps` it runs that long, whenever the play ends."""

    @cached_property
    def windows(self) -> Windows:
        given, steps = self.config.given, self.config.steps
        plays = WholePlays.of(self.replays, self.hz, given)
        if not len(plays):
            raise SportsimError(f"none of the {len(self.replays)} plays chosen outlasts the burn-in")
        return Windows(plays.store, plays.rows, given + steps, 1, self.hz, plays.first) if steps else plays

    def describe(self) -> str:
        some = f" of {len(self.windows):,}" if len(self.numbers) < len(self.windows) else ""
        return (
            f"{len(self.numbers):,}{some} openings of {self.config.given / self.hz:.2g} s, each played out "
            f"{'once' if self.config.samples == 1 else f'{self.config.samples} times'}. {self.describe_errors()}"
        )


def possession(
    evaluator: PlayEvaluator, matchups: Mapping[str, Matchup | None], rules: Rules, ruled: bool
) -> Iterator[ResultTable | Picture]:
    """A row is left empty if it has no matchup. Unless they are `ruled`, the rules only say what shots are worth."""
    scores = PossessionScores(evaluator, rules, ruled)
    # Without rules nothing ends a possession, and to stop at the real play's end would lose the late shots. The real
    # play runs on too, since its ball may reach the target after the last of the simulator's frames.
    steps = math.ceil(rules.clock * evaluator.hz)
    running_on = replace(evaluator, config=replace(evaluator.config, steps=steps))
    for block in running_on.blocks(f"{scores.recorded} play", {}):
        scores.add(scores.recorded, block)
    scores.add_league()
    options = {"rules": rules, "limits": rules.limits, "contact": rules.contact} if ruled else {}
    for row, matchup in matchups.items():
        for table in scores.results, scores.shots, scores.turnovers:
            table.set(row)
        if matchup:
            replays = matchup.driver_map(evaluator.hz, evaluator.config.given).needs_replay[0]
            player = evaluator if ruled or replays else running_on
            task, samples = f"{row}: possessions", evaluator.config.samples
            for block in player.blocks(task, matchup.drivers, samples=samples, **options):
                scores.add(row, block)

    yield scores.results
    if len(played := [row for row, matchup in matchups.items() if matchup]) > 1:
        yield scores.results.differences(
            played, ["points", "shot_points", "turnovers"][not ruled : 2 + ruled]
        )
    yield scores.shots
    if ruled:
        yield scores.turnovers
    caption = "A mark's area is its share of the panel's shots, and its colour their mean expected points."
    yield Picture("shot-chart", "Shot chart", caption, partial(shot_chart, scores.maps, evaluator.sport))


class PossessionScores:
    def __init__(self, evaluator: Evaluator, rules: Rules, ruled: bool) -> None:
        self.evaluator, self.rules, self.ruled = evaluator, rules, ruled
        self.recorded, unit = recorded_row(evaluator.replays), evaluator.sport.unit
        self.reference, self.kinds = reference_for(rules, evaluator.sport), rules.endings[FIRST_TURNOVER:]
        self.maps: dict[str, ShotMap] = {}
        edges = [0, *self.reference.bands, math.inf]
        self.bands = {f"from_{near:g}": (near, far) for near, far in pairwise(edges)}
        self.results = self._results_table()

        columns = [
            Column(key, f"{near:g}-{far:g} {unit}" if far < math.inf else f"Over {near:g} {unit}", "%", 1)
            for key, (near, far) in self.bands.items()
        ]
        columns += [
            Column("defender", "Defender", unit),
            Column("open", f"Over {self.reference.open_beyond:g} {unit} away", "%", 1),
            Column("passes", "Passes"),
            Column("duration", "Duration", "s", 1),
        ]
        note = (
            "Only plays that end in a shot count, in every row. The shares are by distance from the target, and the "
            "defender is the nearest. Passes are counted after the opening, and the duration from the play's start."
        )
        self.shots = ResultTable("possession-shots", "Possessions that end in a shot", columns, note)
        columns = [Column(kind, kind.replace("_", " ").capitalize(), "%", 1) for kind in self.kinds]
        note = "The share of finished plays that each kind ends."
        self.turnovers = ResultTable("possession-turnovers", "Turnovers by kind", columns, note)

    def _results_table(self) -> ResultTable:
        note = f"{self.evaluator.describe()} Points are the shot model's expected points. "
        columns = [Column("shot_points", "Points a shot", digits=3), Column("shots", "Shot", "%", 1)]
        if not self.ruled:
            note += (
                f"Every row's shots are read from positions: the first within {self.rules.clock:g} s of the opening "
                "counts. There are no limits, no contact and no turnovers."
            )
            return ResultTable("possession", "Possessions without rules", [*columns, NON_FINITE], note)
        note += (
            f"Shots in {self.recorded} play are read from positions, which miss those that never reach the target "
            "and do not show why a play had none."
        )
        if self.reference.league:
            note += " Real points a play and turnovers are the league's, from the logs behind the rules."
        columns = [Column("points", "Points a play", digits=3), *columns]
        columns += [Column("turnovers", "Turnover", "%", 1), Column("unfinished", "Unfinished", "%", 1)]
        note += (
            " A play is unfinished if a replay that it needs runs out, and then no other measure counts it."
        )
        return ResultTable("possession", "Possessions under the rules", [*columns, NON_FINITE], note)

    def add(self, row: str, block: Rollout) -> None:
        shots = first_shots(block, self.rules)
        results = {"shot_points": shots.points, "shots": 100.0 * shots.taken}
        if block.rules:
            unfinished = block.outcomes == self.rules.endings[IN_PLAY]
            lost = {
                kind: np.where(unfinished, np.nan, 100.0 * (block.outcomes == kind)) for kind in self.kinds
            }
            self._tally(self.turnovers, row, block, lost)
            results |= {
                "points": block.points,
                "shots": np.where(unfinished, np.nan, results["shots"]),
                "turnovers": np.sum(list(lost.values()), 0),
                "unfinished": 100.0 * unfinished,
            }
        self._tally(self.results, row, block, results)
        self.results.count(row, "non_finite", block.broken.sum())
        self._tally(self.shots, row, block, self._shot_measures(shots))
        kept = shots.taken & ~block.broken
        self.maps.setdefault(row, ShotMap(block.sport)).add(shots.x[kept], shots.y[kept], shots.points[kept])

    def add_league(self) -> None:
        if self.ruled and (league := self.reference.league):
            lost = {kind: 100 * league[kind] for kind in self.kinds if kind in league}
            self.turnovers.set(LEAGUE, **{kind: Estimate(share) for kind, share in lost.items()})
            self.results.set(
                LEAGUE, points=Estimate(league["points"]), turnovers=Estimate(sum(lost.values()))
            )

    def _shot_measures(self, shots: FirstShots) -> dict[str, np.ndarray]:
        def percent(holds: np.ndarray) -> np.ndarray:
            return np.where(shots.taken, 100.0 * holds, np.nan)

        mix = {
            key: percent((shots.distance >= near) & (shots.distance < far))
            for key, (near, far) in self.bands.items()
        }
        guarded = shots.defender <= self.reference.open_beyond
        return mix | {
            "defender": shots.defender,
            "open": percent(~guarded),
            "passes": shots.passes,
            "duration": shots.seconds,
        }

    def _tally(self, table: ResultTable, row: str, block: Rollout, values: Mapping[str, np.ndarray]) -> None:
        marked = {key: np.where(block.broken, np.inf, found) for key, found in values.items()}
        self.evaluator.tally(table, row, block.plays, marked)
