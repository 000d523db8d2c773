"""kloppy's `TrackingDataset`, in whichever of its coordinate systems."""

from array import array
from typing import Any

import numpy as np

from sportsim.data.play import Id
from sportsim.data.readers.coordinates import CoordinateSystem
from sportsim.data.readers.evidence import extent_of, fits_field
from sportsim.data.readers.limits import MAX_FRAMES, check_limit
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.timing import timeline
from sportsim.data.readers.tracks import Tracks, to_recording
from sportsim.data.recording import Player, Recording, Team
from sportsim.errors import SportsimError
from sportsim.sports import SOCCER

HALF, EXTRA_HALF = 45 * 60, 15 * 60  # seconds
_NOWHERE = (np.nan,) * 3


def is_dataset(value: object) -> bool:
    return type(value).__module__.startswith("kloppy.")


def read_dataset(dataset: Any, options: ImportOptions) -> Recording | None:
    """The dataset's frames, or None if it has none."""
    if type(dataset).__name__ != "TrackingDataset":
        raise SportsimError(f"is kloppy's {type(dataset).__name__}, not a TrackingDataset")
    metadata = dataset.metadata
    check_limit(len(dataset.frames), MAX_FRAMES, "frames")
    by_time = {(f.period.id, f.timestamp.total_seconds()): f for f in dataset.frames if f.period is not None}
    if not by_time:
        return None
    instants = sorted(by_time)
    frames = [by_time[instant] for instant in instants]
    period, elapsed = np.array(instants).T
    # The rate is measured, since a dataset loaded with `sample_rate` still states its source's.
    time, hz = timeline(period, None, 1000 * elapsed, None)
    hz = float(metadata.frame_rate) if abs(hz / (metadata.frame_rate or np.inf) - 1) < 0.01 else hz

    sides = {team.team_id: side for side, team in enumerate(metadata.teams)}
    players, frame, player, points = _detections(frames, sides)
    ball = np.array([_xyz(f.ball_coordinates) for f in frames], float)
    ball[:, :2], points = _on_pitch(ball[:, :2], metadata), _on_pitch(points, metadata)
    ball[:, 2] *= 2.44 / (
        metadata.pitch_dimensions.goal_height or 2.44
    )  # kloppy scales heights by the crossbar's
    extra_time = period[frame] > 2
    if str(metadata.provider) == "pff" and extra_time.any() and np.median(points[extra_time, 0]) < 0:
        # To turn extra time round, kloppy negates coordinates even when their origin is a corner.
        shift = 1 - 2 * _on_pitch(np.zeros((1, 2)), metadata)
        points[extra_time] += shift
        ball[period > 2, :2] += shift
    states = [f.ball_state and f.ball_state.value for f in frames]
    owners = np.array(
        [-1 if f.ball_owning_team is None else sides[f.ball_owning_team.team_id] for f in frames]
    )
    game = options.game if metadata.game_id is None else str(metadata.game_id)
    labels = {
        "source": str(metadata.provider or "kloppy"),
        "period": period.astype(int),
        "clock": np.where(period <= 2, HALF, EXTRA_HALF) - elapsed,
        "alive": np.array([state != "dead" for state in states]) if any(states) else None,
        "possession": owners if (owners >= 0).any() else None,
        "game_id": game,
        "date": str(metadata.date)[:10] if metadata.date else None,
        "teams": tuple(Team(str(team.team_id), str(team.name)) for team in metadata.teams),
    }
    roster: dict[Id, Player] = {str(p.player_id): _describe(p) for p in players}
    side = np.array([sides[p.team.team_id] for p in players], int)
    tracks = Tracks(hz, time, ball, frame, player, points, roster, side, labels)
    system = CoordinateSystem(SOCCER, "fraction", "corner", flip_y=options.flip_y)
    if not len(points) or not fits_field(system.convert(extent_of(points)), SOCCER):
        raise SportsimError("has players who are not spread over the pitch that its metadata describes")
    return to_recording(tracks, system, f"{labels['source']}: soccer in kloppy's coordinates, at {hz:.4g} Hz")


def _xyz(point: Any) -> tuple[float | None, ...]:
    return _NOWHERE if point is None else (point.x, point.y, getattr(point, "z", None))


def _detections(frames: list, sides: dict) -> tuple[list, np.ndarray, np.ndarray, np.ndarray]:
    """The players seen, and the frame, player and (x, y) of each detection, sorted by player."""
    found: dict[str, tuple[Any, array]] = {}
    for number, frame in enumerate(frames):
        for player, data in frame.players_data.items():
            point = data.coordinates
            if point is not None and point.x is not None and point.y is not None:
                if player.player_id not in found:
                    found[player.player_id] = player, array("d")
                found[player.player_id][1].extend((number, point.x, point.y))
    listed = [(p, track) for p, track in found.values() if p.team is not None and p.team.team_id in sides]
    rows = np.concatenate([np.zeros(0), *(track for _, track in listed)]).reshape(-1, 3)
    player = np.repeat(np.arange(len(listed)), np.array([len(track) // 3 for _, track in listed], int))
    known = np.isfinite(rows).all(-1)
    return [p for p, _ in listed], rows[known, 0].astype(int), player[known], rows[known, 1:]


def _on_pitch(points: np.ndarray, metadata: Any) -> np.ndarray:
    """As fractions of the pitch, with y running down it as it is drawn."""
    x, y = metadata.pitch_dimensions.x_dim, metadata.pitch_dimensions.y_dim
    if None in (x.min, x.max, y.min, y.max):
        raise SportsimError("does not say how large its pitch is; load it with kloppy's default coordinates")
    shares = (points - [x.min, y.min]) / [x.max - x.min, y.max - y.min]
    if metadata.pitch_dimensions.standardized:
        shares = _unwarped(shares, metadata.pitch_dimensions)
    if metadata.coordinate_system.vertical_orientation.value == "bottom-to-top":
        shares[:, 1] = 1 - shares[:, 1]
    return shares


def _unwarped(shares: np.ndarray, pitch: Any) -> np.ndarray:
    """Opta and others stretch each zone of the pitch by its own amount.

    kloppy undoes that a point at a time, which is slow, so it converts a fine grid and the rest is interpolated.
    """
    from kloppy.domain import Point

    grid, size = np.linspace(-0.25, 1.25, 3001), (pitch.pitch_length or 105, pitch.pitch_width or 68)
    points = (Point(pitch.x_dim.from_base(share), pitch.y_dim.from_base(share)) for share in grid)
    true = np.array([_xyz(pitch.to_metric_base(point, *size))[:2] for point in points]) / size
    return np.stack([np.interp(shares[:, axis], grid, true[:, axis]) for axis in (0, 1)], -1)


def _describe(player: Any) -> Player:
    name = player.name or " ".join(filter(None, [player.first_name, player.last_name]))
    jersey = "" if player.jersey_no is None else str(player.jersey_no)
    return Player(str(name), jersey, keeper=getattr(player.starting_position, "name", "") == "Goalkeeper")
