import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sportsim.sim.physics.contact import with_contact

APART = 1.5


def after(positions, moves, free=True, present=True):
    positions, moves = (
        torch.tensor(np.array([values]), dtype=torch.float32) for values in (positions, moves)
    )
    masks = (torch.tensor(mask).expand(positions.shape[:2]) for mask in (present, free))
    return (positions + with_contact(positions, moves, *masks, APART))[0].numpy()


@pytest.mark.parametrize(
    ("moves", "expected"),
    [
        ([(4, 0), (0, 0)], [(1.5, 0), (3, 0)]),  # he neither runs through nor pushes one who stands
        ([(2, 0), (-2, 0)], [(0.75, 0), (2.25, 0)]),
        ([(4, 0), (1, 0)], [(2.5, 0), (4, 0)]),  # a defender who gives ground stays in front
        ([(4, 4), (0, 0)], [(4, 4), (3, 0)]),  # a run that misses him is not slowed
    ],
)
def test_worked_examples(moves, expected):
    np.testing.assert_allclose(after([(0, 0), (3, 0)], moves), expected, atol=1e-3)


def test_the_replayed_do_not_give_way_and_the_absent_are_not_in_the_way():
    np.testing.assert_allclose(
        after([(0, 0), (3, 0)], [(2, 0), (0, 0)], free=[False, True]), [(2, 0), (3.5, 0)], atol=1e-3
    )
    np.testing.assert_allclose(
        after([(0, 0), (3, 0)], [(4, 0), (0, 0)], present=[True, False]), [(4, 0), (3, 0)]
    )


@given(st.integers(0, 10**6))
def test_two_players_end_no_nearer_than_allowed_or_than_they_were(seed):
    rng = np.random.default_rng(seed)
    positions, moves = rng.uniform(0, 4, (2, 2)), rng.uniform(-3, 3, (2, 2))
    before, now = (np.linalg.norm(np.subtract(*places)) for places in (positions, after(positions, moves)))
    assert now > min(before, APART) - 1e-2


def test_ten_players_who_all_run_at_one_spot_stay_apart():
    positions = np.random.default_rng(0).uniform(-20, 20, (10, 2))
    for _ in range(60):
        positions = after(
            positions, -2 * positions / np.linalg.norm(positions, axis=-1, keepdims=True).clip(2)
        )
    assert (np.linalg.norm(positions[:, None] - positions, axis=-1) + 9 * np.eye(10)).min() > 0.8 * APART
