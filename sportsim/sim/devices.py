"""Where work runs."""

from typing import TYPE_CHECKING

import torch

from sportsim._util.processes import launched
from sportsim.errors import SportsimError

if TYPE_CHECKING:
    from accelerate import Accelerator


def checked_device(name: str | torch.device) -> torch.device:
    """`"auto"` is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SportsimError(f"cannot use device {str(name)!r}: {str(error).splitlines()[0]}") from error


def accelerator_on(device: str | torch.device) -> Accelerator:
    """Joins the launcher's other processes, if there are any. Each then has its own GPU."""
    from accelerate import Accelerator

    wanted = checked_device(device)
    if wanted.type == "cuda" and not launched():
        torch.cuda.set_device(wanted)
    try:
        return Accelerator(cpu=wanted.type == "cpu")
    except ValueError as error:  # accelerate keeps to the first device that a process asks for
        raise SportsimError(f"cannot train on {wanted} in this process: {error}") from error
