"""A training run's folder: whether a run may start or resume there, and what it writes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from sportsim._util.files import delete_file
from sportsim._util.outputs import Output, OutputKind, open_output
from sportsim._util.toml_files import read_toml
from sportsim.errors import SportsimError
from sportsim.models.folder import MANIFEST, POLICY, History, write_policy
from sportsim.sim.policy import Policy
from sportsim.training.checkpoint import CHECKPOINT, is_checkpoint, load_checkpoint

CURVES = "curves"


@dataclass(frozen=True)
class Run:
    """What a run is, so that a checkpoint is resumed only by the run that saved it."""

    recipe_file: Path  # where its folder keeps the recipe
    recipe: msgspec.Struct
    identity: str  # a hash of the settings and the replays
    replays: str  # the digest of the replays alone
    source: Path | None = None  # the file that the recipe was read from

    @property
    def stamp(self) -> dict[str, str]:
        """What each checkpoint holds of this."""
        return {"identity": self.identity, "replays": self.replays}


@dataclass(frozen=True)
class RunFolder:
    policy: Output
    recipe: Output | None  # with its draft written; None if the folder holds this recipe already

    def finish(self, policy: Policy, history: History) -> None:
        write_policy(policy, self.policy.draft, history)
        self.policy.commit()
        if self.recipe:
            self.recipe.commit()
        delete_file(self.policy.folder / CHECKPOINT)


@contextmanager
def locked_run_folder(run: Run, overwrite: bool) -> Iterator[RunFolder]:
    """Lock the run's folder, and leave a checkpoint there only if the run is to resume from it."""
    out = run.recipe_file.parent
    with open_output(out, POLICY) as output:
        others = {path.name for path in out.glob("[!.]*")} - {CURVES, CHECKPOINT}
        if others and not run.recipe_file.exists():
            raise SportsimError(
                f"{out} holds something other than a training run of this kind; choose another path"
            )
        output.check()
        if (out / CURVES).is_file():
            raise SportsimError(f"{out / CURVES} is where the curves go; move it, or choose another path")
        if (out / CHECKPOINT).exists(follow_symlinks=False):
            _check_checkpoint(out / CHECKPOINT, run, overwrite)
        elif not overwrite and POLICY.is_in(out):
            raise SportsimError(
                f"{out} already holds a trained policy; choose another path, or use --overwrite"
            )
        elif not overwrite and run.recipe_file.exists() and not _holds(run.recipe_file, run.recipe):
            raise SportsimError(f"{out} holds another recipe; choose another path, or use --overwrite")
        with _drafted_recipe(run) as recipe:
            if recipe and not POLICY.is_in(out):  # a finished policy keeps its recipe until it is replaced
                recipe.commit()
                recipe = None
            yield RunFolder(output, recipe)


def _check_checkpoint(file: Path, run: Run, overwrite: bool) -> None:
    if not is_checkpoint(file):
        raise SportsimError(f"{file} is not a checkpoint of sportsim's; move it, or choose another path")
    try:
        saved = load_checkpoint(file)
        if saved["identity"] != run.identity:
            other = "another recipe" if saved.get("replays") == run.replays else "other replays"
            other = other if "replays" in saved else "another recipe or other replays"
            raise SportsimError(f"{file.parent} has a run with {other}; use --overwrite to drop it")
    except SportsimError:
        if not overwrite:
            raise
        file.unlink()


@contextmanager
def _drafted_recipe(run: Run) -> Iterator[Output | None]:
    """A file that is the user's, or this run's input, stays. The recipe then goes beside it, as NAME.used.toml."""
    file, beside = run.recipe_file, run.recipe_file.with_suffix(".used.toml")

    def is_unedited(found: Path) -> bool:
        """Without a record: it is laid out as we write one, and is older than the policy that it made."""
        with suppress(SportsimError, OSError):
            is_older = found.stat().st_mtime <= (found.parent / MANIFEST).stat().st_mtime
            return is_older and found.read_bytes() == _encode(read_toml(found, type(run.recipe)))
        return False

    kind = OutputKind.of_file(file.name, is_unedited)
    with open_output(file.parent, kind) as output:
        is_input = run.source is not None and run.source.resolve() == file.resolve()
        if (
            is_input
            or beside.exists()
            or (file.exists(follow_symlinks=False) and not output.is_ours(file.name))
        ):
            kind = OutputKind.of_file(beside.name)
    if _holds(file, run.recipe) and not beside.exists():
        yield None
        return
    with open_output(file.parent, kind) as output:
        output.check()
        (output.draft / kind.name).write_bytes(_encode(run.recipe))
        yield output


def _holds(file: Path, recipe: msgspec.Struct) -> bool:
    with suppress(SportsimError, OSError):
        return read_toml(file, type(recipe)) == recipe
    return False


def _encode(recipe: msgspec.Struct) -> bytes:
    return msgspec.toml.encode(_without_none(msgspec.to_builtins(recipe)))


def _without_none(table: dict) -> dict:
    return {k: _without_none(v) if isinstance(v, dict) else v for k, v in table.items() if v is not None}
