"""What each sport adds to the simulator: its games, and what a place on its field is worth."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from sportsim._util.files import expanded
from sportsim.errors import SportsimError
from sportsim.games.basketball.fitted import SHIPPED, read_fitted
from sportsim.games.basketball.rules import Possession
from sportsim.games.basketball.shots import expected_points
from sportsim.sim.rules import Rules
from sportsim.sports import Sport

RULES: dict[str, dict[str, Rules]] = {"basketball": {"possession": Possession()}}
_SHOT_VALUES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {"basketball": expected_points}


def get_rules(rules: str | Path | Rules | None, sport: str) -> Rules | None:
    """Rules by name, or from a file that `sportsim fit-rules` wrote."""
    if isinstance(rules, Rules) and rules.sport not in (None, sport):
        raise SportsimError(f"these rules are for {rules.sport}, but the replays are {sport}")
    if rules is None or isinstance(rules, Rules):
        return rules
    known = RULES.get(sport, {})
    if "possession" in known and str(rules).lower().endswith(".toml"):
        return Possession(read_fitted(expanded(rules), like=SHIPPED))
    if rules not in known:
        raise SportsimError(f"{sport} has no rules {rules!r}; it has {', '.join(known) or 'none'}")
    return known[str(rules)]


def shot_value(sport: Sport, place: Tensor, defender: Tensor) -> Tensor:
    """(...) the worth of (..., 2) places with the nearest defender that far away. By default it fades with distance."""
    if sport.name in _SHOT_VALUES:
        return _SHOT_VALUES[sport.name](place, defender)
    distance = torch.hypot(place[..., 0] - sport.target[0], place[..., 1] - sport.target[1])
    return torch.exp(-distance * 2 / sport.width)
