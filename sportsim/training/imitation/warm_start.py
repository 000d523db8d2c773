"""Beginning a run from another policy's weights."""

from sportsim.errors import SportsimError
from sportsim.models.loading import load_policy
from sportsim.sim.policy import Policy


def warm_start(policy: Policy, name: str) -> None:
    """Give `policy` the weights of a model of the same shape, which may play another sport."""
    assert policy.sport is not None
    source = load_policy(name, sport=policy.sport.name)
    ours, theirs = policy.state_dict(), source.state_dict()
    for key in sorted(ours | theirs):
        fits = key in ours and key in theirs and ours[key].shape == theirs[key].shape
        if not fits and not key.endswith(".keeper"):  # only some sports have a `KeeperMark`
            raise SportsimError(f"cannot start from {name}: it is another family or size ({key} differs)")
    policy.load_state_dict(theirs, strict=False)
    if source.sport == policy.sport:
        policy.trained_on = source.trained_on  # its plays are no fair test of the new weights either
