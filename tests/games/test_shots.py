from itertools import pairwise

import numpy as np
import pytest
import torch
from play_by_play import found_shots, logged_shots, matched
from scipy.optimize import minimize

from sportsim.games.basketball import shots

BANDS = [0, 5, 15, 22, 40]  # ft from the hoop


def real_shots(data, games, split):
    """The distance, the nearest defender and the logged result of each shot found in the whole games."""
    pairs, replays = [], games.split(split)
    for game in sorted({file.stem for file in (data / "play-by-play").glob("*.csv")} & set(replays.games)):
        pairs += matched(found_shots(replays.select(game=game)), logged_shots(data, game))
    rows = [
        (found.distance, found.room, logged.made) for found, logged in pairs if found.player == logged.player
    ]
    return torch.tensor(np.array(rows, float)).T


def test_the_weights_are_the_fit_to_the_training_games(data, games):
    distance, room, made = real_shots(data, games, "train")
    x, sign = shots.shot_features(distance, room).numpy(), 2 * made.numpy() - 1
    fit = minimize(lambda w: np.logaddexp(0, -sign * (x @ w)).sum() + 0.5 * w[1:] @ w[1:], np.zeros(4)).x
    print(f"{len(made)} shots give {fit.round(3)}")
    np.testing.assert_allclose(shots.WEIGHTS, fit, atol=0.02)


def test_it_is_calibrated_on_the_test_games(data, games):
    distance, room, made = real_shots(data, games, "test")
    chance = shots.chance_of_scoring(distance, room)
    print(f"Brier score {(chance - made).square().mean():.3f}, of a constant {made.var(correction=0):.3f}")
    for near, far in [*pairwise(BANDS), (0, 94)]:
        inside = (distance >= near) & (distance < far)
        said, scored = chance[inside], made[inside]
        print(f"{near} to {far} ft: {len(said)} shots, {said.mean():.1%} expected, {scored.mean():.1%} made")
        assert abs(said.sum() - scored.sum()) < 2.58 * (said * (1 - said)).sum().sqrt()


@pytest.mark.parametrize(
    ("place", "worth"),
    [((5.25, 25), 2), ((28.9, 25), 2), ((29.1, 25), 3), ((5, 3.1), 2), ((5, 2.9), 3), ((5, 47.1), 3)],
)
def test_a_shot_from_beyond_the_line_is_worth_three(place, worth):
    place, room = torch.tensor(place), torch.tensor(5.0)
    assert shots.expected_points(place, room) / shots.chance_of_scoring(
        shots.hoop_distance(place), room
    ) == pytest.approx(worth)


def test_distance_and_a_close_defender_both_cost():
    chance = shots.chance_of_scoring(
        torch.arange(60.0)[:, None].expand(-1, 12), torch.arange(12.0).expand(60, -1)
    )
    assert (chance.diff(dim=0) < 0).all() and (chance.diff(dim=1) > 0).all() and chance[47].max() < 0.02
