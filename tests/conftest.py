import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from scripted_plays import basketball_plays

import sportsim
from sportsim.data.scene import Scene
from sportsim.sports import BASKETBALL

os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("SPORTSIM_DATA"):
        pytest.skip("SPORTSIM_DATA is not set")
    return Path(os.environ["SPORTSIM_DATA"]).resolve()


@pytest.fixture(scope="session")
def games(data, tmp_path_factory):
    """The eight whole games and the Scoring set: the store that the zoo is trained and scored on."""
    out = tmp_path_factory.mktemp("real") / "games.replays"
    sportsim.import_files([data / "sportvu-games", data / "nba-scoring" / "nba-scoring.tar.xz"], out)
    return sportsim.load_replays(out)


@pytest.fixture(scope="session")
def scripted():
    """Twelve scripted plays at 25 Hz."""
    return sportsim.Replays.from_arrays(basketball_plays(12, seed=0))


@pytest.fixture
def scene():
    """Six frames at 5 Hz. Agent k runs 3 ft a frame from x = 24, along y = 5 + 4k."""
    x, y = np.meshgrid(24.0 + 3 * np.arange(6), 5.0 + 4 * np.arange(11), indexing="ij")
    return Scene(BASKETBALL, 5.0, np.stack([x, y], axis=-1).astype(np.float32))
