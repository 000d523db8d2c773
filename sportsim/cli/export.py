"""The `export` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sportsim.cli.shared import (
    Device,
    DriverOption,
    Overwrite,
    ReplaysOption,
    RulesOption,
    Seed,
    load_sources,
)
from sportsim.errors import SportsimError


def export(
    replays: ReplaysOption,
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file.")],
    policy: Annotated[
        str, typer.Argument(help="A policy or a matchup, for its rollouts; or `replay`.")
    ] = "replay",
    split: Annotated[str, typer.Option(help="train, validation, test or all.")] = "all",
    drive: Annotated[
        list[str] | None, typer.Option(help="An agent or group for the policy. Default: all it can.")
    ] = None,
    driver: DriverOption = None,
    rules: RulesOption = None,
    burn_in: Annotated[int, typer.Option(min=1, help="Frames replayed first.")] = 10,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Frames generated. Default: 40, or under rules the whole possession."),
    ] = None,
    stride: Annotated[int, typer.Option(min=1, help="Frames between the starts of windows.")] = 25,
    samples: Annotated[int, typer.Option(min=1, max=1000, help="Futures of each window.")] = 1,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Write plays, or a policy's rollouts of them, as a table with a row for each agent in each frame."""
    from sportsim.data import export as exporting
    from sportsim.data.replays import load_replays

    plays = load_replays(replays).split(split)
    source: Any = plays
    if policy != "replay" or driver or rules:
        from sportsim.models.matchups import shared_hz
        from sportsim.rollouts import rollout_in_blocks

        drivers = load_sources([policy], driver, drive, plays.sport.name)[0].drivers
        source = rollout_in_blocks(
            plays,
            drivers,
            burn_in=burn_in,
            steps=steps or (None if rules else 40),
            stride=stride,
            hz=shared_hz(drivers.values(), plays.sport, bool(rules)),
            rules=rules,
            samples=samples,
            seed=seed,
            device=device,
        )
    elif drive:
        raise SportsimError("--drive needs a policy")
    print(f"Wrote {exporting.export(source, out, overwrite):,} rows to {out}")
