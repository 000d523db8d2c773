"""Choosing the plays to score, so that no policy is silently scored on what it learned from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sportsim.data.replays import Replays
from sportsim.data.signatures import recognisable
from sportsim.errors import SportsimError
from sportsim.sim.policy import Policy

_HOW = {
    "game": "split by game",
    "possession": "split by possession, as there are too few games to split by game",
    "user": "as given with the plays",
    "publisher": "the benchmark's published split",
}
_TOO_FAINT = "they are too short or too still to be recognised by their positions"
_NO_RECORD = "some of its training was not recorded, or only by ids and exact copies"


@dataclass(frozen=True)
class ScoredPlays:
    replays: Replays
    split: str
    notes: list[str]
    seen: dict[str, int]  # for each policy that has any: how many of these plays it was trained on
    unchecked: dict[
        str, int
    ]  # for each policy that has any: how many it may have been, for all that we can tell

    def summary(self) -> dict[str, object]:
        counts = {"plays": len(self.replays), "games": len(self.replays.games), "trained_on_plays": self.seen}
        return {
            "split": self.split,
            "split_by": self.replays.split_by,
            **counts,
            "unchecked_plays": self.unchecked,
        }


def choose_plays(replays: Replays, split: str | None, policies: Mapping[str, Policy]) -> ScoredPlays:
    """The test split, less any play that a policy was trained on.

    A split that is asked for by name, or a benchmark's, is scored whole, and such policies are marked.
    """
    name = split or "test"
    plays = replays.split(name)
    if not len(plays):
        raise SportsimError(f"the {name} split has no plays; choose another with --split")
    overlaps = {label: p.trained_on.overlaps(plays) for label, p in policies.items() if p.trained_on}
    overlaps = {label: overlap for label, overlap in overlaps.items() if overlap.any()}
    notes = []
    if overlaps and split is None and replays.split_by != "publisher":
        leaked, who = np.any(list(overlaps.values()), 0), ", ".join(overlaps)
        if leaked.all():
            raise SportsimError(
                f"{who} was trained on all {len(plays)} test plays, or on their games; "
                "to score them anyway, marked as such, pass --split test or --split all"
            )
        notes.append(f"{leaked.sum()} test plays are left out, because {who} was trained on them.")
        plays, overlaps = plays[~leaked], {}
    seen = {label: int(overlap.sum()) for label, overlap in overlaps.items()}
    notes += [
        f"{label} was trained on {count} of these plays, so its scores flatter it."
        for label, count in seen.items()
    ]
    unchecked, more_notes = _unchecked(plays, policies, overlaps)
    notes += more_notes
    counted = not plays.column("game_id").null_count
    games = f" from {len(plays.games)} game{'s' * (len(plays.games) > 1)}" if counted else ""
    which = "all splits" if name == "all" else f"the {name} split ({_HOW[replays.split_by]})"
    return ScoredPlays(plays, name, [f"Using {which}: {len(plays):,} plays{games}.", *notes], seen, unchecked)


def choose_for_rows(
    replays: Replays, split: str | None, rows: Mapping[str, Sequence[Policy]]
) -> tuple[ScoredPlays, dict[str, str]]:
    """`choose_plays` for every policy that has a part in some row; and each row's name, marked if one saw the plays."""
    policies: dict[str, Policy] = {}
    members = defaultdict[str, set[str]](set)
    for row, parts in rows.items():
        for policy in parts:
            name = row if len(parts) == 1 else policy.name
            while not _same_history(policies.setdefault(name, policy), policy):
                name += "'"
            members[row].add(name)
    chosen = choose_plays(replays, split, policies)
    return chosen, {row: row + " (trained on these)" * bool(members[row] & set(chosen.seen)) for row in rows}


def _same_history(first: Policy, second: Policy) -> bool:
    return first.trained_on == second.trained_on and bool(first.state_dict()) == bool(second.state_dict())


def _unchecked(
    plays: Replays, policies: Mapping[str, Policy], overlaps: Mapping[str, np.ndarray]
) -> tuple[dict[str, int], list[str]]:
    """For each policy, how many plays are neither known to be its training plays nor known not to be; and notes."""
    # A policy with no record of its training must have no weights.
    learned = {label: p.trained_on for label, p in policies.items() if p.trained_on or p.state_dict()}
    real = plays.column("source").to_numpy(zero_copy_only=False) != "synthetic"
    faint = ~recognisable(plays.tracks) if learned else real
    nameless = plays.column("game_id").is_null().to_numpy(zero_copy_only=False)
    counts, groups = {}, defaultdict[tuple[int, str], list[str]](list)
    for label, record in learned.items():
        complete = record is not None and record.complete
        doubtful = real & ~overlaps.get(label, np.False_)
        if record is not None and complete:
            doubtful &= faint & nameless if record.games else faint
        if count := int(doubtful.sum()):
            counts[label] = count
            groups[count, _TOO_FAINT if complete else _NO_RECORD].append(label)
    notes = [
        f"Whether {', '.join(labels)} was trained on these plays could not be checked "
        f"for {count:,} of the {len(plays):,}: {why}."
        for (count, why), labels in groups.items()
    ]
    return counts, notes
