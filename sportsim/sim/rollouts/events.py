"""What happened in some plays, as a table of passes, catches, shots and turnovers."""

import numpy as np
import pyarrow as pa

from sportsim.sim.ball import NOBODY, BallEvents, last_held
from sportsim.sim.rules import Rules
from sportsim.sim.state import FIRST_TURNOVER, GameState
from sportsim.sports import Sport

EVENTS = ("pass", "catch", "shot", "turnover")


def event_table(
    positions: np.ndarray,
    ball: BallEvents,
    lengths: np.ndarray,
    burn_in: int,
    sport: Sport,
    hz: float,
    rules: Rules | None = None,
    game: GameState | None = None,
) -> pa.Table:
    """The events after the burn-in of (W, S, T, K, 2) plays, in order. docs/game.md lists the columns.

    Under rules, `game` is (W * S, T - burn_in + 1): their state at each frame from the burn-in's last on.
    """
    samples, frames = positions.shape[1:3]
    positions, last = positions.reshape(-1, *positions.shape[2:]), lengths.ravel() - 1
    holder, passer, shooter = (v.reshape(-1, frames) for v in (ball.holder, ball.passer, ball.shooter))
    held = (holder != NOBODY) & (holder <= sport.team_size)
    held_at = last_held(holder, sport)

    # Each part gives an event's scenes, frames, agents and other agents.
    scene, frame = np.nonzero(passer != NOBODY)
    thrower, catcher = passer[scene, frame], holder[scene, frame]
    parts = [
        ("pass", scene, held_at[scene, frame - 1] + 1, thrower, catcher),
        ("catch", scene, frame, catcher, thrower),
    ]
    scene, frame = np.nonzero(shooter != NOBODY)
    parts.append(("shot", scene, held_at[scene, frame], shooter[scene, frame], NOBODY))
    if game:
        every = np.arange(len(last))
        target, ending, points = (
            v.numpy()[every, last - burn_in + 1] for v in (game.target, game.ending, game.points)
        )
        released = held_at[every, last]
        attacker = np.where(held[every, released], holder[every, released], target)
        scene = np.flatnonzero(target != attacker)  # the last pass was never caught
        parts.append(("pass", scene, released[scene] + 1, attacker[scene], target[scene]))
        scene = np.flatnonzero(ending >= FIRST_TURNOVER)
        parts.append(("turnover", scene, last[scene], attacker[scene], NOBODY))

    rows = np.concatenate([np.broadcast_arrays(EVENTS.index(name), *values) for name, *values in parts], 1)
    rows = rows[:, rows[2] >= burn_in]
    event, scene, frame, agent, other = rows[:, np.lexsort(rows[[0, 2, 1]])]
    shot, lost = event == EVENTS.index("shot"), event == EVENTS.index("turnover")
    place = positions[scene, frame, np.where(lost, 0, agent)]
    defenders = np.linalg.norm(positions[scene, frame, 1 + sport.team_size :] - place[:, None], axis=-1)
    defenders = np.nan_to_num(defenders, nan=np.inf)
    other = np.where(shot | lost, 1 + sport.team_size + defenders.argmin(-1), other)
    caught = np.maximum.accumulate(
        np.where(held & (np.diff(holder, prepend=NOBODY) != 0), np.arange(frames), 0), 1
    )
    names, kinds = pa.array(sport.agents), pa.array(rules.endings if rules else (), pa.string())
    return pa.table(
        {
            "window": scene // samples,
            "sample": scene % samples,
            "frame": frame,
            "event": pa.array(EVENTS).take(event),
            "agent": names.take(agent),
            "other": names.take(other),
            "x": place[:, 0],
            "y": place[:, 1],
            "distance": pa.array(np.linalg.norm(place - np.float32(sport.target), axis=-1), mask=~shot),
            "defender": pa.array(defenders.min(-1), mask=~shot),
            "touch": pa.array(np.float32((frame - caught[scene, frame]) / hz), mask=~shot),
            "expected_points": pa.array(points[scene], mask=~shot)
            if game
            else pa.nulls(len(scene), pa.float32()),
            "kind": kinds.take(pa.array(ending[scene], mask=~lost))
            if game
            else pa.nulls(len(scene), pa.string()),
        }
    )
