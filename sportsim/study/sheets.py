"""CSV files that people open in, and save from, a spreadsheet."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from sportsim._util.spreadsheets import escape_formulas
from sportsim.errors import SportsimError

MAX_BYTES, MAX_TITLE_ROWS = 64 << 20, 100
type Row = tuple[int, list[str]]  # its line in the file, and its cells


def write_sheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows(
            [escape_formulas(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )


def read_sheet(path: Path, is_header: Callable[[list[str]], bool]) -> list[Row]:
    """The header and the rows below it that are not empty; nothing if there is no header."""
    if path.stat().st_size > MAX_BYTES:
        raise SportsimError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SportsimError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    for separator in ",;\t|":
        # Strict, or a quote left open would swallow the rows below it.
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        for _ in range(MAX_TITLE_ROWS):
            with suppress(csv.Error):  # a title, or another separator
                if is_header(header := [cell.strip() for cell in next(reader, [])]):
                    break
        else:
            continue
        rows, last = [(reader.line_num, header)], reader.line_num
        try:
            for row in reader:
                if any(cells := [cell.strip() for cell in row]) and cells != header:
                    rows.append((last + 1, cells))
                last = reader.line_num
        except csv.Error as error:
            raise SportsimError(f"{path}, line {last + 1}: check the quotation marks ({error})") from error
        return rows
    return []
