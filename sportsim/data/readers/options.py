"""What a user states about files that do not describe themselves. `import_files` explains each option."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sportsim.data.readers.coordinates import AXES, ORIGINS, UNITS
from sportsim.data.readers.limits import check_rate
from sportsim.errors import SportsimError
from sportsim.sports import get_sport

FORMATS = ("sportvu", "scoring", "table", "stats", "stats-soccer", "led", "groupnet", "vendor")
TIME_DIRECTIONS = ("rising", "falling")


@dataclass(frozen=True)
class ImportOptions:
    """Whatever is None is worked out from the data, if the data leaves only one answer."""

    format: str | None = None
    sport: str | None = None
    columns: Mapping[str, str] | None = None  # a role to its column; "" for none
    hz: float | None = None
    units: str | None = None
    origin: str | None = None
    field: tuple[float, float] | None = None  # length and width, in `units` or else the sport's own
    long_axis: str | None = None
    flip_y: bool = False
    time_direction: str | None = None
    ball: str | None = None
    teams: Sequence[str] | None = None
    game: str | None = None  # the id of a game whose file has none

    def __post_init__(self) -> None:
        if self.origin == "center":
            object.__setattr__(self, "origin", "centre")
        _check_choice("format", self.format, FORMATS)
        _check_choice("units", self.units, UNITS)
        _check_choice("origin", self.origin, ORIGINS)
        _check_choice("long axis", self.long_axis, AXES)
        _check_choice("time direction", self.time_direction, TIME_DIRECTIONS)
        if self.teams is not None and (isinstance(self.teams, str) or len(self.teams) < 2):
            raise SportsimError(f"teams must name at least two, not {self.teams!r}")
        if self.sport is not None:
            get_sport(self.sport)
        if self.hz is not None:
            check_rate(self.hz)
        if self.field is not None and not (len(self.field) == 2 and 0 < self.field[1] <= self.field[0] < 1e6):
            raise SportsimError(f"field must be a length and a smaller width, not {self.field}")


def _check_choice(name: str, value: str | None, known: Collection[str]) -> None:
    if value is not None and value not in known:
        raise SportsimError(f"unknown {name} {value!r}; choose from {', '.join(known)}")
