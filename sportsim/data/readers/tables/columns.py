"""Finding the role of each column of a table, from its name."""

import re
import shlex
from collections.abc import Mapping

from sportsim.errors import SportsimError

# The names that each role goes by, best first, in lower case and without punctuation.
ROLES = {
    "frame": "frame frameid frameidx framenum framenumber frameno frameindex",
    "time": "time t timestamp timeseconds times seconds timems timestampms unixms wallclock datetime",
    "rate": "hz framerate fps",
    "game": "gameid matchid game match",
    "play": "play playid sequence sequenceid clip clipid",
    "period": "period periodid quarter half",
    "team": "teamid team teamname side club teamabbr homeaway groupname",
    "player": "playerid player agentid agent objectid trackid id jersey jerseynumber shirtnumber playername name"
    " personid trackableobject",
    "x": "x xloc locx posx xpos positionx xposition xcoord",
    "y": "y yloc locy posy ypos positiony yposition ycoord",
    "z": "z zloc locz posz zpos positionz zposition zcoord radius",
    "ball_x": "ballx xball",
    "ball_y": "bally yball",
    "ball_z": "ballz zball ballheight",
    "is_ball": "isball",
    "keeper": "isgoalkeeper iskeeper goalkeeper keeper",
    "name": "playername name",
    "jersey": "jersey jerseynumber jerseyno shirtnumber",
    "possession": "teampossession possessionteam possessionteamid ballowningteamid ballowningteam possession",
    "alive": "ballstatus ballstate ballinplay inplay alive",
    "clock": "gameclock clock",
    "shot_clock": "shotclock",
}
WIDE_PAIRS = 4  # of x and y columns, from which a table is wide
_UNIT = re.compile(r"\s*[(\[][^)\]]{1,12}[)\]]$")
_UNIT_WORDS = {
    "m": "m metres meters",
    "cm": "cm",
    "mm": "mm",
    "ft": "ft feet",
    "in": "in inches",
    "yd": "yd yds yard yards",
}
_AXIS = re.compile(r"(?:(.+?)[ _.-]|(.+\d))([xy])|([xy])(?:[ _.-]|(?=\d))(.+)", re.IGNORECASE)
_MEMBER = re.compile(r"(.+)[ _.-]([^ _.-]+)|(\D+)(\d+)")


def normalised(name: str) -> str:
    """`Time (s)` is `time`, and `Player ID` is `playerid`."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", name.strip()).casefold())


def named_units(names: list[str], roles: dict[str, str]) -> str | None:
    """The unit that the columns of positions give in brackets, as `x (yd)` does, if they agree on one."""
    pairs = [(roles["x"], roles.get("y", ""))] if "x" in roles else position_columns(names, roles).values()
    brackets = (_UNIT.search(name.strip()) for pair in pairs for name in pair)
    words = {found[0].strip(" ()[].").casefold() for found in brackets if found}
    units = [unit for unit, spellings in _UNIT_WORDS.items() if words & set(spellings.split())]
    return units[0] if len(units) == 1 else None


def find_roles(names: list[str], stated: Mapping[str, str] | None) -> dict[str, str]:
    """The column of each role that has one."""
    stated, roles = stated or {}, dict[str, str]()
    by_name: dict[str, list[str]] = {}
    for name in names:
        by_name.setdefault(normalised(name), []).append(name)
    for role, name in stated.items():
        if role not in ROLES:
            raise SportsimError(f"unknown role {role!r} for a column; choose from {', '.join(ROLES)}")
        found = [name] if name in names else by_name.get(normalised(name), [])
        if name and len(found) != 1:
            raise SportsimError(f"has no column {name!r}; {listing(names)}")
        roles |= {role: found[0]} if name else {}
    taken = set(roles.values())
    for role in (role for role in ROLES if role not in stated):
        free = (
            [name for name in by_name.get(alias, []) if name not in taken] for alias in ROLES[role].split()
        )
        found = next(filter(None, free), [])
        if len(found) > 1:
            choices = " or ".join(column_option(role, name) for name in found)
            raise SportsimError(f"has both {found[0]!r} and {found[1]!r}; choose with {choices}")
        roles |= {role: found[0]} if found else {}
    return roles


def position_columns(names: list[str], roles: dict[str, str]) -> dict[str, tuple[str, str]]:
    """The x and y columns of each object of a wide table, from names such as `home_7_x` or `x_home_7`."""
    axes: dict[str, dict[str, str]] = {}
    for name in spare_columns(names, roles):
        if found := _AXIS.fullmatch(_UNIT.sub("", name.strip())):
            who, axis = found[1] or found[2] or found[5], found[3] or found[4]
            axes.setdefault(who.casefold(), {})[axis.lower()] = name
    return {who: (pair["x"], pair["y"]) for who, pair in axes.items() if len(pair) == 2}


def split_member(who: str) -> tuple[str, str] | None:
    """The team and the player in `home_7` or `home7`."""
    member = _MEMBER.fullmatch(who)
    return (member[1] or member[3], member[2] or member[4]) if member else None


def spare_columns(names: list[str], roles: dict[str, str]) -> list[str]:
    return [name for name in names if name not in roles.values() and not name.startswith("__index")]


def column_option(role: str, name: str) -> str:
    return f"--column {shlex.quote(f'{role}={name}')}"


def missing(what: str, role: str, names: list[str], roles: dict[str, str]) -> SportsimError:
    """The error for a role that no column has. It offers `--column` only if some column could have it."""
    pairs = position_columns(names, roles).values()
    spare = set(spare_columns(names, roles)).difference(*pairs if len(pairs) >= WIDE_PAIRS else [])
    possible = any("ball" in name.lower() or "ball" not in role for name in spare)
    advice = f"if it has another name, pass --column {role}=NAME" if possible else "add one"
    return SportsimError(f"has no column for {what}; {advice}; {listing(names)}")


def listing(names: list[str], most: int = 40) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"its columns are {', '.join(name[:40] for name in names[:most])}{more}"
