"""A run's state in one safetensors file, replaced whole, so a kill at any moment leaves a good one."""

import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from sportsim._util.files import replace_file
from sportsim.errors import SportsimError

CHECKPOINT = "checkpoint.safetensors"
CHECKPOINT_SECONDS = 20.0
VERSION = "1"


def save_checkpoint(state: dict[str, Any], file: Path) -> None:
    """`state` is any nest of dicts, lists, tensors and plain values."""
    tensors: dict[str, Tensor] = {}

    def pack(value: Any) -> Any:
        if isinstance(value, Tensor):
            # A matrix's memory layout affects how its products round, so an exact resume must keep it.
            if value.ndim == 2 and not value.is_contiguous() and value.T.is_contiguous():
                return {"transposed": pack(value.T)}
            tensors[name := str(len(tensors))] = value.detach().cpu().contiguous().clone()
            return {"tensor": name}
        if isinstance(value, dict):  # as pairs, since an optimiser's keys are numbers
            return {"items": [[key, pack(item)] for key, item in value.items()]}
        return [pack(item) for item in value] if isinstance(value, list | tuple) else value

    metadata = {"version": VERSION, "state": json.dumps(pack(state))}
    replace_file(file, safetensors.torch.save(tensors, metadata))


def is_checkpoint(file: Path) -> bool:
    """Whether `save_checkpoint` wrote the file, in any version."""
    try:
        with safetensors.safe_open(file, "pt") as saved:
            return not file.is_symlink() and set(saved.metadata() or {}) == {"version", "state"}
    except safetensors.SafetensorError, OSError:
        return False


def load_checkpoint(file: Path) -> dict[str, Any]:
    try:
        with safetensors.safe_open(file, "pt") as saved:

            def unpack(value: Any) -> Any:
                if isinstance(value, dict):
                    if "transposed" in value:
                        return unpack(value["transposed"]).T
                    if "tensor" in value:
                        return saved.get_tensor(value["tensor"]).clone()
                    return {key: unpack(item) for key, item in value["items"]}
                return [unpack(item) for item in value] if isinstance(value, list) else value

            if saved.metadata()["version"] != VERSION:
                raise ValueError("another version of sportsim wrote it")
            return unpack(json.loads(saved.metadata()["state"]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise SportsimError(f"{file} cannot be resumed ({error}); start again with --overwrite") from error
