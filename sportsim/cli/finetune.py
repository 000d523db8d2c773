"""`finetune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sportsim.cli.shared import Device, DriverOption, Overwrite, Seed, parse_drivers, progress_bar


def finetune(
    scenario: Annotated[
        str, typer.Argument(help="A scenario's name, such as basketball-attacker, or its file.")
    ],
    policy: Annotated[str, typer.Option(help="The zoo name or folder to start from.")],
    out: Annotated[Path, typer.Option(help="The run's folder. Run the same command again to resume.")],
    replays: Annotated[
        str | None,
        typer.Option(help="A store, or demo-basketball. Needed unless the scenario's file names one."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=0, help="Steps of one agent. Default: 100,000.")] = None,
    anchor: Annotated[
        float | None, typer.Option(min=0, help="How hard it is held to the imitation policy; 0 frees it.")
    ] = None,
    driver: DriverOption = None,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Improve an imitation policy on a scenario's reward, with PPO."""
    from sportsim.training.rl import finetuning

    given = {"steps": steps, "anchor": anchor, "drivers": parse_drivers(driver)}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    with progress_bar() as show:
        model = finetuning.finetune(
            scenario,
            policy,
            out,
            replays=replays,
            overwrite=overwrite,
            progress=lambda done, total: show(f"step {done:,}", done, total),
            seed=seed,
            device=device,
            **settings,
        )
    if returns := [episode["r"] for episode in model.ep_info_buffer or []]:
        print(f"Mean return of the last {len(returns)} episodes: {sum(returns) / len(returns):.2f}")
    print(f"Saved the policy in {out}, and TensorBoard curves in {out / 'curves'}")
