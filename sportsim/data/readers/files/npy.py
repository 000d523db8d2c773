"""Arrays of numbers from .npy and .npz files."""

import io
import math
from typing import Any

import numpy as np

from sportsim.data.readers.files.archives import damage, zip_members
from sportsim.errors import SportsimError


def read_npy(data: bytes) -> np.ndarray:
    file, npy = io.BytesIO(data), np.lib.format
    try:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        )
        shape, fortran, dtype = read_header(file)
    except Exception as error:  # the header goes through Python's own tokenizer
        raise SportsimError("is not a NumPy array") from error
    return as_array(memoryview(data)[file.tell() :], dtype, shape, fortran)


def read_npz(data: bytes) -> np.ndarray:
    """The array named `data`, or the only one."""
    with damage():
        found = {name.stem: content for name, content in zip_members(io.BytesIO(data), lambda name: True)}
    if "data" not in found and len(found) != 1:
        raise SportsimError(f"has no array named 'data'; it has {', '.join(list(found)[:10]) or 'none'}")
    return read_npy(found["data"] if "data" in found else found.popitem()[1])


def as_array(content: Any, dtype: np.dtype, shape: tuple[int, ...], fortran: bool) -> np.ndarray:
    """A view of `content`, if that is exactly the numbers that its header promises."""
    if dtype.kind not in "fiu":
        raise SportsimError(f"holds an array of {dtype.name}, not of numbers")
    if len(shape) > 8 or min(shape, default=0) < 1 or math.prod(shape) * dtype.itemsize != len(content):
        raise SportsimError(f"is empty or cut short: its array of shape {shape} has {len(content):,} bytes")
    return np.frombuffer(content, dtype).reshape(shape, order="F" if fortran else "C")
