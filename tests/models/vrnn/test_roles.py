import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sportsim
from sportsim.models.vrnn import roles

TYPES = np.array([0, 1, 1, 1, 2, 2])


def shuffled(formations, rng):
    return roles.arranged(formations, np.argsort(TYPES + rng.random(formations.shape[:2])))


@given(st.integers(0, 1000))
def test_alignment_is_the_best_permutation_within_teams(seed):
    formation, template = np.random.default_rng(seed).normal(size=(2, 6, 2))
    orders = [[0, *a, *b] for a in itertools.permutations([1, 2, 3]) for b in itertools.permutations([4, 5])]
    best = min(orders, key=lambda order: np.square(formation[order] - template).sum())
    assert roles.align(formation[None], template, TYPES)[0].tolist() == best


def test_a_tree_finds_each_formation_behind_shuffled_players():
    rng = np.random.default_rng(0)
    shapes = rng.uniform(0, 50, (2, 6, 2))
    formations = shuffled(shapes.repeat(100, 0) + rng.normal(0, 0.3, (200, 6, 2)), rng)
    tree = roles.fit_tree(formations, TYPES, 1, rng)
    aligned = roles.arranged(formations, roles.align_by_tree(formations, tree, TYPES))
    assert aligned.reshape(2, 100, 6, 2).std(1).max() < 0.4
    leaves = np.sort(tree[1:], 1)
    assert max(np.abs(leaves - np.sort(shape, 0)).max((1, 2)).min() for shape in shapes) < 0.15


@pytest.mark.parametrize(
    ("name", "aligned"), [("rnn-template", True), ("rnn-tree", True), ("rnn-random", False)]
)
def test_saved_roles_make_the_order_of_players_irrelevant(scripted, name, aligned):
    order, play = [0, 3, 1, 2, 5, 4, 10, 9, 8, 7, 6], scripted[0].positions
    replays = sportsim.Replays.from_arrays([play[:60], play[:60, order]])
    first, second = sportsim.rollout(replays, {"all": name}, steps=5).positions[:, 0]
    assert np.allclose(first[:, order], second, atol=1e-3) == aligned
