"""Every family of model that a recipe or a saved policy can name."""

from collections.abc import Callable
from typing import Any

import torch

from sportsim.models.hpn.policy import HpnPolicy
from sportsim.models.hpn.settings import HpnSettings
from sportsim.models.linear import Linear, LinearSettings
from sportsim.models.playmaker.policy import Playmaker
from sportsim.models.playmaker.settings import PlaymakerSettings
from sportsim.models.settings import Settings
from sportsim.models.vrnn.graph import GraphPolicy, GraphSettings
from sportsim.models.vrnn.ordered import OrderedPolicy, OrderedSettings
from sportsim.sim.policy import Policy
from sportsim.sports import Sport

ModelSettings = LinearSettings | GraphSettings | OrderedSettings | HpnSettings | PlaymakerSettings

_CLASSES: dict[type[Settings], Callable[[Any, Sport, float], Policy]] = {
    LinearSettings: Linear,
    GraphSettings: GraphPolicy,
    OrderedSettings: OrderedPolicy,
    PlaymakerSettings: Playmaker,
    HpnSettings: HpnPolicy,
}


def build(settings: Settings, sport: Sport, hz: float | None = None, seed: int = 0) -> Policy:
    """A new, untrained policy."""
    # Layers draw their first weights from torch's global generator: leave the caller's as it was.
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return _CLASSES[type(settings)](settings, sport, hz or sport.hz)
