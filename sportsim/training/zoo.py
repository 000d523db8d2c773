"""How each shipped policy was made: by a recipe, or by fine-tuning another."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from sportsim._util.toml_files import read_toml
from sportsim.data.replays import Replays
from sportsim.training.recipe import load_recipe
from sportsim.training.rl.finetuning import FINETUNE, Finetuning, finetune


@dataclass(frozen=True)
class CardText:
    description: str
    limits: str
    start_from: str | None


def card_text(folder: Path) -> CardText:
    if (folder / FINETUNE).exists():
        run = read_toml(folder / FINETUNE, Finetuning)
        return CardText(run.description, run.caveats, run.policy)
    recipe = load_recipe(folder)
    return CardText(recipe.description, recipe.limits, recipe.training.start_from)


def finetune_again(file: Path, replays: Replays, out: Path, steps: int | None = None) -> None:
    settings = msgspec.structs.asdict(read_toml(file, Finetuning))
    env = settings.pop("env")
    finetune(out=out, replays=replays, **settings | env | ({} if steps is None else {"steps": steps}))
