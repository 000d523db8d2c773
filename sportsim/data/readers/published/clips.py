"""Researchers' sets of ready-cut plays: STATS basketball and soccer, LED and GroupNet."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sportsim.data.cutting.control import (
    control_evidence,
    first_team_attacks_zero,
    team_in_control,
    whole_play,
)
from sportsim.data.cutting.plays import SHORTEST_PLAY, cut_possessions
from sportsim.data.play import Play
from sportsim.data.readers.checks import check_plays
from sportsim.data.readers.contents import FileContents
from sportsim.data.readers.coordinates import CoordinateSystem
from sportsim.data.readers.evidence import PACE_SECONDS, MotionSample
from sportsim.data.readers.identification import identify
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
_LONGEST_PUBLISHED = 8.0  # seconds of a basketball clip
_COURT, _PITCH = CoordinateSystem(BASKETBALL, "ft", "corner"), CoordinateSystem(SOCCER, "m", "centre")


def array_format(array: np.ndarray) -> str:
    if array.ndim == 3 and array.shape[2] == 22:
        return "stats"
    if array.shape[2:] == (11, 2) and array.shape[1] in SCENE_FRAMES:
        return SCENE_FRAMES[array.shape[1]]
    advice = "see `Replays.from_arrays`"
    if array.shape[2:] == (11, 2):
        advice = "for LED's layout at another length, pass --format led and --hz"
    raise SportsimError(
        f"holds an array of shape {array.shape}, not STATS (N, T, 22), LED (N, 30, 11, 2) or GroupNet"
        f" (N, 15, 11, 2); {advice}"
    )


def read_stats(array: np.ndarray, options: ImportOptions) -> FileContents:
    """(N, T, 22): the ball, the offense, then the defense."""
    _check_shape(array, (22,))
    recordings = _recordings(list(array.reshape(len(array), -1, 11, 2)), _COURT, STATS_HZ, "stats", options)

    def whole(clip: Recording) -> Play:
        # These are half-court plays, so everyone finishes in the half under attack.
        return clip.play(0, len(clip.time), 0, np.nanmean(clip.positions[-1, :, 0]) <= BASKETBALL.length / 2)

    return _plays(recordings, whole, options, _LONGEST_PUBLISHED)


def read_scenes(array: np.ndarray, format: str, options: ImportOptions) -> FileContents:
    """(N, T, 11, 2): two teams, either of which may have the ball, and then the ball."""
    _check_shape(array, (11, 2))
    if not (options.units or options.field) and not (array > _LED_COURT[0] * 1.2).any():
        options = replace(options, field=_LED_COURT)
    recordings = _recordings(list(np.roll(array, 1, axis=2)), _COURT, SCENE_HZ[format], format, options)
    return _plays(recordings, lambda clip: clip.play(*whole_play(clip)), options, _LONGEST_PUBLISHED)


def read_stats_soccer(sequences: dict[str, np.ndarray], options: ImportOptions) -> FileContents:
    """Each (T, 46): the defense, the offense, each with its keeper first, and then the ball."""
    if not sequences:
        raise SportsimError("holds no sequences")
    for name, array in sequences.items():
        if array.shape[1:] != (46,):
            raise SportsimError(f"its {name[:40]!r} has shape {array.shape}, not STATS soccer's (T, 46)")
    order = [22, *range(11, 22), *range(11)]
    names = sorted(sequences, key=lambda name: (len(name), name))
    clips = [sequences[name].reshape(-1, 23, 2)[:, order] for name in names]
    recordings = _recordings(clips, _PITCH, STATS_SOCCER_HZ, "stats-soccer", options)
    return _plays(
        recordings, lambda r: r.play(0, len(r.time), 0, first_team_attacks_zero(r, slice(None))), options
    )


def _check_shape(array: np.ndarray, frame: tuple[int, ...]) -> None:
    if array.shape[2:] != frame:
        raise SportsimError(
            f"holds an array of shape {array.shape}, not (N, T, {', '.join(map(str, frame))})"
        )
    check_limit(len(array), MAX_PLAYS, "plays")


def _plays(
    clips: list[Recording],
    whole: Callable[[Recording], Play],
    options: ImportOptions,
    longest: float = np.inf,
) -> FileContents:
    """Each clip as one play, unless it is over `longest` seconds and both teams have the ball in it."""
    contents = FileContents(read_as=(clips[0].read_as,))
    for clip in clips:
        if len(clip.time) / clip.hz > longest and _changes_hands(clip):
            contents.extend(cut_possessions(clip))
        else:
            contents.keep(whole(clip))
    contents.plays = [replace(play, player_ids=None) for play in contents.plays]
    check_plays(contents.plays, options.time_direction)
    return contents


def _changes_hands(clip: Recording) -> bool:
    frames = np.bincount(team_in_control(control_evidence(clip), clip.hz), minlength=2)
    return frames.min() >= SHORTEST_PLAY * clip.hz


def _recordings(
    clips: list[np.ndarray], usual: CoordinateSystem, hz: float, source: str, options: ImportOptions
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
    velocities = np.concatenate([(clip[lag:, 1:] - clip[:-lag, 1:]) * hz / lag for clip in sample])
    frames = np.concatenate(sample)
    system = identify(MotionSample.of(frames, velocities, sum(map(len, clips)) / hz, hz), options, usual)
    _check_ball(system.convert(frames), usual.sport, source)
    labels: dict[str, Any] = {"game_id": options.game, "read_as": f"{source}: {system}, at {hz:.4g} Hz"}

    def recording(clip: np.ndarray) -> Recording:
        positions = system.convert(clip[:: -1 if options.time_direction == "falling" else 1])
        positions[np.isnan(positions).any(-1)] = np.nan
        ids, frames = np.broadcast_to(0, clip.shape[:2]), np.arange(len(clip))
        return Recording(usual.sport, hz, source, frames / hz, positions, ids, 0 * frames, **labels)

    return [recording(clip) for clip in clips]


def _check_ball(frames: np.ndarray, sport: Sport, source: str) -> None:
    """The ball is within someone's reach more often than any player is, so it shows agents in another order."""
    frames = frames[:: len(frames) // 5000 + 1]
    near = np.linalg.norm(frames[:, :, None] - frames[:, None], axis=-1) < sport.reach
    share = (near.sum(-1) > 1).mean(0)
    if len(frames) >= 100 and share[0] < share.max() / 2:
        raise SportsimError(
            f"does not have the ball where the {source} layout has it; see `Replays.from_arrays`"
        )
