from dataclasses import replace

import numpy as np
import pytest

from sportsim.data.scene import interpolate
from sportsim.errors import SportsimError


def test_interpolation_is_exact_on_lines_and_inside_parabolas():
    frames, times = np.arange(6.0), np.linspace(0, 5, 41)
    np.testing.assert_allclose(interpolate(3 * frames, times), 3 * times)
    np.testing.assert_allclose(interpolate(frames**2, times[8:33]), times[8:33] ** 2)


@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_a_gap_hides_only_the_steps_beside_it(gap):
    values = interpolate(np.array([0, 1, gap, 3, 4]), np.arange(9) / 2)
    np.testing.assert_allclose(values, [0, 0.5, 1, np.nan, np.nan, np.nan, 3, 3.5, 4])


@pytest.mark.parametrize(
    "change",
    [
        {"positions": np.zeros((6, 10, 2))},
        {"positions": np.zeros((0, 11, 2))},
        {"ghost": np.zeros((5, 11, 2))},
        {"driven": np.ones(3, bool)},
        {"labels": ["1"]},
        {"ball_height": np.zeros(2)},
        {"hz": 0},
    ],
)
def test_a_misshapen_scene_names_the_field(scene, change):
    with pytest.raises(SportsimError, match=next(iter(change))):
        replace(scene, **change)
