"""What an evaluation produces: tables, figures and videos."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, Any

from sportsim.data.scene import Scene
from sportsim.evaluation.tally import Estimate, Tally

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOT_APPLICABLE = "n/a"
type Cell = Tally | Estimate | str | None  # None: the measure does not apply


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    unit: str = ""
    digits: int = 2

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label


NON_FINITE = Column("non_finite", "Non-finite", digits=0)  # a count of rollouts


@dataclass
class ResultTable:
    key: str
    title: str
    columns: list[Column]
    note: str = ""
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)

    def set(self, row: str, **cells: Cell) -> None:
        self.rows.setdefault(row, {}).update(cells)

    def count(self, row: str, key: str, more: int) -> None:
        """Add to a cell that counts something."""
        cell = self.rows.setdefault(row, {}).get(key)
        self.set(row, **{key: Estimate(int(more) + (cell.value if isinstance(cell, Estimate) else 0))})

    def __getitem__(self, place: tuple[str, str]) -> Estimate | str | None:
        """The cell at (row, column key)."""
        cell = self.rows[place[0]].get(place[1])
        return cell.estimate() if isinstance(cell, Tally) else cell

    def difference(self, row: str, other: str, key: str) -> Estimate | None:
        first, second = self.rows[row].get(key), self.rows[other].get(key)
        return first.minus(second) if isinstance(first, Tally) and isinstance(second, Tally) else None

    def differences(self, rows: Iterable[str], keys: list[str]) -> ResultTable:
        """The paired difference of every two of those rows."""
        note = "The first less the second, on the same windows. An interval that excludes 0 is marked *."
        columns = [column for column in self.columns if column.key in keys]
        table = ResultTable(f"{self.key}-differences", f"{self.title}: paired differences", columns, note)
        for first, second in combinations([row for row in rows if row in self.rows], 2):
            table.set(f"{first} - {second}", **{key: self.difference(first, second, key) for key in keys})
        return table

    def text(self) -> list[list[str]]:
        """The heading and each row, as people read them."""
        starred = self.key.endswith("-differences")
        body = [
            [row, *(show(self[row, c.key], c.digits, starred) for c in self.columns)] for row in self.rows
        ]
        return [["", *(column.heading for column in self.columns)], *body]

    def to_dict(self) -> dict[str, Any]:
        columns = {c.key: {"label": c.label, "unit": c.unit, "digits": c.digits} for c in self.columns}
        rows = {row: {key: _plain(self[row, key]) for key in columns} for row in self.rows}
        return {"title": self.title, "note": self.note, "columns": columns, "rows": rows}


def show(cell: Estimate | str | None, digits: int, starred: bool = False) -> str:
    if not isinstance(cell, Estimate):
        return NOT_APPLICABLE if cell is None else cell
    if not math.isfinite(cell.value):
        return "non-finite"
    if cell.se is None or cell.low is None or cell.high is None:
        return f"{cell.value:.{digits}f}"
    return f"{cell.value:.{digits}f} ± {cell.se:.{digits}f}" + " *" * (starred and cell.low * cell.high > 0)


def _plain(cell: Estimate | str | None) -> Any:
    if isinstance(cell, Estimate):
        return asdict(cell) if math.isfinite(cell.value) else "non-finite"
    return cell


@dataclass(frozen=True)
class Picture:
    key: str
    title: str
    caption: str
    draw: Callable[[], Figure]  # called only when a report is written


@dataclass(frozen=True)
class Video:
    key: str
    title: str
    scenes: list[Scene]


@dataclass
class Evaluation:
    """`evaluation.tables["yeh"]["linear", "best_l2"]` is one `Estimate`."""

    data: dict[str, Any]  # what was scored: the split, plays, games, seed
    notes: list[str] = field(default_factory=list)
    parts: list[ResultTable | Picture | Video] = field(default_factory=list)  # in the report's order

    @property
    def tables(self) -> dict[str, ResultTable]:
        return {part.key: part for part in self.parts if isinstance(part, ResultTable)}

    def add_notes(self, notes: Iterable[str]) -> None:
        """Each is kept once."""
        self.notes = list(dict.fromkeys([*self.notes, *notes]))

    def to_dict(self) -> dict[str, Any]:
        tables = {key: table.to_dict() for key, table in self.tables.items()}
        header = {"format": "sportsim-results", "version": 1}
        return header | self.data | {"notes": self.notes, "tables": tables}
