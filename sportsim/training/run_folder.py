"""Locking a training run's folder, and checking that the run may start or resume there."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import msgspec

from sportsim._util.files import replace_file
from sportsim._util.toml_files import read_toml
from sportsim.errors import SportsimError
from sportsim.models.folder import MANIFEST
from sportsim.training.checkpoint import CHECKPOINT, load_checkpoint

CURVES = "curves"


@contextmanager
def locked_run_folder(
    recipe_file: Path, recipe: msgspec.Struct, identity: str, overwrite: bool
) -> Iterator[None]:
    """Lock the file's folder and write the recipe there. A checkpoint is resumed only if it has this `identity`."""
    out = recipe_file.parent
    visible = [path for path in out.glob("*") if not path.name.startswith(".")]
    if out.is_file() or (visible and not recipe_file.exists()):
        raise SportsimError(
            f"{out} holds something other than a training run of this kind; choose another path"
        )
    out.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(out / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise SportsimError(f"another process is training into {out}") from error
    try:
        begun = (out / CHECKPOINT).exists()
        same_recipe = (
            recipe_file.exists() and not overwrite and read_toml(recipe_file, type(recipe)) == recipe
        )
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
            replace_file(recipe_file, msgspec.toml.encode(_without_none(msgspec.to_builtins(recipe))))
        yield
    finally:
        (out / ".lock").unlink(missing_ok=True)
        lock.release()


def _without_none(table: dict) -> dict:
    return {k: _without_none(v) if isinstance(v, dict) else v for k, v in table.items() if v is not None}
