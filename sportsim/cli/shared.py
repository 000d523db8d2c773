"""Options and output that several commands have."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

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


class Source(NamedTuple):
    title: str
    drivers: dict[str, Any]  # loaded, by agent or group; empty for the real play
    is_plain: bool  # whether it is one policy, or the real play, with no other driver named


def load_sources(
    names: Sequence[str], driver: list[str] | None, drive: Sequence[str] | None, sport: str
) -> list[Source]:
    """The matchups that a command was given.

    Each name is a policy, `replay`, or a matchup such as offense=A,defense=B. A policy drives the agents of
    `--drive`, or all that it can. `--driver` applies to each, but not to a `replay` that stands beside another.
    """
    from sportsim.models.loading import by_agent, resolve_drivers
    from sportsim.models.matchups import matchup_name

    given = [{} if name == "replay" else _policy_or_matchup(name) for name in names]
    if drive and not any(isinstance(source, str) for source in given):
        raise SportsimError("--drive needs a policy")
    *loaded, common = resolve_drivers([*map(by_agent, given), parse_drivers(driver)], sport)
    sources = []
    for source, drivers in zip(given, loaded, strict=True):
        added = common if source or len(given) == 1 else {}
        title = matchup_name(drivers | added) if drivers or added else "Replay"
        if isinstance(source, str):
            policy: Any = drivers["all"]
            drivers = dict.fromkeys(drive or policy.drives, policy)
        sources.append(Source(title, drivers | added, not added and (isinstance(source, str) or not source)))
    return sources


def _policy_or_matchup(name: str) -> str | dict[str, str]:
    if "=" not in name or Path(name).exists():
        return name
    return assignments(name.split(","), "a matchup looks like offense=playmaker,defense=velocity")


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
