"""The hierarchical policy network of Zheng et al. (2016), and its baselines."""

from sportsim.models.hpn.policy import HpnPolicy
from sportsim.models.hpn.settings import HpnSettings

__all__ = ["HpnPolicy", "HpnSettings"]
