"""Tracking with any number of players, in the source's coordinates: what tables and vendors' files hold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sportsim.data.cutting.plays import JUMP_SHARE
from sportsim.data.play import Id, runs
from sportsim.data.readers.coordinates import CoordinateSystem
from sportsim.data.readers.directions import with_fixed_ends
from sportsim.data.readers.evidence import PACE_SECONDS, SAMPLED_FRAMES, MotionSample
from sportsim.data.readers.lineups import assign_slots
from sportsim.data.recording import NOBODY, Player, Recording
from sportsim.errors import SportsimError
from sportsim.sports import Sport
from sportsim.sports.units import METRES

_UNDERGROUND = -1.0  # m: no error of tracking puts a ball this low
_MOST_PLAYERS = 64  # of a team in one frame, that are sampled


@dataclass(frozen=True, eq=False)
class Tracks:
    """N frames in time order, and R detections of P players, sorted by player and then by frame."""

    hz: float
    time: np.ndarray  # (N,) seconds
    ball: np.ndarray  # (N, 3), NaN where unknown
    frame: np.ndarray  # (R,)
    player: np.ndarray  # (R,)
    points: np.ndarray  # (R, 2)
    roster: dict[Id, Player]  # P of them
    sides: np.ndarray  # (P,) 0 or 1
    labels: dict[str, Any]  # further fields of the Recording

    def head_counts(self) -> np.ndarray:
        """(N, 2) how many players of each team are seen."""
        counts = np.bincount(2 * self.frame + self.sides[self.player], minlength=2 * len(self.time))
        return counts.reshape(-1, 2)

    def velocities(self) -> np.ndarray:
        lag = max(round(PACE_SECONDS * self.hz), 1)
        elapsed = self.time[self.frame[lag:]] - self.time[self.frame[:-lag]]
        same = (self.player[lag:] == self.player[:-lag]) & (elapsed > 0) & (elapsed < 2 * lag / self.hz)
        return (self.points[lag:] - self.points[:-lag])[same] / elapsed[same, None]

    def only(self, kept: np.ndarray) -> Tracks:
        return replace(self, frame=self.frame[kept], player=self.player[kept], points=self.points[kept])


def sample_motion(clips: list[Tracks]) -> MotionSample:
    """Evenly spaced frames of the clips of one file."""
    stride = sum(len(clip.time) for clip in clips) // SAMPLED_FRAMES + 1
    chosen = clips[:: len(clips) // SAMPLED_FRAMES + 1]
    parts = []
    for clip in chosen:
        seen = clip.only(clip.frame % stride == 0)
        group = 2 * (seen.frame // stride) + seen.sides[seen.player]
        order = np.argsort(group, kind="stable")
        rank = np.arange(len(order)) - np.searchsorted(group[order], group[order])
        teams = np.full((2 * len(clip.ball[::stride]), _MOST_PLAYERS, 2), np.nan, np.float32)
        teams[group[order], rank % _MOST_PLAYERS] = seen.points[order]
        parts.append(teams)
    teams = np.concatenate(parts)
    teams = teams[:, : max(np.isfinite(teams[..., 0]).sum(1).max(), 1)]
    ball = np.concatenate([clip.ball[::stride, None, :2] for clip in chosen])
    return MotionSample.of(
        np.concatenate([ball, teams.reshape(len(ball), -1, 2)], axis=1),
        np.concatenate([clip.velocities() for clip in chosen]),
        seconds=sum(len(clip.time) / clip.hz for clip in clips),
        hz=clips[0].hz,
    )


def to_recording(tracks: Tracks, system: CoordinateSystem, read_as: str) -> Recording:
    """The tracks on the sport's field, with each player in a slot of the array."""
    sport = system.sport
    tracks = _on_the_field(replace(tracks, points=system.convert(tracks.points)), sport)
    frames, size = len(tracks.time), sport.team_size
    positions = np.full((frames, 1 + 2 * size, 2), np.nan, np.float32)
    positions[:, 0] = system.convert(tracks.ball[:, :2])
    ids = np.full(positions.shape[:2], -1, object)
    known_as = np.array([*tracks.roster, NOBODY], object)
    for side, first in enumerate([1, 1 + size]):
        team = tracks.only(tracks.sides[tracks.player] == side)
        places, holders = assign_slots(team.frame, team.player, frames, size)
        positions[team.frame, first + places] = team.points
        ids[:, first : first + size] = known_as[holders]
    positions[~np.isfinite(positions).all(-1)] = np.nan
    height = tracks.ball[:, 2] * system.unit_length
    untracked = _untracked_ball(positions[:, 0], height, tracks.hz, sport)
    positions[untracked, 0] = height[untracked] = np.nan
    recording = Recording(
        sport,
        tracks.hz,
        time=tracks.time,
        positions=positions,
        ids=ids,
        ball_height=height if np.isfinite(height).any() else None,
        roster=tracks.roster,
        absences=True,
        read_as=read_as,
        **tracks.labels,
    )
    return with_fixed_ends(recording)


def _untracked_ball(ball: np.ndarray, height: np.ndarray, hz: float, sport: Sport) -> np.ndarray:
    """(N,) where the ball's position is only a placeholder: underground, or frozen until it jumps."""
    untracked = height * METRES[sport.unit] < _UNDERGROUND
    steps = np.abs(np.diff(ball, axis=0)).max(-1)
    jumps = np.pad(steps > JUMP_SHARE * sport.ball_scale / hz, 1)
    for start, stop in runs(steps == 0):
        if stop - start >= hz / 2 and jumps[stop + 1 if stop < len(steps) else start]:
            untracked[start : stop + 1] = True
    return untracked


def _on_the_field(tracks: Tracks, sport: Sport) -> Tracks:
    """Where a team has too many players, leave out those beyond the lines; if that is not enough, everyone."""
    if tracks.head_counts().max() <= sport.team_size:
        return tracks
    side = tracks.sides[tracks.player]
    outside = ((tracks.points < 0) | (tracks.points > sport.size)).any(-1)
    tracks = tracks.only(~(outside & (tracks.head_counts() > sport.team_size)[tracks.frame, side]))
    counts = tracks.head_counts().max(-1)
    crowded = counts > sport.team_size
    if crowded.mean() > 0.5:
        raise SportsimError(
            f"has up to {counts.max()} players of one team on the field, where {sport.name} has {sport.team_size};"
            " leave the positions of substitutes empty"
        )
    return tracks.only(~crowded[tracks.frame])
