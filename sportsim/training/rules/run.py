"""Fitting all of basketball's rules, on training games only."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sportsim.data.replays import Replays
from sportsim.data.splits import canonical_id
from sportsim.errors import SportsimError
from sportsim.games.basketball.fitted import FittedRules
from sportsim.training.rules.logs import (
    FREE_THROW,
    Columns,
    bonus_share,
    in_split,
    league_rates,
    read_events,
    rows_where,
)
from sportsim.training.rules.shots import fit_fouls, fit_made
from sportsim.training.rules.turnovers import fit_turnovers


def fit_rules(replays: Replays, play_by_play: Path, shot_log: Path, shot_chart: Path) -> FittedRules:
    events = read_events(play_by_play)
    events = rows_where(events, in_split(events["game"], "train"))
    games = logged_whole_games(replays.split("train"), events)
    and_one, fouled_misses = fit_fouls(shot_chart, events)
    fitted = FittedRules(
        pass_speed=0,
        free_throw=events["points"][events["kind"] == FREE_THROW].mean(),
        fouled_misses=fouled_misses,
        bonus=bonus_share(events),
        made=fit_made(shot_log),
        and_one=and_one,
        turnovers={},
        league=league_rates(events),
    )
    return msgspec.convert(
        _rounded(msgspec.structs.asdict(fit_turnovers(games, events, fitted))), FittedRules
    )


def logged_whole_games(replays: Replays, events: Columns) -> Replays:
    """The plays of logged games that have a shot clock. Sets of ready-cut plays, which all scored, have none."""
    logged = {canonical_id(int(game)) for game in np.unique(events["game"])}
    wanted = [
        canonical_id(play.game_id or "") in logged and play.clock is not None and play.shot_clock is not None
        for play in replays
    ]
    if not any(wanted):
        raise SportsimError("the training split has no whole game, with clocks, that is also in the logs")
    return replays[np.array(wanted)]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_rounded(item) for item in value]
    return round(float(value), 5) if isinstance(value, float) else value
