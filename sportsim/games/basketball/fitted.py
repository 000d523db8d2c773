"""The numbers in basketball's rules. `sportsim fit-rules` fits them to data, and docs/game.md says how."""

from pathlib import Path

import msgspec
import torch
from torch import Tensor

from sportsim._util.toml_files import read_toml
from sportsim.errors import SportsimError

FORMAT, VERSION = "sportsim-basketball-rules", 1
type Weights = dict[str, float]  # of a logistic model, by feature; "bias" is its intercept


class FittedRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    pass_speed: float  # feet per second
    free_throw: float  # the share that are made
    fouled_misses: tuple[float, float]  # for twos and threes, fouls on a miss for each foul on a made shot
    bonus: float = (
        0.0  # of plays with no turnover, the share that end in two free throws for a foul away from a shot
    )
    made: Weights  # the chance that a shot goes in
    and_one: Weights  # the chance that a made shot was also fouled
    turnovers: dict[str, Weights]  # the chance of each kind at one step
    league: dict[
        str, float
    ]  # for each play of the logs: "points", and how often each kind of turnover ends it


def read_fitted(file: Path, like: FittedRules | None = None) -> FittedRules:
    """With `like`, the file must have the same weights by name."""
    fitted = read_toml(file, FittedRules)
    if (fitted.format, fitted.version) != (FORMAT, VERSION):
        raise SportsimError(f"{file} is not version {VERSION} of {FORMAT}; upgrade sportsim, or fit it again")
    if like and (odd := sorted(_weight_names(fitted) ^ _weight_names(like))):
        raise SportsimError(f"{file} has a weight that is missing or unknown: {', '.join(odd)}")
    if not fitted.pass_speed > 0:
        raise SportsimError(f"{file}: pass_speed must be above 0")
    return fitted


def _weight_names(fitted: FittedRules) -> set[str]:
    models = {"made": fitted.made, "and_one": fitted.and_one, **fitted.turnovers}
    return {f"{model}.{name}" for model, weights in models.items() for name in weights}


def logistic(weights: Weights, features: dict[str, Tensor]) -> Tensor:
    """With no features it is a scalar, which goes with tensors on any device."""
    log_odds = torch.tensor(weights["bias"])
    for name, values in features.items():
        log_odds = log_odds.add(values, alpha=weights[name])
    return log_odds.sigmoid()


SHIPPED = read_fitted(Path(__file__).with_suffix(".toml"))
