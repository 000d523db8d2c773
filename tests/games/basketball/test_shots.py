import pytest
import torch
from msgspec.structs import replace

from sportsim.games.basketball import shots
from sportsim.games.basketball.fitted import SHIPPED

NO_FOULS = replace(SHIPPED, bonus=0.0, and_one=SHIPPED.and_one | {"bias": -50.0})


@pytest.mark.parametrize(
    ("place", "worth"),
    [((5.25, 25), 2), ((28.9, 25), 2), ((29.1, 25), 3), ((5, 3.1), 2), ((5, 2.9), 3), ((5, 47.1), 3)],
)
def test_a_shot_from_beyond_the_line_is_worth_three(place, worth):
    place, room = torch.tensor(place), torch.tensor(5.0)
    assert shots.expected_points(place, room, fitted=NO_FOULS) / shots.chance_of_scoring(
        shots.hoop_distance(place), room
    ) == pytest.approx(worth)


def test_distance_and_a_close_defender_both_cost():
    chance = shots.chance_of_scoring(
        torch.arange(60.0)[:, None].expand(-1, 12), torch.linspace(0, 8, 12).expand(60, -1)
    )
    assert (chance.diff(dim=0) < 0).all() and (chance.diff(dim=1) > 0).all() and chance[47].max() < 0.05


def test_fouls_add_their_free_throws():
    """Of 100 logged twos, 50 go in and 5 of those are fouled. Another 20 are fouled and miss."""
    flat = {"made": dict.fromkeys(SHIPPED.made, 0.0), "and_one": dict.fromkeys(SHIPPED.and_one, 0.0)}
    flat["and_one"]["bias"] = torch.tensor(0.1).logit().item()
    fitted = replace(SHIPPED, **flat, bonus=0.0, free_throw=0.75, fouled_misses=(4.0, 1.0))
    worth = shots.expected_points(torch.tensor([10.0, 25]), torch.tensor(3.0), fitted=fitted)
    assert worth == pytest.approx((50 * 2 + 5 * 0.75 + 20 * 2 * 0.75) / 120)
    with_bonus = shots.expected_points(
        torch.tensor([10.0, 25]), torch.tensor(3.0), fitted=replace(fitted, bonus=0.1)
    )
    assert with_bonus == pytest.approx(0.9 * worth.item() + 0.1 * 1.5)
