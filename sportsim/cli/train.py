"""`train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sportsim.cli.shared import Device, Overwrite, ReplaysOption, progress_bar

if TYPE_CHECKING:
    from sportsim.data.replays import Replays
    from sportsim.training.imitation.trainer import Update


def train(
    recipe: Annotated[str, typer.Argument(help="A recipe file, or a zoo name to use that policy's recipe.")],
    replays: ReplaysOption,
    out: Annotated[Path, typer.Option(help="The run's folder. Run the same command again to resume.")],
    steps: Annotated[int | None, typer.Option(min=1, help="Replaces the recipe's budget.")] = None,
    minutes: Annotated[float | None, typer.Option(min=0.001, help="Replaces the recipe's budget.")] = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Train a policy to imitate the training split of some replays."""
    from sportsim.data.replays import load_replays

    run_recipe(recipe, load_replays(replays), out, steps, minutes, overwrite, device)
    print(f"Score it with: sportsim evaluate {out} --replays {replays}")


def run_recipe(
    recipe: str | Path,
    replays: Replays,
    out: Path,
    steps: int | None,
    minutes: float | None = None,
    overwrite: bool = False,
    device: str = "auto",
) -> None:
    from sportsim.training.imitation import run
    from sportsim.training.recipe import load_recipe

    store = load_recipe(recipe, replays.sport.name).plays_of(replays)
    print(f"Training {out} on {len(store.split('train')):,} plays, split by {store.split_by}", flush=True)
    with progress_bar() as show:

        def report(update: Update) -> None:
            show(f"step {update.step}, loss {update.train['loss']:.3f}", update.done, 1)
            if update.validation:
                scores = ", ".join(f"{name} {value:.4f}" for name, value in update.validation.items())
                print(
                    f"{update.done:4.0%} step {update.step} ({update.stage}): validation {scores}", flush=True
                )

        run.train(
            recipe,
            store,
            out,
            steps=steps,
            minutes=minutes,
            device=device,
            overwrite=overwrite,
            progress=report,
        )
    print(f"Saved the policy in {out}")
