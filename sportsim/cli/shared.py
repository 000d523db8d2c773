"""Options and output that several commands have."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from sportsim.errors import SportsimError

ReplaysOption = Annotated[
    str, typer.Option("--replays", help="A store, a set from `fetch`, demo-basketball or demo-soccer.")
]
Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite", help="Replace sportsim's earlier output at --out, unless you have edited it."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
Seed = Annotated[int, typer.Option(min=0)]
Device = Annotated[
    str, typer.Option(help="A torch device, such as cpu or cuda. auto is CUDA where there is one.")
]
DriverOption = Annotated[
    list[str] | None,
    typer.Option(
        "--driver",
        metavar="AGENT=NAME",
        help="A policy, or `replay`, for an agent or group, such as defense=playmaker. It may be repeated.",
    ),
]
RulesOption = Annotated[
    str | None,
    typer.Option("--rules", help="Play a scored game: `possession`, or a file written by `fit-rules`."),
]

_NO_WRAP = 10_000


def assignments(texts: list[str] | None, usage: str) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option. `usage` begins the error for one without its `=`."""
    if bad := [text for text in texts or [] if "=" not in text]:
        raise SportsimError(f"{usage}, not {bad[0]!r}")
    return dict(text.split("=", 1) for text in texts or [])


def parse_drivers(texts: list[str] | None) -> dict[str, str]:
    """The values of `--driver`, as a dict from agents and groups to their drivers' names."""
    return assignments(texts, "--driver takes AGENT=POLICY, such as defense=replay")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(lines: Sequence[Sequence[str]], numbers: bool = True) -> None:
    """A heading and rows. A table of numbers is never squeezed, since that would cut digits off."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for i, heading in enumerate(lines[0]):
        name = heading.replace(" (", "\n(") if numbers else heading
        table.add_column(name, justify="right" if i and numbers else "left", no_wrap=numbers or not i)
    for row in lines[1:]:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=_NO_WRAP if numbers else None).print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """A bar on stderr, moved by calling with a task's name, how much is done and how much there is."""
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda name, done, total: bar.update(
            task, description=name, completed=min(done, 0.999 * total), total=total
        )
