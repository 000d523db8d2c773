"""`import` and `info`."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from sportsim.cli.shared import Json, Overwrite, assignments, print_json, print_table, progress_bar
from sportsim.errors import SportsimError

Workers = Annotated[int, typer.Option(min=1, help="Files read at once. A soccer match may take gigabytes.")]
WORKERS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 4)


def _describing(help: str, **more: Any) -> Any:
    return typer.Option(
        help=help, rich_help_panel="For tables and arrays, where the data does not tell", **more
    )


def import_(
    files: Annotated[list[Path], typer.Argument(help="Tracking files, folders or archives.")],
    out: Annotated[Path, typer.Option(help="The store to make, such as games.replays.")],
    add: Annotated[bool, typer.Option("--add", help="Add to the store at --out.")] = False,
    overwrite: Overwrite = False,
    workers: Workers = WORKERS,
    format: Annotated[
        str | None,
        typer.Option(
            help="sportvu, scoring, table, stats, stats-soccer, led, groupnet or vendor. Default: by content."
        ),
    ] = None,
    sport: Annotated[str | None, _describing("basketball or soccer.")] = None,
    column: Annotated[
        list[str] | None, _describing("Such as x=pos_long; give it for each role.", metavar="ROLE=NAME")
    ] = None,
    hz: Annotated[float | None, _describing("Frames a second.")] = None,
    units: Annotated[str | None, _describing("m, cm, ft, yd, fraction or percent.")] = None,
    origin: Annotated[str | None, _describing("corner or centre.")] = None,
    field: Annotated[str | None, _describing("Its size in those units, such as 120x80.")] = None,
    flip_y: Annotated[
        bool, _describing("y runs up the screen; sportsim draws it down.", show_default=False)
    ] = False,
    game: Annotated[str | None, _describing("The game's id.")] = None,
) -> None:
    """Cut tracking files into possessions, and save them as a replay store."""
    from sportsim.data.importing.run import import_files

    columns = assignments(column, "--column takes ROLE=NAME, such as x=pos_long")
    size = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[xX,]\s*(\d+(?:\.\d+)?)\s*", field or "")
    if field and not size:
        raise SportsimError(f"--field takes LENGTHxWIDTH, such as 120x80, not {field!r}")
    with progress_bar() as show:
        summary = import_files(
            files,
            out,
            add=add,
            overwrite=overwrite,
            workers=workers,
            progress=show,
            format=format,
            sport=sport,
            columns={role.strip(): name for role, name in columns.items()},
            hz=hz,
            units=units,
            origin=origin,
            field=(float(size[1]), float(size[2])) if size else None,
            flip_y=flip_y,
            game=game,
        )
    print(f"Kept {summary.kept_seconds / 60:.1f} minutes in {summary.plays:,} plays, in {out}")
    for reason, seconds in summary.dropped_seconds.most_common():
        print(f"Dropped {seconds / 60:.1f} minutes: {reason}")
    for name, count in summary.benchmarks.items():
        print(f"Also kept the {count:,} files of the benchmark '{name}' uncut, for --protocol socialvae")
    for name in summary.empty:
        print(f"skipped {name}: holds no tracking", file=sys.stderr)
    for line in summary.failed:
        print(f"error: skipped {line}", file=sys.stderr)
    raise typer.Exit(1 if summary.failed else 0)


def info(
    replays: Annotated[str, typer.Argument(help="A store, a fetched set, or demo-basketball.")],
    json: Json = False,
) -> None:
    """Say what a replay store holds."""
    from sportsim.data.replays import Replays, load_replays
    from sportsim.data.splits import SPLITS

    def size(part: Replays) -> dict[str, float]:
        return {"plays": len(part), "games": len(part.games), "minutes": round(part.seconds / 60, 1)}

    store = load_replays(replays)
    splits = {name: size(store.split(name)) for name in SPLITS}
    rates = sorted({round(hz, 2) for hz in store.column("hz").unique().to_pylist()})
    benchmarks = {name: size(benchmark) for name, benchmark in store.benchmarks.items()}
    if json:
        facts = {"sport": store.sport.name, **size(store), "hz": rates, "sources": store.sources}
        print_json(facts | {"split_by": store.split_by, "splits": splits, "benchmarks": benchmarks})
        return
    sources, hz = ", ".join(store.sources), " and ".join(map(str, rates))
    print(f"{store.sport.name} from {sources}, at {hz} Hz, split by {store.split_by}")
    rows = (
        {"all": size(store)} | splits | {f"benchmark '{name}'": found for name, found in benchmarks.items()}
    )
    print_table(
        [
            ["", "Plays", "Games", "Minutes"],
            *([name, *(f"{v:,}" for v in row.values())] for name, row in rows.items()),
        ]
    )
