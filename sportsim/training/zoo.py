"""A shipped policy was made by a recipe, or by fine-tuning another."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from sportsim._util.toml_files import read_toml
from sportsim.data.replays import Replays
from sportsim.training.recipe import load_recipe
from sportsim.training.rl.finetuning import FINETUNE, Finetuning, finetune


@dataclass(frozen=True)
class About:
    description: str
    limits: str
    start_from: str | None


def about(folder: Path) -> About:
    if (folder / FINETUNE).exists():
        run = read_toml(folder / FINETUNE, Finetuning)
        return About(run.description, run.caveats, run.policy)
    recipe = load_recipe(folder)
    return About(recipe.description, recipe.limits, recipe.training.start_from)


def finetune_again(file: Path, replays: Replays, out: Path, steps: int | None = None) -> None:
    settings = msgspec.structs.asdict(read_toml(file, Finetuning))
    if steps is not None:
        settings["steps"] = steps
    env = settings.pop("env")
    finetune(out=out, replays=replays, **settings, **env)
