"""A table's columns, as numbers or as labels, whether they came typed or as text."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sportsim.data.readers.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_limit
from sportsim.errors import SportsimError

_BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-"]
_WHOLE = re.compile(r"(-?\d+)[.,]0+")


@dataclass(frozen=True)
class Categorical:
    """A column of text. Values that differ only in letter case, spaces around them or a final `.0` are one."""

    codes: np.ndarray  # (R,) into `values`; -1 for a blank
    values: list[str]

    def lookup(self, meaning: Callable[[str], Any], blank: Any) -> np.ndarray:
        """(R,) what `meaning` makes of each value in lower case."""
        return np.array([*(meaning(value.casefold()) for value in self.values), blank])[self.codes]

    def only(self, rows: np.ndarray) -> Categorical:
        return Categorical(self.codes[rows], self.values)

    def at(self, row: int) -> str:
        return self.values[self.codes[row]] if self.codes[row] >= 0 else ""


@dataclass(frozen=True)
class InputTable:
    names: list[str]
    rows: int
    column: Callable[[str], pa.ChunkedArray]
    decimal: str = "."

    def __post_init__(self) -> None:
        check_limit(self.rows, MAX_ROWS, "rows")
        check_limit(len(self.names), MAX_COLUMNS, "columns")
        check_limit(self.rows * len(self.names), MAX_CELLS, "cells")
        if not self.rows:
            raise SportsimError("has a header but no rows")

    @classmethod
    def of(cls, frame: Any) -> InputTable:
        """From a DataFrame of pandas or polars, or anything else that Arrow takes."""
        if hasattr(frame, "reset_index"):
            if frame.columns.nlevels > 1:
                frame = frame.set_axis(["_".join(filter(None, map(str, name))) for name in frame], axis=1)
            if frame.index.name is not None and frame.index.name not in frame:
                frame = frame.reset_index()
            # Arrow refuses pandas' columns of mixed objects, such as ids with "ball" among them.
            frame = frame.astype({name: "string" for name, kind in frame.dtypes.items() if kind == "object"})
        with arrow_errors("is not a table"):
            table = pa.table(frame)
        return cls(table.column_names, len(table), table.column)

    @classmethod
    def from_parquet(cls, data: bytes) -> InputTable:
        with arrow_errors("is not a readable Parquet file"):
            schema = pq.read_schema(io.BytesIO(data))
            file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=schema.names)

        def column(name: str) -> pa.ChunkedArray:
            with arrow_errors("is not a readable Parquet file"):
                return file.read([name], use_threads=False).column(0)

        return cls(schema.names, file.metadata.num_rows, column)

    def numbers(self, name: str) -> np.ndarray:
        """(R,) float64, NaN for a blank."""
        column = self.column(name)
        try:
            return pc.cast(self._plain_numbers(column), pa.float64(), safe=False).to_numpy()
        except pa.ArrowException as error:
            found = re.search(r"string: ('.{0,40}')", str(error))
            raise SportsimError(
                f"column {name!r} holds {found[1] if found else column.type}, where numbers are expected"
            ) from error

    def _plain_numbers(self, column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if column.type not in (pa.string(), pa.large_string(), pa.string_view()):
            return column
        if self.decimal == ".":
            try:
                return column.cast(pa.float64())
            except pa.ArrowInvalid:
                pass
        text = pc.utf8_trim_whitespace(column.cast(pa.string()))
        text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(_BLANKS)), None, text)
        text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
        point, group = self.decimal, "." if self.decimal == "," else ","
        grouped = rf"^[+-]?[1-9]\d{{0,2}}([{group} '\x{{a0}}\x{{202f}}]\d{{3}})+([{point}]\d*)?$"
        is_grouped = pc.match_substring_regex(text, grouped)
        # One column may differ from the rest: its marks are thousands only if they all can be.
        if not pc.any(pc.and_not(pc.match_substring(text, group), is_grouped)).as_py():
            text = pc.if_else(is_grouped, pc.replace_substring_regex(text, rf"[^\d{point}+-]", ""), text)
        return pc.replace_substring(text, ",", ".")

    def distinct(self, name: str) -> int:
        with arrow_errors(f"column {name!r} is not text"):
            return pc.count_distinct(self.column(name).cast(pa.string())).as_py()

    def labels(self, name: str) -> Categorical:
        with arrow_errors(f"column {name!r} is not text"):
            encoded = pc.dictionary_encode(self.column(name)).unify_dictionaries().combine_chunks()
            found = encoded.dictionary.cast(pa.string()).to_pylist()
        tidied = [_tidy(value or "") for value in found]
        spelling = {value.casefold(): value for value in reversed(tidied)}
        # Shorter first, so that numbers come in their order whatever the order of rows.
        keys = sorted(spelling.keys() - set(_BLANKS), key=lambda key: (len(key), key))
        code = {key: i for i, key in enumerate(keys)}
        recode = np.array([*(code.get(value.casefold(), -1) for value in tidied), -1])
        indices = encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()
        return Categorical(recode[indices], [spelling[key] for key in keys])


def _tidy(label: str) -> str:
    label = unicodedata.normalize("NFC", label.strip())
    return whole[1] if (whole := _WHOLE.fullmatch(label)) else label


@contextmanager
def arrow_errors(lead: str) -> Iterator[None]:
    try:
        yield
    except SportsimError:
        raise
    except (pa.ArrowException, OSError, ValueError, TypeError, KeyError) as error:
        raise SportsimError(f"{lead} ({' '.join(str(error).split())[:200]})") from error
