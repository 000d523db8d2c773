"""Recognising a moment of play from positions alone, in any copy of it.

A copy may have another rate, first frame or order of players, and may be mirrored or rounded. So positions are
folded into one quarter of the field, and moments are chosen by the play itself: whenever the sum of the folded
coordinates crosses one of a fixed set of levels. A moment's signature is a hash of that level and of the grid cells
that the players are then in. The first and last frames of a play get signatures too, on a much finer grid, so that
an overlap of a single frame is found.

Policies store signatures, so nothing that decides their values may change.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from math import lgamma, log
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sportsim.data.play import Play
from sportsim.sports import Sport

_FORMATION_BITS = 68  # the grid tells about this many bits of a formation, however many players it has
_FINER = 50  # how many times finer the grid of first and last frames is
_LEVEL_STEP = 1.0137  # of the sport's reach; not round, so that rounded positions do not land on the levels
_MOST_CROSSINGS = 32  # between two frames; more means a jump in tracking
_OPENING_SECONDS = 0.2  # in which a play still looks like the end of the one before, or like a set formation
_ENOUGH_LANDMARKS = 5  # both ends, and a crossing in each of three seconds
_FRAMES_A_BLOCK = 4096  # so that the work stays in the processor's cache


class Tracks(NamedTuple):
    """Where the frames of P plays lie in one array."""

    sport: Sport
    positions: np.ndarray  # (N, K, 2)
    starts: np.ndarray  # (P,)
    lengths: np.ndarray  # (P,)
    hz: np.ndarray  # (P,)

    @classmethod
    def indexed(
        cls, sport: Sport, positions: np.ndarray, index: pa.Table, rows: np.ndarray | slice = slice(None)
    ) -> Tracks:
        """Those rows of a store's index."""
        return cls(sport, positions, *(index[name].to_numpy()[rows] for name in ("start", "length", "hz")))

    @classmethod
    def of(cls, plays: Sequence[Play]) -> Tracks:
        lengths, hz = np.array([len(play) for play in plays]), np.array([play.hz for play in plays])
        positions = np.concatenate([play.positions for play in plays], dtype=np.float32)
        return cls(plays[0].sport, positions, np.cumsum(lengths) - lengths, lengths, hz)


class Moments(NamedTuple):
    """M moments of some plays."""

    signatures: np.ndarray  # (M,) uint64
    plays: np.ndarray  # (M,)
    seconds: np.ndarray  # (M,) since the play's first frame

    def take(self, which: np.ndarray) -> Moments:
        return Moments(*(column[which] for column in self))

    @classmethod
    def join(cls, parts: list[Moments]) -> Moments:
        nothing = cls(np.zeros(0, np.uint64), np.zeros(0, np.int64), np.zeros(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def landmarks(tracks: Tracks) -> Moments:
    """The moments to remember plays by, sorted by signature: both ends, and one in each second with a crossing."""
    parts = []
    for block in _blocks(tracks):
        crossings, cells = _crossings(block, tracks.sport)
        plays, seconds = crossings.plays, crossings.seconds
        # Of each second's crossings, keep the one farthest from any cell's edge, as noise is least likely to change it.
        off_centre = np.fmax.reduce(np.abs(cells - np.floor(cells) - 0.5), 1, initial=0)
        second = np.cumsum((np.diff(plays, prepend=-1) != 0) | (np.diff(seconds // 1, prepend=-1) != 0))
        best = np.argsort(second + off_centre, kind="stable")[np.diff(second, prepend=0) > 0]
        parts.append(crossings.take(best))
        first = block.seconds == 0
        ends = np.flatnonzero(first | np.roll(first, -1))
        # Padding, in which all the players are at one point, is no moment of play.
        points = block.folded[ends].reshape(len(ends), -1, 2)
        spread = (np.fmax.reduce(points, 1) > np.fmin.reduce(points, 1)).any(1)
        parts.append(_frames(block, ends[spread], tracks.sport))
    moments = Moments.join(parts)
    return moments.take(np.argsort(moments.signatures, kind="stable"))


def find_moments(signatures: np.ndarray, tracks: Tracks, bits: int = 64) -> Moments:
    """Every moment of the plays that has one of the sorted `signatures`, which may be only their first `bits`."""
    if not len(signatures):
        return Moments.join([])
    parts = []
    for block in _blocks(tracks):
        # First frames are not looked up: plays that only start from one set formation are not copies.
        frames = _frames(block, slice(None), tracks.sport).take(block.seconds > 0)
        for moments in _crossings(block, tracks.sport)[0], frames:
            # Looking up in order is several times quicker.
            order = np.argsort(moments.signatures)
            wanted = moments.signatures[order] >> np.uint64(64 - bits)
            found = signatures.take(np.searchsorted(signatures, wanted), mode="clip") == wanted
            parts.append(moments.take(order[found]))
    return Moments.join(parts)


def recognisable(tracks: Tracks) -> np.ndarray:
    """(P,) whether each play is long and lively enough that a copy at another rate would almost surely be found."""
    return np.bincount(landmarks(tracks).plays, minlength=len(tracks.lengths)) >= _ENOUGH_LANDMARKS


class _Block(NamedTuple):
    """F frames of whole plays."""

    folded: np.ndarray  # (F, 2 * players) each player's distances from the field's two middle lines
    plays: np.ndarray  # (F,)
    seconds: np.ndarray  # (F,)


def _blocks(tracks: Tracks) -> Iterator[_Block]:
    centre = np.tile(tracks.sport.size / 2, 2 * tracks.sport.team_size).astype(np.float32)
    breaks = np.flatnonzero(np.diff(np.cumsum(tracks.lengths) // _FRAMES_A_BLOCK)) + 1
    for numbers in np.split(np.arange(len(tracks.lengths)), breaks) if len(tracks.lengths) else []:
        plays, frames = np.repeat(numbers, tracks.lengths[numbers]), counting(tracks.lengths[numbers])
        # The ball is left out: it moves too abruptly to be found again at another rate.
        players = tracks.positions.take(tracks.starts[plays] + frames, 0).reshape(len(plays), -1)[:, 2:]
        yield _Block(np.abs(players - centre), plays, frames / tracks.hz[plays])


def counting(counts: np.ndarray) -> np.ndarray:
    """The numbers from 0 up to each of `counts`, end to end."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def _crossings(block: _Block, sport: Sport) -> tuple[Moments, np.ndarray]:
    """Each crossing of a level, in order of time, and the positions then, interpolated and in units of a cell."""
    absent, joined = np.isnan(block.folded), block.seconds[1:] > 0
    folded = block.folded
    if absent.any():
        folded, joined = np.where(absent, 0, folded), joined & (absent[1:] == absent[:-1]).all(1)
    height = np.einsum("ij->i", folded).astype(float) / (_LEVEL_STEP * sport.reach)
    level = np.floor(height)
    counts = np.abs(np.diff(level))
    counts = np.where(joined & (counts <= _MOST_CROSSINGS), counts, 0).astype(np.int64)
    before = np.repeat(np.arange(len(counts)), counts)
    rising = level[before + 1] > level[before]
    crossed = level[before] + np.where(rising, 1 + counting(counts), -counting(counts))
    share = (crossed - height[before]) / (height[before + 1] - height[before])
    start, end = block.folded.take(before, 0), block.folded.take(before + 1, 0)
    seconds = block.seconds[before] + share * (block.seconds[before + 1] - block.seconds[before])
    cells = _in_cells(start + share[:, None].astype(np.float32) * (end - start), sport)
    signatures = _mixed(_hashed(cells) + (2 * crossed + rising).astype(np.uint64))
    settled = np.flatnonzero(seconds > _OPENING_SECONDS)
    return Moments(signatures, block.plays[before], seconds).take(settled), cells.take(settled, 0)


def _frames(block: _Block, which: np.ndarray | slice, sport: Sport) -> Moments:
    signatures = _hashed(_in_cells(block.folded[which], sport) * _FINER)
    return Moments(signatures, block.plays[which], block.seconds[which])


def _in_cells(folded: np.ndarray, sport: Sport) -> np.ndarray:
    """Folded positions in units of a grid cell, whose size depends on how many players are present."""
    sizes, absent = _cell_sizes(sport), np.isnan(folded)
    return folded / (sizes[(~absent).sum(1) // 2, None] if absent.any() else sizes[-1])


@cache
def _cell_sizes(sport: Sport) -> np.ndarray:
    """A cell's side for each number of players. Fewer players need a finer grid to tell formations apart."""
    players = np.maximum(np.arange(2 * sport.team_size + 1), 2)
    cells = np.exp([(_FORMATION_BITS * log(2) + lgamma(count + 1)) / count for count in players])
    sides = np.sqrt(sport.length * sport.width / 4 / cells)
    return np.minimum(sides, _LEVEL_STEP * sport.reach).astype(np.float32)


def _hashed(cells: np.ndarray) -> np.ndarray:
    """(M,) a hash of each row's cells. It is a sum over the players, so their order does not matter."""
    # `fmin` also puts absent players, who are NaN, in a cell of their own.
    return np.einsum("ij->i", _mixed(np.fmin(cells, np.float32(2**30)).astype("<i4").view("<u8")))


def _mixed(numbers: np.ndarray) -> np.ndarray:
    """Scramble the bits of uint64 `numbers`, in place."""
    for multiplier in 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9:
        numbers *= np.uint64(multiplier)
        numbers ^= numbers >> np.uint64(32)
    return numbers
