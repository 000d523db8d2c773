"""Putting each team's players in a consistent order, by template or by tree (Sha et al. 2017).

An absent player is NaN in a formation. He takes whichever role is left, and moves no template.
"""

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.optimize import linear_sum_assignment

_ROUNDS = 20
_SMALLEST_SPLIT = 40  # formations; a node with fewer hands its template down unchanged


def align(formations: np.ndarray, templates: np.ndarray, types: np.ndarray) -> np.ndarray:
    """(B, A) the agent for each role: the Hungarian match of (B, A, F) formations to their templates."""
    cost = np.nansum(np.square(templates[..., :, None, :] - formations[:, None]), -1)
    cost[:, types[:, None] != types] = np.inf
    return np.array([linear_sum_assignment(matrix)[1] for matrix in cost]).reshape(formations.shape[:2])


def arranged(formations: np.ndarray, order: np.ndarray) -> np.ndarray:
    return np.take_along_axis(formations, order[..., None], 1)


def filled(formations: np.ndarray, template: np.ndarray) -> np.ndarray:
    """Aligned formations, with the absent standing where the template has them."""
    return np.where(np.isnan(formations), template, formations)


def fit_template(formations: np.ndarray, template: np.ndarray, types: np.ndarray) -> np.ndarray:
    """Align to the template and reset it to the aligned mean, until it stops moving."""
    for _ in range(_ROUNDS):
        aligned = arranged(formations, align(formations, template, types))
        previous, template = template, filled(aligned, template).mean(0)
        if np.allclose(previous, template, atol=1e-2):
            break
    return template


def fit_tree(formations: np.ndarray, types: np.ndarray, depth: int, rng: np.random.Generator) -> np.ndarray:
    """(2 ** (depth + 1) - 1, A, F) a template for each node; node n has children 2n + 1 and 2n + 2.

    Each node learns a template, aligns to it and splits by k-means. A child starts from its cluster's
    mean in the parent's order, so a role means much the same all over the tree. Depth 0 is one template.
    """
    templates = np.empty((2 ** (depth + 1) - 1, *formations.shape[1:]), formations.dtype)

    def grow(node: int, members: np.ndarray, start: np.ndarray) -> None:
        templates[node] = fit_template(members, start, types) if len(members) else start
        if 2 * node + 1 >= len(templates):
            return
        clusters = [members[:0]] * 2
        if len(members) >= _SMALLEST_SPLIT:
            members = arranged(members, align(members, templates[node], types))
            points = filled(members, templates[node]).reshape(len(members), -1)
            _, labels = kmeans2(points, 2, minit="++", rng=rng)
            clusters = [members[labels == side] for side in range(2)]
        for side, cluster in enumerate(clusters):
            centre = filled(cluster, templates[node]).mean(0) if len(cluster) else templates[node]
            grow(2 * node + 1 + side, cluster, centre)

    seen = np.isfinite(formations).sum((1, 2))
    fullest = formations[seen == seen.max()]
    grow(0, formations, filled(fullest[rng.integers(len(fullest))], np.nanmean(formations, (0, 1))))
    return templates


def align_by_tree(formations: np.ndarray, templates: np.ndarray, types: np.ndarray) -> np.ndarray:
    """(B, A) the order from the leaf that each formation reaches, going to the nearer child each time."""
    node = np.zeros(len(formations), int)
    order = align(formations, templates[node], types)
    for _ in range(len(templates).bit_length() - 1):
        children = 2 * node[:, None] + [1, 2]
        distance = np.nansum(np.square(templates[children] - arranged(formations, order)[:, None]), (2, 3))
        node = 2 * node + 1 + distance.argmin(1)
        order = align(formations, templates[node], types)
    return order
