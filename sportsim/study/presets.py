"""The settings that a study can start from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sportsim.errors import SportsimError


@dataclass(frozen=True)
class Design:
    cases: int  # for each comparison
    burn_in: int
    steps: int
    drive: Sequence[str]  # who moves on; nobody named means one attacker, drawn for each case


PRESETS = {
    "zheng": Design(cases=25, burn_in=20, steps=30, drive=()),  # Section 5.2 of Zheng et al.
    "team": Design(cases=25, burn_in=10, steps=40, drive=("all",)),
}


def design_of(preset: str, **changes: object) -> Design:
    """A preset, with those `changes` that are not None."""
    if preset not in PRESETS:
        raise SportsimError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    given = {name: value for name, value in changes.items() if value is not None}
    design = replace(PRESETS[preset], **given)  # type: ignore[arg-type]
    if min(design.cases, design.burn_in, design.steps) < 1:
        raise SportsimError("cases, burn_in and steps must be at least 1")
    return design
