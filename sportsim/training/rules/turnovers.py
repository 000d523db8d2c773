"""Fitting passes and turnovers to tracked games.

The few turnovers in tracked games give what each kind depends on. The logs of a season give how common it is.
"""

from dataclasses import replace

import numpy as np
import torch
from msgspec.structs import replace as replace_fields
from torch import Tensor

from sportsim.data.replays import Replays
from sportsim.data.splits import canonical_id
from sportsim.errors import SportsimError
from sportsim.games.basketball.fitted import FittedRules, Weights, logistic
from sportsim.games.basketball.rules import Possession
from sportsim.games.basketball.turnovers import KINDS, Exposure, exposures
from sportsim.sim.ball import NOBODY, ball_events
from sportsim.sim.drivers.assignment import DriverMap
from sportsim.sim.drivers.expert import intent_labels
from sportsim.sim.moves import Move
from sportsim.sim.policy import Clip
from sportsim.sim.rollouts.starts import Starts
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import IN_PLAY, SimState, map_scenes
from sportsim.training.rules.logs import TURNOVER, Columns
from sportsim.training.rules.shots import fit_logistic

BURN_IN = 10
_LOG_LAG = (-1.5, 5.5)  # seconds by which the logged clock may trail the end of a play
_WINDOW = 8  # a play's last steps, at one of which its turnover happened
_ROUNDS, _RIDGE = 8, 0.25


def logged_turnovers(replays: Replays, events: Columns) -> np.ndarray:
    """(P,) the kind of turnover that the logs say ended each play, or ""."""
    kinds = np.full(len(replays), "", object)
    games = np.array([canonical_id(game or "") for game in replays.column("game_id").to_pylist()])
    period, ends = (replays.column(name).to_numpy(zero_copy_only=False) for name in ("period", "clock_end"))
    teams = replays.column("offense_team").to_numpy(zero_copy_only=False)
    for row in np.flatnonzero(events["kind"] == TURNOVER):
        same = np.flatnonzero(games == canonical_id(int(events["game"][row])))
        same = same[(period[same] == events["period"][row]) & (teams[same] == str(int(events["team"][row])))]
        lag = ends[same] - events["clock"][row]
        if (near := (lag >= _LOG_LAG[0]) & (lag <= _LOG_LAG[1])).any():
            kinds[same[near][np.abs(lag[near] - 1).argmin()]] = events["turnover"][row]
    return kinds


def fit_pass_speed(positions: np.ndarray, source: Starts) -> float:
    """The speed at which the real passes would be in the air for as long as they were, on average."""
    ball = ball_events(positions, source.replays.sport, source.hz)
    play, caught = np.nonzero(ball.passer != NOBODY)
    passer, frames = ball.passer[play, caught], np.arange(positions.shape[1])
    thrown = np.where((ball.holder[play] == passer[:, None]) & (frames < caught[:, None]), frames, 0).max(1)
    way = positions[play, caught, ball.holder[play, caught]] - positions[play, thrown, passer]
    speeds = np.arange(10, 60, 0.5)
    steps = np.ceil(np.linalg.norm(way, axis=-1) * source.hz / speeds[:, None]).mean(1)
    return float(speeds[np.abs(steps - (caught - thrown).mean()).argmin()])


def fit_turnovers(replays: Replays, events: Columns, fitted: FittedRules) -> FittedRules:
    """`fitted`, with the pass speed and the turnovers of these whole games."""
    source = Starts(replays, replays.sport.hz, BURN_IN)
    every = np.arange(len(replays))
    positions = source.read(every, 0 * every, int(source.lengths.max()) + 1, hindsight=True)
    kinds = logged_turnovers(replays, events)
    steps = _real_steps(positions, source)
    ending = torch.from_numpy(np.arange(2, positions.shape[1]) > source.lengths[:, None] - _WINDOW)
    if missing := [kind for kind in KINDS if kind not in kinds and steps[kind].features]:
        raise SportsimError(
            f"these games have no {missing[0]} that is also in the logs; give more whole games"
        )
    shapes = {
        kind: _fit_shape(steps[kind], ending & torch.from_numpy(kinds == kind)[:, None]) for kind in KINDS
    }
    fitted = replace_fields(fitted, pass_speed=fit_pass_speed(positions, source), turnovers=shapes)
    return _calibrated(fitted, source)


def _real_steps(positions: np.ndarray, source: Starts) -> dict[str, Exposure]:
    """(P, T - 2) the exposures of every real step, with the real ball."""
    sport, hz, (plays, frames, agents, _) = source.replays.sport, source.hz, positions.shape
    clip, moved = Clip.of(positions), Clip.of(np.diff(positions, axis=1)).positions
    holder = torch.from_numpy(ball_events(positions, sport, hz).holder)
    labels = torch.from_numpy(intent_labels(positions, sport, hz))
    target = labels[:, 2:].clamp(min=1) % agents
    blank = _start(Possession(), source, np.array([0]), 1)[1]
    assert blank.ball is not None and blank.game is not None

    def state(at: slice, **more: object) -> SimState:
        places, present = clip.positions[:, at].flatten(0, 1), clip.present[:, at].flatten(0, 1)
        return replace(blank, positions=places, present=present, **more)  # type: ignore[arg-type]

    # A step counts as a pass once the ball has left the holder.
    kept = torch.where(holder[:, 2:] == target, holder[:, 1:-1], NOBODY).flatten()
    before = state(
        slice(1, -1), ball=replace(blank.ball, holder=kept), recent=moved[:, :-1].flatten(0, 1)[:, :, None]
    )
    after = state(slice(2, None), game=replace(blank.game, target=target.flatten()))
    played = torch.from_numpy(np.arange(2, frames) <= source.lengths[:, None]) & (labels[:, 2:] != NOBODY)
    played &= labels[:, 1:-1] < agents  # a shot in the air is no pass
    found = map_scenes(lambda values: values.view(plays, -1), exposures(Move(sport, hz, before, after)))
    return {kind: Exposure(amount * played, features) for kind, (amount, features) in found.items()}


def _fit_shape(steps: Exposure, window: Tensor) -> Weights:
    """The step of a turnover is not known, so it is shared among a play's last steps by expectation maximisation."""
    possible, features = steps.amount > 0, steps.features
    if not features:
        return {"bias": -5.0}  # any small chance will do, since the league's rate sets it later
    window = window & possible
    rows = {name: torch.cat([values[window], values[possible]]) for name, values in features.items()}
    happened, chances = np.repeat([True, False], [window.sum(), possible.sum()]), window.float()
    for _ in range(_ROUNDS):
        share = chances / chances.sum(1, keepdim=True).clamp(min=1e-12)
        weights = fit_logistic(
            rows, happened, torch.cat([share[window], 1 - share[possible]]).numpy(), _RIDGE
        )
        chances = logistic(weights, features) * window
    return weights


class _Recording(Possession):
    """Lets a possession run to its real end, and keeps the moves along the way."""

    def __init__(self, fitted: FittedRules) -> None:
        super().__init__(fitted)
        self.moves: list[Move] = []

    def turnover_chances(self, move: Move) -> list[Tensor]:
        self.moves.append(move)
        return []

    def shot_points(self, move: Move) -> Tensor:
        return move.game.points


def replayed_moves(fitted: FittedRules, source: Starts, plays: np.ndarray) -> tuple[list[Move], Tensor]:
    """The moves of real plays under the rules with no turnovers, and (P, steps) which are part of the possession."""
    rules, steps = _Recording(fitted), int(Possession.clock * source.hz)
    simulator, state = _start(rules, source, plays, steps)
    going, played = torch.ones(len(plays), dtype=torch.bool), []
    for step in range(steps):
        played.append(going & torch.from_numpy(step < source.lengths[plays] - BURN_IN))
        state = simulator.step(state)
        assert state.game is not None
        going = going & (state.game.ending == IN_PLAY)
    return rules.moves, torch.stack(played, 1)


def _calibrated(fitted: FittedRules, source: Starts) -> FittedRules:
    """Shift each bias until the chances along a real play add up, on average, to the league's turnovers a play."""
    moves, played = replayed_moves(fitted, source, np.flatnonzero(source.lengths > BURN_IN))
    for _ in range(_ROUNDS):
        rules = Possession(fitted)
        chances = torch.stack([torch.stack(rules.turnover_chances(move), -1) for move in moves], 1)
        rates = (chances[played].sum(0) / len(played)).tolist()
        shifted = {
            kind: weights | {"bias": weights["bias"] + np.log(fitted.league[kind] / rate)}
            for (kind, weights), rate in zip(fitted.turnovers.items(), rates, strict=True)
        }
        fitted = replace_fields(fitted, turnovers=shifted)
    return fitted


def _start(rules: Possession, source: Starts, plays: np.ndarray, steps: int) -> tuple[Simulator, SimState]:
    sport, first = source.replays.sport, 0 * plays
    everyone_replayed = DriverMap.of([{}], sport, source.hz, BURN_IN, steps, ruled=True)
    simulator = Simulator(sport, source.hz, everyone_replayed, rules=rules)
    openings = source.openings(plays, first, steps, rules.clock)
    return simulator, simulator.reset(
        source.read(plays, first, BURN_IN + steps), BURN_IN, plays, openings=openings
    )
