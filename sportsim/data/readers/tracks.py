"""Tracking with any number of players, in the source's coordinates: what tables and vendors' files hold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sportsim.data.play import Id
from sportsim.data.readers.coordinates import (
    PACE_SECONDS,
    CoordinateSystem,
    MotionSample,
    find_coordinate_system,
)
from sportsim.data.readers.lineups import assign_slots
from sportsim.data.readers.options import ImportOptions
from sportsim.data.recording import NOBODY, Player, Recording
from sportsim.errors import SportsimError
from sportsim.sports import BASKETBALL, SOCCER, Sport, get_sport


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


def to_recordings(clips: list[Tracks], options: ImportOptions, check_pace: bool = True) -> list[Recording]:
    """Recognise the sport, units and origin that the clips of one file share, and convert them."""
    counts = np.concatenate([clip.head_counts().max(-1) for clip in clips])
    if not counts.any():
        raise SportsimError("has no positions of players")
    most = np.quantile(counts[counts > 0], 0.75, method="nearest")
    sport = get_sport(options.sport or (BASKETBALL if most <= BASKETBALL.team_size else SOCCER))
    motion = MotionSample(
        _sample(np.concatenate([clip.points for clip in clips])),
        _sample(np.concatenate([clip.velocities() for clip in clips])) if check_pace else np.zeros((0, 2)),
        seconds=sum(len(clip.time) / clip.hz for clip in clips),
        hz=clips[0].hz,
    )
    system = find_coordinate_system(motion, sport, options)
    return [_to_recording(clip, sport, system) for clip in clips]


def _sample(rows: np.ndarray) -> np.ndarray:
    return rows[:: len(rows) // 200_000 + 1]


def _to_recording(tracks: Tracks, sport: Sport, system: CoordinateSystem) -> Recording:
    tracks = _on_the_field(replace(tracks, points=system(tracks.points)), sport)
    frames, size = len(tracks.time), sport.team_size
    positions = np.full((frames, 1 + 2 * size, 2), np.nan, np.float32)
    positions[:, 0] = system(tracks.ball[:, :2])
    ids = np.full(positions.shape[:2], -1, object)
    known_as = np.array([*tracks.roster, NOBODY], object)
    for side, first in enumerate([1, 1 + size]):
        team = tracks.only(tracks.sides[tracks.player] == side)
        places, holders = assign_slots(team.frame, team.player, frames, size)
        positions[team.frame, first + places] = team.points
        ids[:, first : first + size] = known_as[holders]
    positions[~np.isfinite(positions).all(-1)] = np.nan
    height = tracks.ball[:, 2] * system.height_scale
    return Recording(
        sport,
        tracks.hz,
        time=tracks.time,
        positions=positions,
        ids=ids,
        ball_height=height if np.isfinite(height).any() else None,
        roster=tracks.roster,
        absences=True,
        **tracks.labels,
    )


def _on_the_field(tracks: Tracks, sport: Sport) -> Tracks:
    """Where a team has too many players, leave out those beyond the lines; if that is not enough, everyone."""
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
