"""What a user asks to have scored, by the name of its row."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from sportsim._util.names import OURS
from sportsim.errors import SportsimError
from sportsim.models.loading import BASELINES, PolicySource, label_of
from sportsim.models.matchups import matchup_name
from sportsim.sim.policy import Policy
from sportsim.sports import GROUPS, Sport

type Entry = PolicySource | Mapping[str, PolicySource]  # a policy, or a matchup's drivers
type Entries = Entry | Iterable[Entry] | Mapping[str, Entry]


def labelled(entries: Entries, sport: Sport) -> dict[str, Entry]:
    """A dict is one matchup if it gives only agents and groups their drivers. Any other dict names its rows."""
    if isinstance(entries, Mapping) and not _is_matchup(entries, sport):
        return {label: _checked(entry, sport) for label, entry in entries.items()}
    rows: dict[str, Entry] = {}
    several = isinstance(entries, Iterable) and not isinstance(entries, str | Mapping)
    for given in entries if isinstance(entries, Iterable) and several else [entries]:
        entry = _checked(given, sport)
        if rows.setdefault(label := _label(entry), entry) != entry:
            raise SportsimError(f"two policies are called {label}; pass a dict that names them")
    return rows


def _is_matchup(entries: Mapping[str, object], sport: Sport) -> bool:
    named = set(entries) <= {"all", *GROUPS, *sport.agents}
    return bool(entries) and named and not any(isinstance(entry, Mapping) for entry in entries.values())


def _checked(entry: object, sport: Sport) -> Entry:
    if isinstance(entry, Mapping):
        sport.select(entry)
        if all(driver == "replay" for driver in [_source(driver) for driver in entry.values()]):
            raise SportsimError("a matchup needs a policy for at least one agent")
        return entry if set(entry) != {"all"} else _checked(entry["all"], sport)
    return next((name for name in BASELINES if _source(entry) == OURS + name), _source(entry))


def _source(source: object) -> PolicySource:
    if not isinstance(source, str | Path | Policy):
        raise SportsimError(
            f"only a policy, its name or its folder can be scored, not a {type(source).__name__}"
        )
    return source


def _label(entry: Entry) -> str:
    if isinstance(entry, Mapping):
        return matchup_name({agent: _label(driver) for agent, driver in entry.items()})
    return entry.name if isinstance(entry, Policy) else label_of(entry)
