"""Libraries that only one feature needs."""

from importlib import import_module
from types import ModuleType

from sportsim.errors import SportsimError


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which of sportsim's extras installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise SportsimError(
            f'this needs {error.name}; in a clone of sportsim, run: pip install ".[{extra}]"'
        ) from error
