"""`import` and `info`."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sportsim.cli.shared import Json, Overwrite, assignments, print_json, print_table, progress_bar
from sportsim.errors import SportsimError

if TYPE_CHECKING:
    from sportsim.data.readers.options import ImportOptions

Workers = Annotated[int, typer.Option(min=1, help="Files read at once. A soccer match may take gigabytes.")]
WORKERS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 4)


def _describing(help: str, **more: Any) -> Any:
    return typer.Option(
        help=help, rich_help_panel="For tables and arrays, where the data does not tell", **more
    )


def import_(
    files: Annotated[list[Path], typer.Argument(help="Tracking files, folders or archives.")],
    out: Annotated[Path | None, typer.Option(help="The store to make, such as games.replays.")] = None,
    preview: Annotated[
        bool,
        typer.Option("--preview", help="Store nothing, but draw one play as it is read, in a .png by --out."),
    ] = False,
    add: Annotated[bool, typer.Option("--add", help="Add to the store at --out.")] = False,
    overwrite: Overwrite = False,
    workers: Workers = WORKERS,
    format: Annotated[
        str | None,
        typer.Option(
            help="sportvu, scoring, table, stats, stats-soccer, led, groupnet or vendor. Default: by content."
        ),
    ] = None,
    sport: Annotated[str | None, _describing("basketball, soccer, or another that is registered.")] = None,
    column: Annotated[
        list[str] | None, _describing("Such as x=pos_long; give it for each role.", metavar="ROLE=NAME")
    ] = None,
    hz: Annotated[float | None, _describing("Frames a second.")] = None,
    units: Annotated[str | None, _describing("m, cm, mm, ft, in, yd, fraction or percent.")] = None,
    origin: Annotated[
        str | None, _describing("corner, centre, or target: a hoop or the middle of a goal.")
    ] = None,
    field: Annotated[str | None, _describing("Its size in those units, such as 120x80.")] = None,
    long_axis: Annotated[str | None, _describing("x or y: the axis that runs between the targets.")] = None,
    flip_y: Annotated[
        bool, _describing("y runs up the screen; sportsim draws it down.", show_default=False)
    ] = False,
    time_direction: Annotated[str | None, _describing("rising or falling: how frames are counted.")] = None,
    ball: Annotated[str | None, _describing("The team or player that is the ball.")] = None,
    team: Annotated[list[str] | None, _describing("Give it for each team, to leave out the others.")] = None,
    game: Annotated[str | None, _describing("The game's id.")] = None,
) -> None:
    """Cut tracking files into possessions, and save them as a replay store."""
    from sportsim.data.importing.run import import_files
    from sportsim.data.readers.options import ImportOptions

    columns = assignments(column, "--column takes ROLE=NAME, such as x=pos_long")
    size = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[xX,]\s*(\d+(?:\.\d+)?)\s*", field or "")
    if field and not size:
        raise SportsimError(f"--field takes LENGTHxWIDTH, such as 120x80, not {field!r}")
    options = ImportOptions(
        format=format,
        sport=sport,
        columns={role.strip(): name for role, name in columns.items()},
        hz=hz,
        units=units,
        origin=origin,
        field=(float(size[1]), float(size[2])) if size else None,
        long_axis=long_axis,
        flip_y=flip_y,
        time_direction=time_direction,
        ball=ball,
        teams=team or None,
        game=game,
    )
    if preview:
        _preview(files, out or Path("preview.png"), options, overwrite)
        return
    if out is None:
        raise SportsimError("name the store to make with --out, such as --out games.replays")
    with progress_bar() as show:
        summary = import_files(
            files, out, add=add, overwrite=overwrite, workers=workers, progress=show, **vars(options)
        )
    for way, count in summary.read_as.most_common():
        print(f"Read {count:,} {'file' if count == 1 else 'files'} as {way}")
    print(f"Kept {summary.kept_seconds / 60:.1f} minutes in {summary.plays:,} plays, in {out}")
    for reason, seconds in summary.dropped_seconds.most_common():
        print(f"Dropped {seconds / 60:.1f} minutes: {reason}")
    for split, count in summary.given_splits.items():
        print(f"Put {count:,} {'file' if count == 1 else 'files'} in the {split} split, going by names")
    if summary.unused:
        print(f"{summary.unused:,} plays are in no split: they share frames with test or validation plays")
    for name, count in summary.benchmarks.items():
        print(f"Also kept the {count:,} files of the benchmark '{name}' uncut, for --protocol socialvae")
    for name in summary.empty:
        print(f"skipped {name}: holds no tracking", file=sys.stderr)
    for line in summary.failed:
        print(f"error: skipped {line}", file=sys.stderr)
    raise typer.Exit(1 if summary.failed else 0)


def _preview(files: list[Path], out: Path, options: ImportOptions, overwrite: bool) -> None:
    """Draw the play that gains most ground, of the first file that has any."""
    from sportsim.data.importing.inputs import find_inputs
    from sportsim.data.importing.reading import read_all
    from sportsim.data.scene import Scene
    from sportsim.render.export import check_target, save_video

    picture = out if out.suffix.lower() == ".png" else out.absolute().with_suffix(".preview.png")
    check_target(picture, overwrite)
    causes = []
    for _, result in read_all(find_inputs(files, options.format in (None, "vendor")), options, workers=1):
        if result.cuts.plays:
            break
        causes.append(f"{result.name}: {result.error or 'holds no plays'}")
    else:
        raise SportsimError(f"no plays were found: {'; '.join(causes[:3])}")
    play = min(result.cuts.plays, key=lambda play: play.positions[-1, 0, 0] - play.positions[0, 0, 0])
    title = f"{play.describe()}: {play.seconds:.0f} s, attacking the left"
    scene = Scene(
        play.sport, play.hz, play.positions, labels=play.jerseys, title=title, subtitle=result.read_as[0]
    )
    save_video(scene, picture, overwrite=overwrite)
    print(
        f"Read {result.name} as {result.read_as[0]}\nDrew one of its plays in {picture}; nothing was stored"
    )


def info(
    replays: Annotated[str, typer.Argument(help="A store, a fetched set, or demo-basketball.")],
    json: Json = False,
) -> None:
    """Say what a replay store holds."""
    from sportsim.data.replays import Replays, load_replays
    from sportsim.data.splits import SPLITS, UNUSED

    def size(part: Replays) -> dict[str, float]:
        return {"plays": len(part), "games": len(part.games), "minutes": round(part.seconds / 60, 1)}

    store = load_replays(replays)
    splits = {name: size(store.split(name)) for name in SPLITS}
    if unused := store[store.column("split").to_numpy(zero_copy_only=False) == UNUSED]:
        splits[UNUSED] = size(unused)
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
