"""Choosing the plays to score, so that no policy is silently scored on what it learned from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.sim.policy import Policy

_HOW = {
    "game": "split by game",
    "possession": "split by possession, as there are too few games to split by game",
    "publisher": "the benchmark's published split",
}


@dataclass(frozen=True)
class ScoredPlays:
    replays: Replays
    split: str
    notes: list[str]
    seen: dict[str, int]  # for each policy that has any: how many of these plays it was trained on

    def summary(self) -> dict[str, object]:
        counts = {"plays": len(self.replays), "games": len(self.replays.games), "trained_on_plays": self.seen}
        return {"split": self.split, "split_by": self.replays.split_by, **counts}

    def row_name(self, policy: str) -> str:
        return policy + " (trained on these)" * (policy in self.seen)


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
                f"{who} was trained on the games of all {len(plays)} test plays; "
                "to score them anyway, marked as such, pass --split test or --split all"
            )
        notes.append(f"{leaked.sum()} test plays are left out, because {who} was trained on them.")
        plays, overlaps = plays[~leaked], {}
    seen = {label: int(overlap.sum()) for label, overlap in overlaps.items()}
    notes += [
        f"{label} was trained on {count} of these plays, so its scores flatter it."
        for label, count in seen.items()
    ]
    unchecked = [label for label, policy in policies.items() if not _can_check(policy, plays)]
    if unchecked and plays.sources != ["synthetic"]:
        notes.append(
            f"Whether {', '.join(unchecked)} was trained on these plays could not be checked: "
            "that takes game ids, both here and in a policy's record of its training."
        )
    counted = not plays.column("game_id").null_count
    games = f" from {len(plays.games)} game{'s' * (len(plays.games) > 1)}" if counted else ""
    which = "all splits" if name == "all" else f"the {name} split ({_HOW[replays.split_by]})"
    return ScoredPlays(plays, name, [f"Using {which}: {len(plays):,} plays{games}.", *notes], seen)


def _can_check(policy: Policy, plays: Replays) -> bool:
    """Whether we can tell if it saw those plays. With no record of its training, it must have no weights."""
    return policy.trained_on.can_check(plays) if policy.trained_on else not list(policy.parameters())
