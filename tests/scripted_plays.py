"""Scripted plays that look like basketball, for tests. They use no real tracking."""

import numpy as np

from sportsim.sports import BASKETBALL

HZ = 25
HOOP = np.array(BASKETBALL.target)
# Where attackers stand, in feet: the top, then wings, corners, elbows and blocks.
SPOTS = np.array([(31, 25), (24, 8), (24, 42), (6, 4), (6, 46), (19, 18), (19, 32), (7, 16), (7, 34)], float)
PASS_SPEED = 30.0  # ft/s
TOP_SPEED = 18.0
TOP_ACCELERATION = 20.0  # ft/s²


def basketball_plays(count: int, seed: int) -> list[np.ndarray]:
    """Half-court possessions of 12 to 16 s that end with a shot: each is float32 (T, 11, 2), at 25 Hz."""
    return [_play(rng) for rng in np.random.default_rng(seed).spawn(count)]


def _play(rng: np.random.Generator) -> np.ndarray:
    warm_up = HZ  # dropped, so that a play opens with everyone in motion
    players = _players(rng, warm_up + int(rng.integers(12 * HZ, 16 * HZ + 1)))[warm_up:]
    ball = _ball(rng, players[:, :5])
    return np.concatenate([ball[:, None], players], axis=1).astype(np.float32)


def _players(rng: np.random.Generator, frames: int) -> np.ndarray:
    """(frames, 10, 2): attackers cut to free spots, each marked goal-side by a defender who reacts late."""
    spots = np.concatenate([[0], 1 + rng.permutation(len(SPOTS) - 1)[:4]])
    pace = rng.uniform(7, 12, 5)
    next_cut = rng.integers(HZ, 5 * HZ, 5)
    sag = rng.uniform(0.15, 0.3, (5, 1))  # how far towards the hoop each defender stands
    attackers = SPOTS[spots] + rng.uniform((6, -2), (16, 2), (5, 2))
    position = np.concatenate([attackers, attackers + sag * (HOOP - attackers)])
    velocity, push, sway = np.zeros((3, 10, 2))
    noticed = attackers.copy()

    track = np.empty((frames, 10, 2))
    for frame in range(frames):
        for player in np.flatnonzero(next_cut == frame):
            free = np.setdiff1d(np.arange(len(SPOTS)), spots)
            nearness = np.linalg.norm(SPOTS[free] - SPOTS[spots[player]], axis=1) ** -2.0
            spots[player] = rng.choice(free, p=nearness / nearness.sum())
            pace[player] = rng.uniform(6, 15)
            next_cut[player] += rng.integers(2 * HZ, 5 * HZ)
        noticed += (position[:5] + 0.7 * velocity[:5] - noticed) * 4 / HZ
        to_spot = _limit(1.1 * (SPOTS[spots] - position[:5]), pace[:, None])
        to_mark = 1.6 * (noticed + sag * (HOOP - noticed) - position[5:])
        apart = position[:, None] - position
        distance = np.linalg.norm(apart, axis=-1, keepdims=True)
        avoid = (2.5 * apart / (distance + 1e-6) * np.maximum(4 - distance, 0)).sum(axis=1)
        sway += -sway * 2 / HZ + rng.normal(0, 0.45, (10, 2))
        wish = _limit(np.concatenate([to_spot, to_mark]) + avoid + sway, TOP_SPEED)
        push += (_limit(3.2 * (wish - velocity), TOP_ACCELERATION) - push) * 12 / HZ
        velocity = _limit(velocity + push / HZ, TOP_SPEED)
        track[frame] = position = position + velocity / HZ
    return track


def _ball(rng: np.random.Generator, attackers: np.ndarray) -> np.ndarray:
    """(T, 2): carried and passed among `attackers` (T, 5, 2), then shot so as to reach the rim at the end."""
    frames = len(attackers)
    # The ball is held a foot from the body, and swings slowly from one hand to the other.
    swing = rng.uniform(0, 2 * np.pi, 5) + 1.5 * np.sin(np.arange(frames)[:, None] * 2 / HZ + np.arange(5))
    hands = attackers + np.stack([np.cos(swing), np.sin(swing)], axis=-1)
    shot = frames - 1 - int(rng.uniform(1.1, 1.4) * HZ)
    holder, ball = 0, hands[:, 0].copy()
    throw = int(rng.integers(HZ, 3 * HZ))
    while throw < shot - 2 * HZ:
        gaps = np.linalg.norm(hands[throw] - ball[throw], axis=1)
        appeal = np.exp(-np.abs(gaps - 18) / 5) * (np.arange(5) != holder)
        holder = int(rng.choice(5, p=appeal / appeal.sum()))
        # The pass leads its receiver: it is caught at the first frame at which the ball can be there.
        needed = np.linalg.norm(hands[throw + 1 :, holder] - ball[throw], axis=1) * HZ / PASS_SPEED
        catch = throw + 1 + int(np.argmax(needed <= np.arange(1, len(needed) + 1)))
        ball[throw : catch + 1] = np.linspace(ball[throw], hands[catch, holder], catch - throw + 1)
        ball[catch:] = hands[catch:, holder]
        throw = catch + int(rng.integers(HZ, 3 * HZ))
    ball[shot:] = np.linspace(ball[shot], HOOP, frames - shot)
    return ball


def _limit(vectors: np.ndarray, most: float | np.ndarray) -> np.ndarray:
    """Shorten those of `vectors` (N, 2) that are longer than `most`."""
    return vectors * most / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), most)
