"""The `export` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sportsim.cli.shared import Device, Overwrite, ReplaysOption, Seed
from sportsim.errors import SportsimError


def export(
    replays: ReplaysOption,
    out: Annotated[Path, typer.Option(help="A .csv or .parquet file.")],
    policy: Annotated[
        str, typer.Argument(help="A zoo name, a baseline or a policy folder, for its rollouts; or `replay`.")
    ] = "replay",
    split: Annotated[str, typer.Option(help="train, validation, test or all.")] = "all",
    drive: Annotated[
        list[str] | None, typer.Option(help="An agent or group for the policy. Default: all it can.")
    ] = None,
    burn_in: Annotated[int, typer.Option(min=1, help="Frames replayed first.")] = 10,
    steps: Annotated[int, typer.Option(min=1, help="Frames generated.")] = 40,
    stride: Annotated[int, typer.Option(min=1, help="Frames between the starts of windows.")] = 25,
    samples: Annotated[int, typer.Option(min=1, max=1000, help="Futures of each window.")] = 1,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Write plays, or a policy's rollouts of them, as a table with a row for each agent in each frame."""
    from sportsim.data import export as exporting
    from sportsim.data.replays import load_replays

    source: Any = load_replays(replays).split(split)
    if policy != "replay":
        from sportsim.models.loading import load_policy
        from sportsim.sim.rollout import rollout_blocks

        driver = load_policy(policy, sport=source.sport.name)
        windows, drivers = source.windows(burn_in + steps, stride, driver.hz), drive or driver.drives
        source = rollout_blocks(
            windows,
            [dict.fromkeys(drivers, driver)],
            burn_in=burn_in,
            samples=samples,
            seed=seed,
            device=device,
        )
    elif drive:
        raise SportsimError("--drive needs a policy")
    print(f"Wrote {exporting.export(source, out, overwrite):,} rows to {out}")
