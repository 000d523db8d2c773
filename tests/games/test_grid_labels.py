import torch

from sportsim.games.basketball import grid_labels as labels
from sportsim.games.basketball.grids import box_centre, box_of, cell_of
from sportsim.sports import BASKETBALL


def track(speeds, start=(10.1, 20.1)):
    """One agent moving along x by so many ft each 25 Hz frame, and its presence."""
    positions = torch.tensor(start).repeat(len(speeds) + 1, 1)
    positions[1:, 0] += torch.tensor(speeds).cumsum(0)
    return positions[None, :, None], torch.ones(1, len(positions), 1, dtype=torch.bool)


def test_micro_labels_are_differences_of_cells_and_clipped():
    positions, _ = track([0.11] * 4 + [-0.5, 0.0, 5.0, -5.0])
    actions = labels.micro_labels(positions)[0, :, 0]
    assert actions[..., 0].tolist() == [[0, 1, 0, 1], [-2, 0, 8, -8]]  # walking is not rounded away
    assert not actions[..., 1].any()


def test_trivial_rules_use_only_the_past():
    positions, _ = track([0.75, 0.5, 0.5, 0.25] + [-1.0] * 4)
    assert labels.stay_put(positions)[0, :, 0].tolist() == [[0, 0], [0, 0]]
    assert labels.repeat_last_action(positions)[0, :, 0].tolist() == [[0, 0], [1, 0]]
    assert labels.quarter_of_last_step(positions)[0, :, 0].tolist() == [[0, 0], [2, 0]]


def test_the_goal_is_the_next_stop_or_the_last_frame():
    positions, present = track([1.0] * 4 + [0.5] * 4 + [0.0] * 4 + [-1.0] * 8)
    goals = box_centre(labels.macro_labels(positions, present, BASKETBALL), BASKETBALL)[0, :, 0]
    assert goals.tolist() == [[17.5, 22.5]] * 3 + [[7.5, 22.5]] * 2
    assert labels.attention_labels(positions, present)[0, :, 0, 0].tolist() == [3, 2, 0, -4, -4]


def test_a_track_ends_where_its_agent_leaves():
    positions, present = track([1.5] * 12)
    positions[:, 6:], present[:, 6:] = 0.0, False
    assert labels.labelled(present)[0, :, 0].tolist() == [True, False, False]
    goal = labels.macro_labels(positions, present, BASKETBALL)[0, 0, 0]
    assert box_centre(goal, BASKETBALL).tolist() == [17.5, 22.5]


def test_off_the_court_the_nearest_box_counts():
    boxes = box_of(cell_of(torch.tensor([[-3.0, 60.0], [200.0, -0.1]])), BASKETBALL)
    assert box_centre(boxes, BASKETBALL).tolist() == [[2.5, 47.5], [92.5, 2.5]]
