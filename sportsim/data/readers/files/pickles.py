"""Unpickling a dict of arrays, and nothing else. No class or function that a file names is ever called."""

import io
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from sportsim.data.readers.files.npy import as_array
from sportsim.data.readers.limits import MAX_BYTES, MAX_PLAYS, check_limit
from sportsim.errors import SportsimError

_MAX_STEPS = 60 * MAX_PLAYS  # an array takes about 30


def read_pickled_arrays(data: bytes) -> dict[str, np.ndarray]:
    """A pickled dict of arrays, as Python 2 or 3 wrote it."""
    try:
        found = _Unpickler(io.BytesIO(data), encoding="bytes").load()
        if not isinstance(found, dict) or not all(isinstance(value, _Array) for value in found.values()):
            raise SportsimError("is a pickle of something other than a dict of arrays")
        check_limit(len(found), MAX_PLAYS, "plays")
        arrays = {_text(key): value.build() for key, value in found.items()}
    except SportsimError:
        raise
    except Exception as error:  # a damaged pickle can fail in any way
        raise SportsimError(f"is not a whole pickle of arrays ({type(error).__name__})") from error
    # A pickle can name one array many times.
    check_limit(sum(array.nbytes for array in arrays.values()), MAX_BYTES, "bytes once unpacked")
    return arrays


def _text(value: object) -> str:
    if not isinstance(value, str | bytes | int):  # hashing a deeply nested tuple would overflow the C stack
        raise TypeError
    return value.decode() if isinstance(value, bytes) else str(value)


class _Call:
    """Stands in for one of NumPy's constructors, and only notes what it was given."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Array(_Call):
    def build(self) -> np.ndarray:
        if self.state is None:  # protocol 5
            content, dtype, shape, order = self.arguments[:4]
            fortran = order == "F"
            if order not in ("C", "F"):
                raise SportsimError("holds an array whose axes are stored out of order; save a copy of it")
        else:
            shape, dtype, fortran, content = self.state[-4:]
        if not all(isinstance(side, int) for side in shape):
            raise TypeError
        return as_array(
            content, np.dtype(_text(dtype.state[1]) + _text(dtype.arguments[0])), shape, bool(fortran)
        )


def _vetted(code: bytes) -> Callable[[Any], None]:
    """What an instruction does, once checked. Python's unpickler in Python, unlike that in C, allows this."""

    def step(unpickler: Any) -> None:
        unpickler.steps += 1
        check_limit(unpickler.steps, _MAX_STEPS, "pickle instructions")
        stack = unpickler.stack
        if code == pickle.BYTEARRAY8:  # would set aside the length stated before reading it
            stack.append(unpickler.read(int.from_bytes(unpickler.read(8), "little")))
            return
        if code == pickle.BUILD and not isinstance(stack[-2], _Call):
            raise TypeError
        if code in pickle.SETITEM + pickle.SETITEMS + pickle.DICT:
            for key in stack[-2:-1] if code == pickle.SETITEM else stack[::2]:
                _text(key)
        pickle._Unpickler.dispatch[code[0]](unpickler)

    return step


class _Unpickler(pickle._Unpickler):
    steps = 0
    unpacked = 0
    dispatch = {  # noqa: RUF012
        code: _vetted(bytes([code]))
        for code in pickle._Unpickler.dispatch
        if code not in pickle.ADDITEMS + pickle.FROZENSET + pickle.EXT1 + pickle.EXT2 + pickle.EXT4
    }

    def find_class(self, module: str, name: str) -> Any:
        stand_ins = {"_reconstruct": _Array, "_frombuffer": _Array, "ndarray": _Call, "dtype": _Call}
        if module.split(".")[0] == "numpy" and name in stand_ins:
            return stand_ins[name]
        if (module, name) == ("_codecs", "encode"):
            return self._bytes
        raise SportsimError(
            f"is a pickle that asks for {f'{module}.{name}'[:80]!r}; only arrays are admitted"
        )

    def _bytes(self, text: str, encoding: str) -> bytes:
        """Python 3 spells bytes this way for Python 2."""
        self.unpacked += len(text)
        check_limit(self.unpacked, MAX_BYTES, "bytes once unpacked")
        return text.encode("latin-1")
