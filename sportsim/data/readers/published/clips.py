"""Researchers' sets of ready-cut plays: STATS basketball and soccer, LED and GroupNet."""

from dataclasses import replace

import numpy as np

from sportsim.data.cutting.control import first_team_attacks_zero, whole_play
from sportsim.data.play import Play
from sportsim.data.readers.coordinates import PACE_SECONDS, MotionSample, find_coordinate_system
from sportsim.data.readers.limits import MAX_FRAMES, MAX_PLAYS, check_limit
from sportsim.data.readers.options import ImportOptions
from sportsim.data.recording import Recording
from sportsim.errors import SportsimError
from sportsim.sports import BASKETBALL, SOCCER, Sport

STATS_HZ, STATS_SOCCER_HZ = 6.25, 10.0
SCENE_HZ = {"led": 5.0, "groupnet": 2.5}
SCENE_FRAMES = {30: "led", 15: "groupnet"}
_LED_COURT = (28.0, 50 * 28 / 94)  # LED's code divides feet by 94/28, and users save the result
_SAMPLED_CLIPS = 500


def array_format(array: np.ndarray) -> str:
    if array.ndim == 3 and array.shape[2] == 22:
        return "stats"
    if array.shape[2:] == (11, 2) and array.shape[1] in SCENE_FRAMES:
        return SCENE_FRAMES[array.shape[1]]
    raise SportsimError(
        f"holds an array of shape {array.shape}, not STATS (N, T, 22), LED (N, 30, 11, 2) or GroupNet"
        " (N, 15, 11, 2); for LED's layout at another length, pass --format led and --hz"
    )


def read_stats(array: np.ndarray, options: ImportOptions) -> list[Play]:
    """(N, T, 22): the ball, the offense, then the defense."""
    _check_shape(array, (22,))
    recordings = _recordings(
        list(array.reshape(len(array), -1, 11, 2)), BASKETBALL, STATS_HZ, "stats", options
    )
    # These are half-court plays, so everyone finishes in the half under attack.
    ends = [np.nanmean(r.positions[-1, :, 0]) <= BASKETBALL.length / 2 for r in recordings]
    return [_nameless(r.play(0, len(r.time), 0, end)) for r, end in zip(recordings, ends, strict=True)]


def read_scenes(array: np.ndarray, format: str, options: ImportOptions) -> list[Play]:
    """(N, T, 11, 2): two teams, either of which may have the ball, and then the ball."""
    _check_shape(array, (11, 2))
    if not (options.units or options.field) and not (array > _LED_COURT[0] * 1.2).any():
        options = replace(options, field=_LED_COURT)
    recordings = _recordings(list(np.roll(array, 1, axis=2)), BASKETBALL, SCENE_HZ[format], format, options)
    return [_nameless(recording.play(*whole_play(recording))) for recording in recordings]


def read_stats_soccer(sequences: dict[str, np.ndarray], options: ImportOptions) -> list[Play]:
    """Each (T, 46): the defense, the offense, each with its keeper first, and then the ball."""
    if not sequences:
        raise SportsimError("holds no sequences")
    for name, array in sequences.items():
        if array.shape[1:] != (46,):
            raise SportsimError(f"its {name[:40]!r} has shape {array.shape}, not STATS soccer's (T, 46)")
    order = [22, *range(11, 22), *range(11)]
    names = sorted(sequences, key=lambda name: (len(name), name))
    clips = [sequences[name].reshape(-1, 23, 2)[:, order] for name in names]
    options = replace(options, origin=options.origin or "centre")
    recordings = _recordings(clips, SOCCER, STATS_SOCCER_HZ, "stats-soccer", options)
    return [_nameless(r.play(0, len(r.time), 0, first_team_attacks_zero(r, slice(None)))) for r in recordings]


def _check_shape(array: np.ndarray, frame: tuple[int, ...]) -> None:
    if array.shape[2:] != frame:
        raise SportsimError(
            f"holds an array of shape {array.shape}, not (N, T, {', '.join(map(str, frame))})"
        )
    check_limit(len(array), MAX_PLAYS, "plays")


def _nameless(play: Play) -> Play:
    return replace(play, player_ids=None)


def _recordings(
    clips: list[np.ndarray], sport: Sport, hz: float, source: str, options: ImportOptions
) -> list[Recording]:
    """From (T, K, 2) clips with the ball first, in the source's coordinates."""
    hz = options.hz or hz
    check_limit(max(map(len, clips)), MAX_FRAMES, "frames")
    for number, clip in enumerate(clips):
        seen = np.isfinite(clip).all(-1)
        if np.isinf(clip).any() or not (
            seen[:, 0].all() and seen[:, 1:].reshape(len(clip), 2, -1).any(-1).all()
        ):
            raise SportsimError(
                f"its play {number} has a value that is infinite, or lacks the ball or a team"
            )
    sample = [clip.astype(float) for clip in clips[:: len(clips) // _SAMPLED_CLIPS + 1]]
    lag = max(round(PACE_SECONDS * hz), 1)
    points = _finite([clip[:, 1:] for clip in sample])
    velocities = _finite([(clip[lag:, 1:] - clip[:-lag, 1:]) * hz / lag for clip in sample])
    place = find_coordinate_system(
        MotionSample(points, velocities, sum(map(len, clips)) / hz, hz), sport, options
    )
    _check_ball(np.concatenate([place(clip) for clip in sample]), sport, source)

    def recording(clip: np.ndarray) -> Recording:
        positions, frames = place(clip), np.arange(len(clip))
        positions[np.isnan(positions).any(-1)] = np.nan
        ids = np.broadcast_to(0, clip.shape[:2])
        return Recording(sport, hz, source, frames / hz, positions, ids, 0 * frames, game_id=options.game)

    return [recording(clip) for clip in clips]


def _finite(parts: list[np.ndarray]) -> np.ndarray:
    rows = np.concatenate([part.reshape(-1, 2) for part in parts])
    return rows[np.isfinite(rows).all(-1)]


def _check_ball(frames: np.ndarray, sport: Sport, source: str) -> None:
    """The ball is within someone's reach more often than any player is, so it shows agents in another order."""
    frames = frames[:: len(frames) // 5000 + 1]
    near = np.linalg.norm(frames[:, :, None] - frames[:, None], axis=-1) < sport.reach
    share = (near.sum(-1) > 1).mean(0)
    if len(frames) >= 100 and share[0] < share.max() / 2:
        raise SportsimError(
            f"does not have the ball where the {source} layout has it; see `Replays.from_arrays`"
        )
