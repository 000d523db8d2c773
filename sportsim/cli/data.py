"""`import` and `info`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sportsim.cli.shared import Json, Overwrite, print_json, print_table, progress_bar


def import_(
    files: Annotated[
        list[Path], typer.Argument(help="SportVU logs or NBA Scoring files: files, folders or archives.")
    ],
    out: Annotated[Path, typer.Option(help="The store to make, such as games.replays.")],
    format: Annotated[
        str | None, typer.Option(help="sportvu or scoring; by default, the file names decide.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Cut tracking files into possessions, and save them as a replay store."""
    from sportsim.tracking.importing import import_files

    with progress_bar() as show:
        summary = import_files(files, out, format=format, overwrite=overwrite, progress=show)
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
    replays: Annotated[str, typer.Argument(help="A store, or demo-basketball.")], json: Json = False
) -> None:
    """Say what a replay store holds."""
    from sportsim.tracking.replays import Replays, load_replays
    from sportsim.tracking.splits import SPLITS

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
