import numpy as np
import pytest

from sportsim.tracking.scene import Scene
from sportsim.tracking.sports import BASKETBALL


@pytest.fixture
def scene():
    """Six frames at 5 Hz. Agent k runs 3 ft a frame from x = 24, along y = 5 + 4k."""
    x, y = np.meshgrid(24.0 + 3 * np.arange(6), 5.0 + 4 * np.arange(11), indexing="ij")
    return Scene(BASKETBALL, 5.0, np.stack([x, y], axis=-1).astype(np.float32))
