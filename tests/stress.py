"""Situations that imitation never shows a policy, and RL does."""

import numpy as np

import sportsim
from sportsim.evaluation.statistics import beyond_lines

GIVEN, HZ = 10, 6.25
HOOP = np.array([5.25, 25])


def openings(replays, count, steps, usable=lambda given: np.ones(len(given), bool)):
    """Burn-ins from those replays, as plays that are padded to last `steps` more, and their last frames."""
    given = replays.windows(GIVEN, 25).read()
    given = given[usable(given)]
    given = given[np.linspace(0, len(given) - 1, min(count, len(given))).astype(int)]
    padded = np.pad(given, [(0, 0), (0, steps), (0, 0), (0, 0)], "edge")
    return sportsim.Replays.from_arrays(padded, hz=HZ), given[:, -1]


def sane_share(policy, replays, intruder=None, actions="random", count=100):
    """The share of its players' frames, over 24 s, that are within 3 ft of the court and under 25 ft/s."""
    steps, rng = 150, np.random.default_rng(0)
    plays, last = openings(replays, count, steps)
    drivers, own = {"all": policy}, list(range(1, 11))
    if intruder:
        moved = replays.sport.select(intruder)
        shape = (len(last), steps if actions == "random" else 1, len(moved), 2)
        moves = rng.uniform(-1, 1, shape) * replays.sport.action_scale[moved, None] / HZ
        drivers[intruder] = last[:, None, moved] + np.broadcast_to(
            moves, (len(last), steps, *shape[2:])
        ).cumsum(1)
        own = [i for i in own if i not in moved]
    tracks = sportsim.rollout(plays, drivers, steps=steps).positions[:, 0, GIVEN - 1 :][:, :, own]
    speed = np.linalg.norm(np.diff(tracks, axis=1), axis=-1) * HZ
    return np.mean((beyond_lines(tracks[:, 1:], replays.sport) < 3) & (speed < 25))


def _handler(frames):
    distance = np.linalg.norm(frames[:, 1:6] - frames[:, :1], axis=-1)
    return 1 + distance.argmin(1), distance.min(1)


def followed_share(policy, replays, count=200):
    """The ball handler walks 15 ft along the arc at 4 ft/s. How often does a defender end within 8 ft of him?"""

    def at_the_arc(given):
        radius = np.linalg.norm(given[:, -1, 0] - HOOP, axis=-1)
        return (_handler(given[:, -1])[1] < 3) & (radius > 22) & (radius < 28)

    steps = round(15 / 4 * HZ)
    plays, last = openings(replays, count, steps, at_the_arc)
    scenes, handler = np.arange(len(last)), _handler(last)[0]
    start = (last[scenes, handler] - HOOP) @ [1, 1j]
    turn = -np.sign(start.imag) * 15 / np.abs(start)  # towards the middle, so that he stays on the court
    arc = start[:, None] * np.exp(1j * turn[:, None] * np.arange(1, steps + 1) / steps)
    path = np.stack([arc.real, arc.imag], -1) + HOOP
    ball = path + (last[:, 0] - last[scenes, handler])[:, None]
    variants = [{"all": policy, f"offense_{i}": path, "ball": ball} for i in range(5)]
    end = sportsim.rollout(plays, variants, steps=steps, choice=handler[:, None] - 1).positions[:, 0, -1]
    return np.mean(np.linalg.norm(end[:, 6:] - path[:, -1:], axis=-1).min(1) < 8)


def goal_gaps(policy, replays, count=100):
    """How far an attacker ends, after 4 s, from a goal 15 ft away: when given it, and when not."""
    plays, last = openings(replays, count, 25)
    inwards = np.array([25, 25]) - last[:, 1]
    goals = last[:, 1] + 15 * inwards / np.linalg.norm(inwards, axis=-1, keepdims=True)
    runs = (sportsim.rollout(plays, policy, steps=25, goals=given) for given in ({"offense_0": goals}, None))
    return [np.linalg.norm(run.positions[:, 0, -1, 1] - goals, axis=-1) for run in runs]
