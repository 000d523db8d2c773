"""A training run and its folder: recipe, checkpoint, curves and, at the end, the policy."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from sportsim._util.files import expanded
from sportsim.data.coverage import Coverage
from sportsim.data.replays import Replays, load_replays
from sportsim.errors import SportsimError
from sportsim.models.families import build
from sportsim.models.folder import History
from sportsim.models.loading import load_weights
from sportsim.sim.devices import accelerator_on
from sportsim.sim.policy import Policy
from sportsim.sports import get_sport
from sportsim.training.checkpoint import CHECKPOINT, CHECKPOINT_SECONDS, load_checkpoint, save_checkpoint
from sportsim.training.imitation.batches import Batches, training_plays
from sportsim.training.imitation.trainer import Trainer, Update
from sportsim.training.recipe import RECIPE, Recipe, load_recipe, recipe_file
from sportsim.training.run_folder import CURVES, Run, locked_run_folder

_STEPS_A_POINT = 10  # on the training curves


def train(
    recipe: str | Path | Recipe,
    replays: str | Path | Replays,
    out: str | Path,
    *,
    policy: Policy | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    device: str | torch.device = "auto",
    overwrite: bool = False,
    progress: Callable[[Update], None] = lambda update: None,
) -> Policy:
    """Train a policy to imitate the training split. Returns it with the weights that did best on validation.

    Args:
        recipe: The model and how to train it: a TOML file, a zoo name, a policy's folder or a `Recipe`.
        replays: The plays, or their store's path or name.
        out: The run's folder, which ends up as a policy. The same run, left unfinished there, is resumed.
        policy: A model of your own, to train in place of the recipe's.
        steps: A budget of steps, in place of the recipe's budget.
        minutes: A budget of time, in place of the recipe's budget.
        device: A torch device. "auto" is CUDA where there is one.
        overwrite: Whether to replace a finished run in `out`, or an unfinished one with other settings.
        progress: Called after each step with an `Update`, which holds the step's number and losses.
    """
    replays = load_replays(replays)
    source = None if isinstance(recipe, Recipe) else recipe_file(recipe, replays.sport.name)
    recipe, out = load_recipe(source or recipe).with_budget(steps, minutes), expanded(out)
    own_model = policy
    replays = recipe.plays_of(replays)
    if policy is None:
        if recipe.model is None:
            raise SportsimError("the recipe has no [model] table, and no policy was passed")
        policy = build(recipe.model, get_sport(recipe.sport), recipe.hz, recipe.training.seed)
    policy.sport, policy.hz = policy.sport or replays.sport, policy.hz or recipe.hz or replays.sport.hz
    policy.check_fit(replays.sport, policy.hz, recipe.training.given, [])
    if recipe.training.start_from:
        load_weights(policy, recipe.training.start_from)
    accelerator = accelerator_on(device)
    batches = Batches(replays, policy, recipe.training, accelerator)
    run = Run(out / RECIPE, recipe, _identity(recipe, replays, own_model), replays.digest, source)

    leads = accelerator.is_main_process
    with locked_run_folder(run, overwrite) if leads else nullcontext() as folder:
        accelerator.wait_for_everyone()
        resuming = (out / CHECKPOINT).exists()
        if not resuming and not recipe.training.start_from:
            policy.prepare(training_plays(replays), recipe.training.seed)
        trainer = Trainer(policy, batches, recipe.training, accelerator)
        if resuming:
            trainer.load_state_dict(load_checkpoint(out / CHECKPOINT)["trainer"])
        accelerator.wait_for_everyone()
        with (
            _compiled(policy) if recipe.training.compile else nullcontext(),
            _rough_matmul() if recipe.training.rough_matmul else nullcontext(),
        ):
            for update in _recorded(trainer, out, run) if leads else trainer.run():
                progress(update)

        # Validation plays chose the weights, so they are no fair test either.
        seen = Coverage.of(replays[np.isin(replays.column("split").to_pylist(), ["train", "validation"])])
        policy.trained_on = seen | policy.trained_on if policy.trained_on else seen
        if folder:
            at, hardware = trainer.state, (accelerator.device.type, accelerator.num_processes)
            history = History.of(training_plays(replays), at.step, at.seconds, *hardware, at.best_loss)
            folder.finish(policy, history)
    policy.label = policy.label or str(out)
    return policy.eval()


def _identity(recipe: Recipe, replays: Replays, own_model: Policy | None) -> str:
    """A hash of all that a resumed run must share with its beginning."""
    settings = msgspec.json.encode([recipe.sport, recipe.hz, recipe.model, recipe.training])
    if own_model is not None:
        shapes = {name: tuple(value.shape) for name, value in own_model.state_dict().items()}
        settings += msgspec.json.encode(shapes)
    return hashlib.sha256(settings + replays.digest.encode()).hexdigest()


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


def _recorded(trainer: Trainer, out: Path, run: Run) -> Iterator[Update]:
    """The trainer's updates, with curves drawn and checkpoints saved along the way."""
    saved = time.monotonic()
    # TensorBoard drops the points from this step on that an earlier or a killed run logged.
    with SummaryWriter(out / CURVES, purge_step=trainer.state.step + 1) as curves:
        for update in trainer.run():
            losses = update.train if update.step % _STEPS_A_POINT == 0 else None
            for split, values in {"train": losses, "validation": update.validation}.items():
                for name, value in (values or {}).items():
                    curves.add_scalar(f"{split}/{name}", value, update.step)
            if update.validation or time.monotonic() - saved > CHECKPOINT_SECONDS:
                curves.flush()
                save_checkpoint(run.stamp | {"trainer": trainer.state_dict()}, out / CHECKPOINT)
                saved = time.monotonic()
            yield update
