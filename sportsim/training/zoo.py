"""How each shipped policy was made: by a recipe, or by fine-tuning another."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from sportsim._util.names import OURS
from sportsim._util.toml_files import read_toml
from sportsim.data.replays import Replays
from sportsim.models.folder import History, read_manifest
from sportsim.models.loading import label_of
from sportsim.training.imitation.batches import training_plays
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
    start = recipe.training.start_from
    return CardText(recipe.description, recipe.limits, start and label_of(start))


def finetune_again(
    file: Path, replays: Replays, out: Path, steps: int | None = None, overwrite: bool = False
) -> None:
    settings = msgspec.structs.asdict(read_toml(file, Finetuning))
    env = settings.pop("env")
    settings |= env | ({} if steps is None else {"steps": steps})
    settings["policy"] = OURS + settings["policy"]
    finetune(out=out, replays=replays, overwrite=overwrite, **settings)


def replays_difference(folder: Path, file: Path, replays: Replays) -> str | None:
    """How the plays that trained the policy in `folder` differ from those that the recipe in `file` would take."""
    is_tuned = file.name == FINETUNE
    train = replays.split("train") if is_tuned else training_plays(load_recipe(file).plays_of(replays))
    then, now = read_manifest(folder).history, History.of(train, 0, 0, "cpu")
    if then is None:
        return "plays that it does not record"
    before, after = (
        f"{one.plays:,} plays of {one.games} games ({one.data_minutes} minutes; {', '.join(one.sources)})"
        for one in (then, now)
    )
    if before != after:
        return f"{before}, but these replays have {after} to train on"
    return (
        None
        if then.replays in (None, now.replays)
        else f"{before} whose positions differ from these replays'"
    )
