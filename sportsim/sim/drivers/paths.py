"""Scripted paths for asking "what if": a pass, or a run through given points."""

from collections.abc import Mapping

import numpy as np

from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.sim.drivers.assignment import Driver, Handover
from sportsim.sim.policy import Policy
from sportsim.sports import Sport

_CATCH_SECONDS = 0.3  # for which the ball stays with the receiver's last course, so that it is at rest there
_LONGEST_LEAD = 1.0  # seconds


def pass_path(given: np.ndarray, receivers: np.ndarray, sport: Sport, hz: float, steps: int) -> np.ndarray:
    """(W, steps, 1, 2) a straight pass to where each receiver is heading; NaN once it has been caught.

    It is planned from the (W, T, K, 2) given frames alone, so it gives away nothing of the future.
    """
    tracks = given[np.arange(len(given)), -2:, receivers]
    ball, receiver, step = given[:, -1, 0], tracks[:, -1], np.nan_to_num(tracks[:, -1] - tracks[:, 0])
    if np.isnan(ball).any() or np.isnan(receiver).any():
        raise SportsimError("a pass needs the ball and the receiver to be present at the end of the burn-in")
    pace = sport.ball.pass_speed * sport.reach / hz
    flight = np.ceil(np.linalg.norm(receiver - ball, axis=-1) / pace).clip(min=1)
    frames, flight = np.arange(1, steps + 1)[:, None], flight[:, None, None]
    lead = np.minimum(flight, _LONGEST_LEAD * hz) + np.maximum(frames - flight, 0)
    target = receiver[:, None] + step[:, None] * lead
    path = ball[:, None] + (target - ball[:, None]) * np.minimum(frames / flight, 1)
    return np.where(frames <= flight + np.ceil(_CATCH_SECONDS * hz), path, np.nan)[:, :, None].astype(
        np.float32
    )


def with_pass(
    drivers: Mapping[str, Driver], receiver: str, windows: Windows, numbers: np.ndarray | None, burn_in: int
) -> dict[str, Driver]:
    """The drivers, with the ball thrown to `receiver` in each of the numbered windows and then left to its own."""
    sport, steps = windows.store.sport, windows.length - burn_in
    if receiver not in sport.agents[1:]:
        raise SportsimError(f"a pass goes to one player, such as offense_3, not to {receiver!r}")
    policy = next((drivers[name] for name in ("ball_0", "ball", "all") if name in drivers), None)
    if not isinstance(policy, Policy):
        raise SportsimError(
            "after a redirected pass the replay no longer holds, so a policy must drive the ball"
        )
    given = windows.read(numbers, given=burn_in)[:, :burn_in]
    path = pass_path(given, np.full(len(given), sport.agents.index(receiver)), sport, windows.hz, steps)
    return {**drivers, "ball_0": Handover(path, policy)}


def path_through(start: np.ndarray, points: np.ndarray, steps: int) -> np.ndarray:
    """(steps, 2) from `start` (2,) through the (N, 2) points at one speed, reaching the last at the end."""
    corners = np.vstack([start, points])
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=-1)))
    reached = along[-1] * np.arange(1, steps + 1) / steps
    return np.stack([np.interp(reached, along, corners[:, axis]) for axis in range(2)], -1).astype(np.float32)
