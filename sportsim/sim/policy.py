"""The interface between the simulator and every model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from sportsim.data.coverage import Coverage
from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.sports import Sport

type State = dict[str, Tensor]
"""A policy's memory. Every tensor has scenes on its first axis, and keeps its shape from step to step."""


def repeated(state: State, count: int) -> State:
    """Each scene's memory `count` times over."""
    return {name: value.repeat_interleave(count, 0) for name, value in state.items()}


def blanked(positions: Tensor, present: Tensor) -> np.ndarray:
    """(..., K, 2) positions with NaN where an agent is absent, as users get them. It reverses `Clip.of`."""
    return positions.masked_fill(~present[..., None], torch.nan).cpu().numpy()


@dataclass(frozen=True)
class Frame:
    """One moment of B scenes, in the sport's units."""

    positions: Tensor  # (B, K, 2), zero where absent
    present: Tensor  # (B, K) bool
    own: Tensor | None = None  # (B, K) bool: whose last move this policy proposed; None for nobody
    all_own: bool = False  # whether `own` is all true, known without waiting for the device


@dataclass(frozen=True)
class Clip:
    """T consecutive frames of B scenes."""

    positions: Tensor  # (B, T, K, 2), zero where absent
    present: Tensor  # (B, T, K) bool

    @classmethod
    def of(cls, positions: np.ndarray | Tensor, device: torch.device | str = "cpu") -> Clip:
        """From (B, T, K, 2) positions that are NaN where absent."""
        positions = torch.as_tensor(positions, dtype=torch.float32, device=device)
        return cls(positions.nan_to_num(0.0), ~positions[..., 0].isnan())

    def __len__(self) -> int:
        return self.positions.shape[1]

    def __getitem__(self, frames: slice) -> Clip:
        return Clip(self.positions[:, frames], self.present[:, frames])

    def frame(self, t: int) -> Frame:
        return Frame(self.positions[:, t], self.present[:, t])


class Policy(nn.Module):
    """A batched, causal model of how agents move.

    The simulator calls `start`, then `see` for each given frame, then `propose` and `see` in turn. These
    are pure functions: memory goes in `State`, and chance comes from `noise`, a fresh (B, K, noise_size)
    standard normal draw. So no scene depends on the others in its batch, and a seed repeats everything.
    """

    sport: Sport | None = None  # None for any
    hz: float | None = None  # None for any
    reads: tuple[str, ...] = ("all",)  # the agents and groups whose positions it uses
    drives: tuple[str, ...] = ("all",)  # those that it can move
    noise_size: int = 0  # random numbers that it takes for each agent and frame
    sees_noise: bool = True  # False promises that `see` ignores its noise, so samples can share a burn-in
    shortest_burn_in: int = 1
    takes_goals: bool = False  # whether `propose` heeds its `goals`
    makes_choices: bool = False  # whether it has `choose`, and so can pass and shoot under rules
    predicts_grid_actions: bool = False  # whether it has `likeliest_grid_actions`
    likelihood: Literal["exact", "bound"] | None = None  # what `log_prob` gives, if anything
    substeps: int = 1  # frames of a training clip to one simulator step
    hindsight: int = 0  # more frames at the end of a training clip, for labels; absent past the play's end
    training_progress: float = 1.0  # the share of the budget used, which the trainer sets for annealing
    trained_on: Coverage | None = None  # the plays that evaluation must leave out
    label: str | None = None

    @property
    def name(self) -> str:
        return self.label or type(self).__name__

    @property
    def samples(self) -> bool:
        """Whether its proposals depend on their noise."""
        return self.noise_size > 0

    def start(self, given: Clip, driven: Tensor) -> State:
        """The memory before any frame. `driven` (B, K) marks the agents whose proposals will be used."""
        raise NotImplementedError

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        """The memory after one more frame."""
        raise NotImplementedError

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        """The (B, K, 2) displacements to the next frame, and the memory with any choice behind them.

        `goals` (B, K, 2) are places to head for, NaN for an agent that has none.
        """
        raise NotImplementedError

    def choose(self, state: State, holder: Tensor, noise: Tensor) -> Tensor:
        """(B,) what the attacker `holder` does with the ball: his own index keeps it, a team-mate's passes, 0 shoots.

        It is called under rules, with the same memory and noise as `propose`. Any other value keeps the ball.
        """
        raise NotImplementedError

    def log_prob(self, state: State, frame: Frame, noise: Tensor) -> Tensor:
        """(B, K) the log-density, in the sport's units, of `frame` coming next; 0 for agents not modelled."""
        raise NotImplementedError

    def diagnose(self, state: State, goals: Tensor | None = None) -> dict[str, Tensor]:
        """Named (B, K, ...) tensors that explain the last proposal, such as the goal that it chose."""
        return {}

    def predictive_log_prob(self, state: State, agent: int, steps: Tensor, noise: Tensor) -> Tensor | None:
        """(N,) the log-density of each of (N, 2) next displacements of `agent`, in a `state` of one scene.

        For a model with a latent, which it averages over the (draws, K, noise_size) `noise`. Else None.
        """
        return None

    def surprise(self, state: State, frame: Frame) -> Tensor | None:
        """(B,) the KL of the latent's posterior after `frame` from its prior. None with no latent."""
        return None

    def likeliest_grid_actions(self, clip: Clip, agents: Sequence[int]) -> dict[str, Tensor]:
        """Its guesses at Zheng et al.'s labels (`games.basketball.grid_labels`), after each frame of a clip.

        "micro" is (B, T, N, 4, 2) actions. It may add "macro", (B, T, N) boxes, and "attention", (B, T, N, 2).
        """
        raise NotImplementedError

    def with_sampling(self, sampled: bool) -> Policy | None:
        """A copy that draws its moves or takes the most probable, with the same weights. None if it cannot."""
        return None

    def without_fine_tuning(self) -> Policy:
        """The imitation policy that this one was fine-tuned from, or itself if it was not."""
        return self

    def burn_in(self, given: Clip, driven: Tensor, noise: Tensor) -> State:
        """The memory after the given frames. `noise` is (B, T, K, noise_size)."""
        state = self.start(given, driven)
        for t in range(len(given)):
            state = self.see(state, given.frame(t), noise[:, t])
        return state

    def clip_log_prob(self, clip: Clip, given: int, noise: Tensor) -> Tensor:
        """(B, T - given, K) `log_prob` of each frame after the given ones. Override it with a faster pass."""
        state = self.burn_in(clip[:given], clip.present[:, given - 1], noise)
        terms = []
        for t in range(given, len(clip)):
            terms.append(self.log_prob(state, clip.frame(t), noise[:, t]))
            state = self.see(state, clip.frame(t), noise[:, t])
        return torch.stack(terms, 1)

    def prepare(self, train: Replays, seed: int) -> None:
        """Fit whatever needs no gradients, once, before training."""

    def stage_modules(self, stage: str) -> list[nn.Module]:
        """The parts that learn in a stage of the recipe. The rest is frozen."""
        if stage != "all":
            raise SportsimError(f"{self.name} has no training stage {stage!r}")
        return [self]

    def hot_spots(self) -> list[nn.Module]:
        """The parts worth compiling when a recipe asks for it."""
        return []

    def loss(self, clip: Clip, given: int, noise: Tensor, stage: str = "all") -> dict[str, Tensor]:
        """Named scalars to log, over the frames after the given ones. The trainer minimises "loss"."""
        assert self.sport is not None
        counted = clip.present[:, given:, self.sport.select(self.drives)].sum()
        return {"loss": -self.clip_log_prob(clip, given, noise).sum() / counted}

    def draw_noise(self, *shape: int, generator: torch.Generator) -> Tensor:
        return torch.randn(*shape, self.noise_size, generator=generator, device=generator.device)

    def check_fit(self, sport: Sport, hz: float, burn_in: int, agents: list[int]) -> None:
        """Raise unless this policy can drive those agents there."""
        if self.sport is not None and self.sport != sport:
            raise SportsimError(f"{self.name} plays {self.sport.name}, but the replays are {sport.name}")
        if self.hz is not None and not np.isclose(self.hz, hz, rtol=1e-3):
            raise SportsimError(f"{self.name} runs at {self.hz:.4g} Hz, but the simulator at {hz:.4g} Hz")
        if burn_in < self.shortest_burn_in:
            raise SportsimError(
                f"{self.name} needs a burn-in of {self.shortest_burn_in} frames, not {burn_in}"
            )
        if others := sorted(set(agents) - set(sport.select(self.drives))):
            asked = ", ".join(sport.agents[i] for i in others)
            raise SportsimError(f"{self.name} drives {' and '.join(self.drives)}, but was given {asked}")
