"""A policy's folder: `policy.json` and `weights.safetensors`. docs/zoo.md describes the format."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
import safetensors
import safetensors.torch
import torch

from sportsim._util.outputs import OutputKind, open_output, writing_file, writing_folder
from sportsim._util.records import read_whole
from sportsim._util.versions import Versioned, read_versioned
from sportsim.data.coverage import Coverage
from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.models.families import ModelSettings, build
from sportsim.models.steered import HeadSettings, Steered
from sportsim.sim.policy import Policy
from sportsim.sports import check_definition, get_sport

FORMAT, VERSION = "sportsim-policy", 1
MANIFEST = "policy.json"
WEIGHTS = "weights.safetensors"
ZOO = Path(str(files("sportsim.zoo")))
# The zoo's policies that learned from the same plays share one file in this folder, named by its hash.
SIGNATURES = "signatures"


class History(msgspec.Struct):
    """How a policy was trained."""

    steps: int
    minutes: float
    device: str
    plays: int
    games: int
    data_minutes: float
    sources: list[str]
    split_by: str
    validation_loss: float | None
    replays: str | None = None  # the digest of the training plays; None in 0.1.0's policies

    @classmethod
    def of(
        cls,
        train: Replays,
        steps: int,
        seconds: float,
        device: str,
        ranks: int = 1,
        loss: float | None = None,
    ) -> History:
        """`ranks` is the number of processes that trained it."""
        threads = torch.get_num_threads() * ranks
        hardware = f"{threads} CPU thread{'s' * (threads > 1)}" if device == "cpu" else f"{ranks} {device}"
        data = len(train), len(train.games), round(train.seconds / 60, 1), train.sources, train.split_by
        return cls(steps, round(seconds / 60, 1), hardware, *data, loss, train.digest)


class Manifest(Versioned):
    sport: str
    hz: Annotated[float, msgspec.Meta(gt=0)]
    model: ModelSettings | None  # None for a class of the user's own
    parameters: int
    weights_sha256: str
    history: History | None
    trained_on: Coverage | None
    heads: HeadSettings | None = None  # of a fine-tuned policy, which steer `model`
    sport_definition: dict[str, Any] | None = None  # None in 0.1.0's policies
    shared_signatures: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{16}\.npy$")] | None = None


def _recognise(folder: Path) -> list[str]:
    """A manifest laid out as we write it, on one line with no other fields, and the weights that it names."""
    with suppress(SportsimError):
        _read_files(lambda name: folder / name)
        text = (folder / MANIFEST).read_bytes()
        fields = msgspec.json.decode(text)
        if text == msgspec.json.encode(fields) and set(fields) <= set(Manifest.__struct_fields__):
            return [MANIFEST, WEIGHTS]
    return []


POLICY = OutputKind("policy", (MANIFEST, WEIGHTS), _recognise, may_wait=True)


def save_policy(policy: Policy, path: str | Path, overwrite: bool = False) -> None:
    """Write a policy as a folder that `load_policy` reads.

    Args:
        policy: Any policy that has a sport and a rate of its own.
        path: The folder to make.
        overwrite: Whether to replace a policy that is already there.
    """
    with writing_folder(path, overwrite, POLICY) as draft:
        write_policy(policy, draft)


def write_policy(policy: Policy, folder: Path, history: History | None = None) -> None:
    """Write the two files into a draft folder."""
    if policy.sport is None or policy.hz is None:
        raise SportsimError(f"{policy.name} has no sport and rate of its own, so there is nothing to save")
    weights = weights_of(policy)
    base, heads = (policy.base, policy.head_settings) if isinstance(policy, Steered) else (policy, None)
    settings = getattr(base, "settings", None)
    manifest = Manifest(
        FORMAT,
        VERSION,
        policy.sport.name,
        policy.hz,
        settings if isinstance(settings, ModelSettings) else None,
        sum(value.numel() for value in list(policy.parameters()) or policy.state_dict().values()),
        hashlib.sha256(weights).hexdigest(),
        history,
        policy.trained_on,
        heads,
        policy.sport.definition(scales=True),
    )
    (folder / WEIGHTS).write_bytes(weights)
    (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest, order="deterministic"))


def weights_of(module: torch.nn.Module) -> bytes:
    state = {name: value.detach().cpu().contiguous().clone() for name, value in module.state_dict().items()}
    return safetensors.torch.save(state)


def install_policy(source: Path, folder: Path) -> None:
    """Replace the policy in a `folder` of the zoo, whatever else the folder holds."""
    manifest, weights = read_whole(source, POLICY.name, _read_files)
    if manifest.trained_on and (signatures := manifest.trained_on.signatures):
        manifest.shared_signatures = f"{hashlib.sha256(signatures).hexdigest()[:16]}.npy"
        manifest.trained_on.signatures = b""
        if not (shared := folder.parents[1] / SIGNATURES / manifest.shared_signatures).exists():
            with writing_file(shared, overwrite=False) as draft, draft.open("wb") as file:
                np.save(file, np.frombuffer(signatures, np.uint8))
    with open_output(folder, POLICY) as output:
        (output.draft / WEIGHTS).write_bytes(weights)
        (output.draft / MANIFEST).write_bytes(msgspec.json.encode(manifest, order="deterministic"))
        output.commit()


def _trained_on(manifest: Manifest, folder: Path) -> Coverage:
    coverage = manifest.trained_on or Coverage()
    if manifest.shared_signatures is None:
        return coverage
    for zoo in folder.parent.parent, ZOO:  # the folder may have been copied out of the zoo
        if (shared := zoo / SIGNATURES / manifest.shared_signatures).exists():
            return msgspec.structs.replace(coverage, signatures=np.load(shared).tobytes())
    return msgspec.structs.replace(coverage, complete=False)


def read_manifest(folder: Path) -> Manifest:
    return read_whole(folder, POLICY.name, lambda located: _read_manifest(located(MANIFEST)))


def _read_manifest(file: Path) -> Manifest:
    return read_versioned(file, Manifest, FORMAT, VERSION, "a sportsim policy")


def _read_files(located: Callable[[str], Path]) -> tuple[Manifest, bytes]:
    manifest, file = _read_manifest(located(MANIFEST)), located(WEIGHTS)
    try:
        weights = file.read_bytes()
    except OSError as error:
        raise SportsimError(f"{file.parent} is damaged: {error}") from error
    if hashlib.sha256(weights).hexdigest() != manifest.weights_sha256:
        raise SportsimError(f"{file.parent} is damaged: {WEIGHTS} is not the file that was saved")
    return manifest, weights


def read_policy(folder: Path, into: Policy | None = None) -> Policy:
    """The policy in `folder`. Nothing in it is run, so a user's own class must be passed as `into`."""
    manifest, weights = read_whole(folder, POLICY.name, _read_files)
    if into is not None:
        policy = into
    elif manifest.model is not None:
        policy = build(manifest.model, get_sport(manifest.sport), manifest.hz)
    else:
        raise SportsimError(f"{folder} holds a model of your own; load it with load_policy(path, into=model)")
    if policy.sport is not None:
        check_definition(policy.sport, manifest.sport_definition or {}, folder)
    if manifest.heads:
        policy = Steered(policy, manifest.heads)
    try:
        policy.load_state_dict(safetensors.torch.load(weights))
    except safetensors.SafetensorError as error:
        raise SportsimError(f"{folder} is damaged: {error}") from error
    except RuntimeError as error:
        detail = " ".join(str(error).split())[:200]
        raise SportsimError(f"the weights in {folder} do not fit the model: {detail}") from error
    policy.trained_on = _trained_on(manifest, folder)
    return policy.eval()
