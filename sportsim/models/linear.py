"""The linear baseline: ridge regression from the given frames to all the future ones."""

import numpy as np
import torch
from torch import Tensor

from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.models.settings import Settings, Size
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sports import Sport

_MOST_WINDOWS = 40_000  # far more than a fit with 41 inputs needs
_WINDOWS_A_READ = 2_000


class LinearSettings(Settings, frozen=True, tag="linear"):
    given: Size = 10
    horizon: Size = 40
    ridge: float = 1.0


class Linear(Policy):
    """Plans `horizon` frames from an agent's and the ball's last `given`, with one fit per kind of agent.

    It follows the plan whatever the others do, and plans again when that runs out.
    """

    sport: Sport
    weights: Tensor
    types: Tensor
    centre: Tensor

    def __init__(self, settings: LinearSettings, sport: Sport, hz: float) -> None:
        super().__init__()
        self.settings, self.sport, self.hz = settings, sport, hz
        self.shortest_burn_in = settings.given
        kinds = len(set(sport.kinds))
        self.register_buffer("weights", torch.zeros(kinds, 4 * settings.given + 1, settings.horizon, 2))
        self.register_buffer("types", torch.from_numpy(sport.kinds), persistent=False)
        self.register_buffer("centre", torch.from_numpy(sport.size / 2), persistent=False)

    def prepare(self, train: Replays, seed: int) -> None:
        given, horizon = self.settings.given, self.settings.horizon
        windows = train.windows(given + horizon, hz=self.hz)
        if not len(windows):
            raise SportsimError(f"no training play has the {given + horizon} frames that `linear` needs")
        numbers = np.arange(0, len(windows), -(-len(windows) // _MOST_WINDOWS))
        kinds, size = self.weights.shape[:2]
        gram = self.settings.ridge * torch.eye(size, dtype=torch.float64).repeat(kinds, 1, 1)
        moments = torch.zeros(kinds, size, 2 * horizon, dtype=torch.float64)
        for start in range(0, len(numbers), _WINDOWS_A_READ):
            clip = Clip.of(windows.read_truth(numbers[start : start + _WINDOWS_A_READ], given))
            x = (self._features(clip[:given]) * clip.present.all(1)[..., None]).double().transpose(0, 1)
            y = clip.positions[:, given - 1 :].diff(dim=1).permute(2, 0, 1, 3).flatten(2).double()
            gram.index_add_(0, self.types, x.mT @ x)
            moments.index_add_(0, self.types, x.mT @ y)
        self.weights.copy_(torch.linalg.solve(gram, moments).view_as(self.weights))

    def _features(self, history: Clip) -> Tensor:
        """(B, K, F) the place and the displacements that led there, then the ball's.

        A displacement that was not seen counts as the mean of those that were.
        """
        present = history.present[..., None]
        seen = present[:, 1:] & present[:, :-1]
        steps = history.positions.diff(dim=1) * seen
        steps = torch.where(seen, steps, steps.sum(1, keepdim=True) / seen.sum(1, keepdim=True).clamp(min=1))
        place = (history.positions[:, -1:] - self.centre) * present[:, -1:]
        own = torch.cat([place, steps], 1).transpose(1, 2).flatten(2)
        return torch.cat([own, own[:, :1].expand_as(own), torch.ones_like(own[..., :1])], -1)

    def start(self, given: Clip, driven: Tensor) -> State:
        history = Clip(*(v[:, :1].repeat_interleave(self.settings.given, 1) for v in vars(given).values()))
        age = driven.new_zeros(len(driven)).long()  # how many frames of the plan have been played
        return vars(history) | {"basis": self._features(history), "age": age}

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        return state | {
            name: torch.cat([state[name][:, 1:], getattr(frame, name)[:, None]], 1)
            for name in ("positions", "present")
        }

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        age, history = state["age"], Clip(state["positions"], state["present"])
        basis = torch.where(age[:, None, None] == 0, self._features(history), state["basis"])
        weights = self.weights.permute(2, 0, 1, 3)[age[:, None], self.types]
        step = (basis[..., None] * weights).sum(2)
        return step, state | {"basis": basis, "age": (age + 1) % self.settings.horizon}
