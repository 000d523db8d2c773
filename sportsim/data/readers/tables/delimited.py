"""Reading CSV and other delimited text, as spreadsheets and scripts save it."""

import csv
import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sportsim.data.readers.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, check_limit
from sportsim.data.readers.tables.table import InputTable, arrow_errors
from sportsim.errors import SportsimError

_HEAD_BYTES, _HEAD_LINES = 1 << 18, 60
_SEPARATORS = ",;\t| "
_NUMBER = re.compile(r"[+-]?[\d.,]+(e[+-]?\d+)?", re.IGNORECASE)


def read_delimited(data: bytes) -> InputTable:
    """The table under the first line that is a header. Titles, empty rows and repeats of the header are left out."""
    check_limit(data.count(b"\n"), MAX_ROWS, "rows")
    check_limit(max(map(data.count, b",;\t")), MAX_CELLS, "cells")
    lines = data[:_HEAD_BYTES].splitlines(keepends=True)[:_HEAD_LINES]
    check_limit(max(map(lines[0].count, b",;\t|")), MAX_COLUMNS, "columns")
    try:
        head = [
            line.decode("utf-8-sig") for line in lines[: _HEAD_LINES - 1 if len(data) <= _HEAD_BYTES else -1]
        ]
        separator, rows = _split(head)
    except (UnicodeDecodeError, csv.Error) as error:
        raise SportsimError(
            "is not UTF-8 text, nor of another known format; save tables as CSV UTF-8"
        ) from error
    width = _usual_width(rows)[1]
    check_limit(width, MAX_COLUMNS, "columns")
    at = next((i for i, row in enumerate(rows) if _is_header(row, width)), None)
    if at is None or (separator == " " and not any(map(_NUMBER.fullmatch, rows[-1] + rows[-2:][0]))):
        raise SportsimError("is of no known format: it is not a table with a row of column names")
    names = [name.strip() for name in rows[at]]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        named = [i for i, row in enumerate(rows[:6]) if _is_header(row, width)]
        if named and (depth := sum(len(row) == len(names) for row in rows[: named[-1]])):
            raise SportsimError(
                f"has a header of {depth + 1} rows; flatten it to one, with names such as home_7_x, or pass"
                f" pandas.read_csv(FILE, header={list(range(depth + 1))}, index_col=0) to sportsim.import_files"
            )
        raise SportsimError(f"has two columns named {twice[0]!r}")
    keys = [str(i) for i in range(len(names))]
    with arrow_errors("is not a whole table"):
        table = pyarrow.csv.read_csv(
            pa.BufferReader(memoryview(data)[sum(map(len, lines[: at + 1])) :] or b"\n"),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=_skip_if_blank
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()), strings_can_be_null=True, null_values=[""]
            ),
        )
    last = max(i for i, name in enumerate(names) if name)
    repeated = pc.equal(table.column(last), rows[at][last]).fill_null(False)
    if pc.any(repeated).as_py():
        table = table.filter(pc.invert(repeated))
    decimal = _decimal_mark([cell.strip() for row in rows[at + 1 :] for cell in row], separator)
    return InputTable(
        [name for name in names if name], len(table), lambda name: table.column(names.index(name)), decimal
    )


def _split(head: list[str]) -> tuple[str, list[list[str]]]:
    """The separator under which a header and the most lines have the same number of cells, and those cells."""
    tried = {mark: [next(csv.reader([line], delimiter=mark), []) for line in head] for mark in _SEPARATORS}

    def merit(mark: str) -> tuple[bool, int, int]:
        count, width = _usual_width(tried[mark])
        return any(_is_header(row, width) for row in tried[mark]), count, width

    best = max(tried, key=merit)
    return best, tried[best]


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    widths = Counter(len(row) for row in rows if len(row) >= 3)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _is_header(row: list[str], width: int) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    return 3 <= len(row) <= width < 2 * len(cells) and not any(map(_NUMBER.fullmatch, cells))


def _skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
    return "error" if row.text.strip(f'{_SEPARATORS}"\x1a') else "skip"


def _decimal_mark(cells: list[str], separator: str) -> str:
    """Whichever of the point and the comma is seen where it cannot part thousands."""
    for mark in ",.":
        telling = re.compile(rf"-?(0[{mark}]\d+|\d{{4,}}[{mark}]\d+|[\d., ]+[{mark}](\d\d?|\d{{4,}}))")
        if any(map(telling.fullmatch, cells)):
            return mark
    comma = next((cell for cell in cells if re.fullmatch(r"-?\d+,\d+", cell)), None)
    if comma and separator != ";":
        raise SportsimError(
            f"has {comma!r}, which may be a decimal or thousands; save it with decimal points"
        )
    return "," if comma else "."
