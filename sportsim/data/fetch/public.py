"""The public data sets listed in replays/public/, and where they are kept once fetched."""

import os
from importlib.resources import files
from pathlib import Path

import msgspec

from sportsim._util.files import expanded
from sportsim._util.toml_files import read_toml
from sportsim.errors import SportsimError


class PublicSet(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """In `base` and `files`, {home}, {commit} and {game} stand for their values."""

    about: str
    home: str
    commit: str
    terms: str
    base: str
    files: list[str]  # of one game
    games: list[str] = []  # none if the set comes in one piece
    other_files: dict[str, list[str]] = {}  # of the games that differ
    folder: str | None = None  # the part of a repository's archive that is the set
    names_teams: bool = False  # whether games' names end in VISITOR.at.HOME
    extra: str | None = None  # the extra that installs kloppy, if the set needs it

    def urls(self, game: str) -> list[str]:
        values = {"home": self.home, "commit": self.commit, "game": game}
        return [f"{self.base}/{file}".format(**values) for file in self.other_files.get(game, self.files)]

    def games_of(self, team: str) -> list[str]:
        if not self.names_teams:
            raise SportsimError("only sportvu's games can be chosen by team")
        teams = {game: game.split(".")[-3::2] for game in self.games}
        if chosen := [game for game in self.games if team.strip().upper() in teams[game]]:
            return chosen
        known = sorted({name for pair in teams.values() for name in pair})
        raise SportsimError(f"unknown team {team!r}; choose from {', '.join(known)}")


def public_sets() -> dict[str, Path]:
    """Each set's name, and the file that describes it."""
    return {
        file.stem: file for file in sorted(Path(str(files("sportsim.bundled") / "public")).glob("*.toml"))
    }


def load_public_set(name: str) -> PublicSet:
    known = public_sets()
    if name not in known:
        raise SportsimError(f"unknown data set {name!r}; choose from {', '.join(known)}")
    return read_toml(known[name], PublicSet)


def cache_folder() -> Path:
    if chosen := os.environ.get("SPORTSIM_CACHE"):
        return expanded(chosen)
    import pooch

    return Path(pooch.os_cache("sportsim"))


def fetched_store(name: str) -> Path:
    return cache_folder() / f"{name}.replays"
