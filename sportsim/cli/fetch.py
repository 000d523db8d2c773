"""`fetch`."""

import sys
from typing import Annotated

import typer

from sportsim.cli.data import WORKERS, Workers
from sportsim.cli.shared import print_table, progress_bar


def fetch(
    name: Annotated[str | None, typer.Argument(help="A public data set. Leave it out to list them.")] = None,
    games: Annotated[
        int | None, typer.Option(min=1, help="How many games. Default: one, or all of --team.")
    ] = None,
    team: Annotated[str | None, typer.Option(help="Only this team's games of sportvu, such as GSW.")] = None,
    workers: Workers = WORKERS,
) -> None:
    """Download real tracking, and make it ready for --replays NAME."""
    from sportsim.data.fetch import run as fetching
    from sportsim.data.fetch.public import load_public_set, public_sets
    from sportsim.data.replays import load_replays

    if name is None:
        sets = {name: load_public_set(name) for name in public_sets()}
        rows = [[name, str(len(found.games) or ""), found.about] for name, found in sets.items()]
        print_table([["Name", "Games", "Content"], *rows], numbers=False)
        return
    public = load_public_set(name)
    print(f"{public.about}\nFrom {public.home} at {public.commit[:8]}\nTerms: {public.terms}", flush=True)
    with progress_bar() as show:
        summary = fetching.fetch(name, games=games, team=team, workers=workers, progress=show)
    replays = load_replays(summary.store)
    if summary.empty:
        print(f"Skipped {len(summary.empty)} published with no tracking: {', '.join(summary.empty)}")
    print(f"{summary.store} holds {replays.seconds / 60:.1f} minutes in {len(replays):,} plays")
    print(f"Try: sportsim render replay --replays {name} --out play.mp4")
    for line in summary.failed:
        print(f"error: skipped {line}", file=sys.stderr)
    raise typer.Exit(1 if summary.failed else 0)
