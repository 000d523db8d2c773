"""Reading the TOML files that users write: recipes and scenarios."""

from pathlib import Path
from typing import Annotated

import msgspec

from sportsim.errors import SportsimError

type Count = Annotated[int, msgspec.Meta(ge=1)]
type Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
MAX_BYTES = 1 << 20


def read_toml[T](file: Path, kind: type[T]) -> T:
    if file.stat().st_size > MAX_BYTES:
        raise SportsimError(f"{file} is larger than the limit of {MAX_BYTES:,} bytes for a settings file")
    try:
        return msgspec.toml.decode(file.read_text("utf-8-sig"), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SportsimError(f"{file}: {error}") from error
