"""A training run and its folder: recipe, checkpoint, curves and, at the end, the policy."""

import hashlib
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import filelock
import msgspec
import torch
from accelerate import Accelerator
from torch.utils.tensorboard import SummaryWriter

from sportsim.errors import SportsimError
from sportsim.files import replace_file
from sportsim.models.families import build
from sportsim.models.folder import MANIFEST, History, write_policy
from sportsim.sim.policy import Policy
from sportsim.tracking.coverage import Coverage
from sportsim.tracking.replays import Replays, load_replays
from sportsim.tracking.sports import get_sport
from sportsim.training.batches import Batches, fitted_on
from sportsim.training.checkpoint import CHECKPOINT, load_checkpoint, save_checkpoint
from sportsim.training.recipe import RECIPE, Recipe, load_recipe
from sportsim.training.trainer import Trainer, Update

CURVES = "curves"
CHECKPOINT_SECONDS = 20.0
_STEPS_A_POINT = 10  # on the training curves


def train(
    recipe: str | Path | Recipe,
    replays: str | Path | Replays,
    out: str | Path,
    *,
    policy: Policy | None = None,
    overwrite: bool = False,
    progress: Callable[[Update], None] = lambda update: None,
) -> Policy:
    """Train the recipe's model, or `policy`, into the folder `out`. An unfinished run there is resumed."""
    recipe, replays, out = load_recipe(recipe), load_replays(replays), Path(out)
    replays = recipe.plays_of(replays)
    if policy is None:
        if recipe.model is None:
            raise SportsimError("the recipe has no [model] table, and no policy was passed")
        policy = build(recipe.model, get_sport(recipe.sport), recipe.hz, recipe.training.seed)
    policy.sport, policy.hz = policy.sport or replays.sport, policy.hz or recipe.hz or replays.sport.hz
    policy.check_fit(replays.sport, policy.hz, recipe.training.given, [])
    accelerator = Accelerator()
    batches = Batches(replays, policy, recipe.training, accelerator)
    identity = _identity(recipe, replays)

    leads = accelerator.is_main_process
    with _claimed(out, recipe, identity, overwrite) if leads else nullcontext():
        accelerator.wait_for_everyone()
        resuming = (out / CHECKPOINT).exists()
        if not resuming:
            policy.prepare(fitted_on(replays), recipe.training.seed)
        trainer = Trainer(policy, batches, recipe.training, accelerator)
        if resuming:
            trainer.load_state_dict(load_checkpoint(out / CHECKPOINT)["trainer"])
        accelerator.wait_for_everyone()
        with (
            _compiled(policy) if recipe.training.compile else nullcontext(),
            _rough_matmul() if recipe.training.rough_matmul else nullcontext(),
        ):
            for update in _recorded(trainer, out, identity) if leads else trainer.run():
                progress(update)

        # Validation plays chose the weights, so they are no fair test either.
        seen = Coverage.of(replays[replays.column("split").to_numpy(zero_copy_only=False) != "test"])
        policy.trained_on = seen | policy.trained_on if policy.trained_on else seen
        if leads:
            write_policy(policy, out, _history(trainer, fitted_on(replays)))
            (out / CHECKPOINT).unlink(missing_ok=True)
    policy.label = policy.label or str(out)
    return policy.eval()


def _identity(recipe: Recipe, replays: Replays) -> str:
    """A hash of all that a resumed run must share with its beginning."""
    settings = msgspec.json.encode([recipe.sport, recipe.hz, recipe.model, recipe.training])
    return hashlib.sha256(settings + replays.digest.encode()).hexdigest()


@contextmanager
def _claimed(out: Path, recipe: Recipe, identity: str, overwrite: bool) -> Iterator[None]:
    """Hold `out` for this run alone, having checked that nothing in it will be lost."""
    visible = [path for path in out.glob("*") if not path.name.startswith(".")]
    if out.is_file() or (visible and not (out / RECIPE).exists()):
        raise SportsimError(f"{out} holds something other than a training run; choose another path")
    out.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(out / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise SportsimError(f"another process is training into {out}") from error
    try:
        begun = (out / CHECKPOINT).exists()
        same_recipe = (out / RECIPE).exists() and not overwrite and load_recipe(out) == recipe
        if overwrite:  # a finished policy stays until its successor is ready
            (out / CHECKPOINT).unlink(missing_ok=True)
        elif begun and load_checkpoint(out / CHECKPOINT)["identity"] != identity:
            raise SportsimError(
                f"{out} has a run with another recipe or other replays; use --overwrite to drop it"
            )
        elif not begun and (out / MANIFEST).exists():
            raise SportsimError(
                f"{out} already holds a trained policy; choose another path, or use --overwrite"
            )
        elif not begun and visible and not same_recipe:
            raise SportsimError(f"{out} holds another recipe; choose another path, or use --overwrite")
        if not (out / CHECKPOINT).exists():
            shutil.rmtree(out / CURVES, ignore_errors=True)
        if not same_recipe:
            _write_recipe(recipe, out / RECIPE)
        yield
    finally:
        (out / ".lock").unlink(missing_ok=True)
        lock.release()


def _write_recipe(recipe: Recipe, file: Path) -> None:
    def without_none(table: dict) -> dict:
        return {k: without_none(v) if isinstance(v, dict) else v for k, v in table.items() if v is not None}

    replace_file(file, msgspec.toml.encode(without_none(msgspec.to_builtins(recipe))))


@contextmanager
def _compiled(policy: Policy) -> Iterator[None]:
    for part in policy.hot_spots():
        part.forward = torch.compile(part.forward, dynamic=False)
    try:
        with torch._dynamo.config.patch(suppress_errors=True):  # with no C++ compiler, run uncompiled
            yield
    finally:
        for part in policy.hot_spots():
            del part.forward


@contextmanager
def _rough_matmul() -> Iterator[None]:
    before = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("medium")
    try:
        yield
    finally:
        torch.set_float32_matmul_precision(before)


def _recorded(trainer: Trainer, out: Path, identity: str) -> Iterator[Update]:
    """The trainer's updates, with curves drawn and checkpoints saved along the way."""
    saved = time.monotonic()
    # Points logged after the last checkpoint of a killed run are about to be logged again.
    with SummaryWriter(out / CURVES, purge_step=trainer.position.step + 1) as curves:
        for update in trainer.run():
            points = {
                "train": update.train if update.step % _STEPS_A_POINT == 0 else None,
                "validation": update.validation,
            }
            for split, values in points.items():
                for name, value in (values or {}).items():
                    curves.add_scalar(f"{split}/{name}", value, update.step)
            if update.validation or time.monotonic() - saved > CHECKPOINT_SECONDS:
                curves.flush()
                save_checkpoint({"identity": identity, "trainer": trainer.state_dict()}, out / CHECKPOINT)
                saved = time.monotonic()
            yield update


def _history(trainer: Trainer, train: Replays) -> History:
    at, accelerator = trainer.position, trainer.accelerator
    device = accelerator.device.type
    threads = torch.get_num_threads() * accelerator.num_processes
    return History(
        steps=at.step,
        minutes=round(at.seconds / 60, 1),
        device=f"{threads} CPU thread{'s' * (threads > 1)}"
        if device == "cpu"
        else f"{accelerator.num_processes} {device}",
        plays=len(train),
        games=len(train.games),
        data_minutes=round(train.seconds / 60, 1),
        sources=train.sources,
        split_by=train.split_by,
        validation_loss=at.best_loss,
    )
