"""`fit-rules`."""

from pathlib import Path
from typing import Annotated

import typer

from sportsim.cli.shared import Overwrite, ReplaysOption


def fit_rules(
    replays: ReplaysOption,
    play_by_play: Annotated[
        Path, typer.Option(help="A folder or archive of the NBA's play-by-play CSV files.")
    ],
    shot_log: Annotated[Path, typer.Option(help="The NBA's shot log, which has the nearest defender.")],
    shot_chart: Annotated[Path, typer.Option(help="The shot chart of the logs' season.")],
    out: Annotated[Path, typer.Option(help="A .toml file, which can then be given as `rules`.")],
    overwrite: Overwrite = False,
) -> None:
    """Fit basketball's shots, fouls, passes and turnovers to the training games."""
    import msgspec

    from sportsim._util.outputs import writing_file
    from sportsim.data.replays import load_replays
    from sportsim.training.rules import run

    with writing_file(out, overwrite) as draft:
        fitted = run.fit_rules(load_replays(replays), play_by_play, shot_log, shot_chart)
        draft.write_bytes(msgspec.toml.encode(fitted))
    print(f"Wrote {out}")
