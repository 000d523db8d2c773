"""Sharing work among the processes that `torchrun` or `accelerate launch` started."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any


def launched() -> bool:
    """Whether several processes were launched."""
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def leads() -> bool:
    """Whether this is the process that writes results."""
    return os.environ.get("RANK", "0") == "0"


def shared_out[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """`map`, with the processes taking items in turn. Every process must call it, and gets every result."""
    from torch import distributed

    if not (launched() and distributed.is_initialized()):
        yield from map(work, items)
        return
    rank, count = distributed.get_rank(), distributed.get_world_size()
    for first in range(0, len(items), count):
        results: list[Any] = [None] * count
        own = work(items[first + rank]) if first + rank < len(items) else None
        distributed.all_gather_object(results, own)
        yield from results[: len(items) - first]
