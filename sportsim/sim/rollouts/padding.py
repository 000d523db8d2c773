"""The NaN that fills an array after a play has ended.

A rollout that diverges is NaN too, and must never be taken for one that ended. So the padding is a NaN with bits
of its own, as R's NA is. They survive slicing, copying, saving and a change to float64.
"""

import numpy as np

_BITS = 0x7FC0_E0D0
ENDED = np.uint32(_BITS).view(np.float32)


def is_padding(values: np.ndarray) -> np.ndarray:
    """(...) which values are `ENDED`."""
    with np.errstate(over="ignore"):
        return np.asarray(values, np.float32).view(np.uint32) == _BITS


def frames_played(positions: np.ndarray) -> np.ndarray:
    """(...) how many frames of (..., T, K, 2) positions come before the padding."""
    return np.count_nonzero(~is_padding(positions[..., 0, 0]), -1)
