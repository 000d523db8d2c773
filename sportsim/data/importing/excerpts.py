"""Joining overlapping excerpts of a game, such as a file for each event, so that a possession is cut once."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from sportsim.data.play import FRAME_FIELDS
from sportsim.data.recording import Recording

_BY_FRAME = (*FRAME_FIELDS, "ids", "period", "alive", "possession")


def join_overlapping(excerpts: list[Recording]) -> Iterator[tuple[list[int], Recording]]:
    """Each group of excerpts that share frames, and their frames as one recording. Loners are groups of one."""
    links, done = _links(excerpts), set[int]()
    for first in range(len(excerpts)):
        if first in done:
            continue
        offsets, waiting = {first: 0}, [first]
        for known in waiting:
            new = {other: offsets[known] + shift for other, shift in links[known] if other not in offsets}
            offsets |= new
            waiting += new
        done.update(offsets)
        order = sorted(offsets, key=offsets.__getitem__)
        whole = excerpts[order[0]]
        for other in order[1:]:
            whole = _extended(whole, excerpts[other], offsets[order[0]] + len(whole.time) - offsets[other])
        yield sorted(order), whole


def _links(excerpts: list[Recording]) -> list[list[tuple[int, int]]]:
    """For each excerpt, those that it shares frames with, and how many frames later they start."""
    starts: dict[bytes, list[int]] = {}
    for number, excerpt in enumerate(excerpts):
        starts.setdefault(excerpt.positions[0].tobytes(), []).append(number)
    links: list[list[tuple[int, int]]] = [[] for _ in excerpts]
    for number, excerpt in enumerate(excerpts):
        shifts = {positions.tobytes(): frame for frame, positions in enumerate(excerpt.positions)}
        for start in shifts.keys() & starts.keys():
            for other in starts[start]:
                if other != number and _continues(excerpt, excerpts[other], shifts[start]):
                    links[number].append((other, shifts[start]))
                    links[other].append((number, -shifts[start]))
    return [sorted(found) for found in links]


def _continues(one: Recording, other: Recording, shift: int) -> bool:
    def layout(recording: Recording) -> tuple:
        return recording.hz, recording.teams, [getattr(recording, name) is None for name in _BY_FRAME]

    shared = one.positions[shift : shift + len(other.time)]
    same = np.array_equal(shared, other.positions[: len(shared)], equal_nan=True)
    return same and layout(one) == layout(other)


def _extended(whole: Recording, excerpt: Recording, shared: int) -> Recording:
    """`whole`, followed by the frames of `excerpt` after the first `shared`."""
    if not 0 < shared < len(excerpt.time):
        return whole
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(whole, name), getattr(excerpt, name)[shared:]])
        for name in _BY_FRAME
        if getattr(whole, name) is not None
    }
    time = np.append(whole.time, whole.time[-1] + excerpt.time[shared:] - excerpt.time[shared - 1])
    return replace(whole, time=time, roster=whole.roster | excerpt.roster, **columns)
