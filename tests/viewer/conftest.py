import numpy as np
import pytest
import torch

from sportsim.data.replays import Replays
from sportsim.models.baselines import Velocity
from sportsim.sports import BASKETBALL
from sportsim.viewer.panel import Panel
from sportsim.viewer.session import Session


class Chaser(Velocity):
    """Everyone covers a tenth of the way to the ball, or half of the way to a goal, with some chance."""

    noise_size = 2
    takes_goals = True

    def see(self, state, frame, noise):
        return super().see(state, frame, noise) | {"now": frame.positions}

    def propose(self, state, noise, goals=None):
        step = (state["now"][:, :1] - state["now"]) / 10
        if goals is not None:
            step = torch.where(goals.isnan(), step, (goals - state["now"]) / 2)
        return step + noise / 100, state


def lanes(sport=BASKETBALL, frames=30):
    """Agent k runs 1 unit a frame from x = 20, along its own lane."""
    y = np.linspace(5, sport.width - 5, len(sport.agents))
    return np.stack(np.meshgrid(20.0 + np.arange(frames), y, indexing="ij"), axis=-1).astype(np.float32)


@pytest.fixture(scope="session")
def plays():
    """Lanes of 30, 8 and 20 frames. Basketball's are at y = 5 + 4k."""
    return Replays.from_arrays([lanes(frames=n) for n in (30, 8, 20)], hz=BASKETBALL.hz)


@pytest.fixture(scope="session")
def watch(plays):
    """Makes a session of the named sides."""
    known = {"velocity": Velocity(), "chaser": Chaser(), "replay": None}

    def make(*names, replays=plays, drive=(), rules=None, **options):
        matchups = [dict.fromkeys(drive or ["all"], known[name]) if known[name] else {} for name in names]
        panels = [Panel.of(*pair, replays.sport, rules) for pair in zip(names, matchups, strict=True)]
        return Session(replays, panels, **options)

    return make


@pytest.fixture(scope="session", name="lanes")
def lanes_fixture():
    return lanes
