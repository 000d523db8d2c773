"""Reading the JSON file that says what a folder is, and in which version of its format."""

from pathlib import Path

import msgspec

from sportsim.errors import SportsimError


class Versioned(msgspec.Struct):
    format: str
    version: int


def read_versioned[T: Versioned](file: Path, kind: type[T], format: str, version: int, what: str) -> T:
    """Decode `file`, or say whether its folder is missing, foreign, too new or damaged."""
    folder = file.parent
    if not file.is_file():
        raise SportsimError(
            f"{folder} is not {what}: it has no {file.name}" if folder.exists() else f"{folder} not found"
        )
    text = file.read_bytes()
    try:
        if msgspec.json.decode(text, type=dict).get("format") != format:
            raise SportsimError(f"{folder} is not {what}: its {file.name} is another program's")
        found = msgspec.json.decode(text, type=Versioned).version
        if found > version:
            raise SportsimError(
                f"{folder} has format version {found}, newer than {version}; upgrade sportsim"
            )
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise SportsimError(f"{folder} is damaged: {file.name}: {error}") from error
