"""A fine-tuned policy: a frozen one, and a small head that steers it."""

from typing import Literal

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from sportsim.errors import SportsimError
from sportsim.models.settings import Size
from sportsim.sim.drivers.steering import Steering, steer_size
from sportsim.sim.observations import PER_AGENT, Observer
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sim.state import recent_steps, with_step
from sportsim.sports import Sport

_SEEN = ("seen_positions", "seen_present", "seen_recent")
# What a fine-tuned policy can do is what its base can do, except give a likelihood.
_INHERITED = (
    "sport hz reads drives noise_size sees_noise shortest_burn_in takes_goals makes_choices trained_on"
)


class HeadSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    groups: tuple[Literal["ball", "offense", "defense"], ...]  # each has a head
    width: Size = 64


class Surroundings(nn.Module):
    """Features of an observation, with each team sorted by distance, which is far easier to learn from."""

    def __init__(self, team_size: int) -> None:
        super().__init__()
        self.team_size, self.size = team_size, 7 * 2 * team_size + 12

    def forward(self, observations: Tensor) -> Tensor:
        count = 1 + 2 * self.team_size
        agents = observations[..., : count * PER_AGENT].unflatten(-1, (count, PER_AGENT))
        own, others = agents[..., 0, :], agents[..., 1:, :]
        offset, present = others[..., :2], others[..., -1:]
        distance = torch.linalg.vector_norm(offset, dim=-1, keepdim=True)
        near = [offset, offset / (distance + 0.1), torch.exp(-4 * distance), 5 * others[..., 2:4]]
        place = torch.arange(count - 1, device=own.device)[:, None]
        group = (place > 0).long() + (place >= self.team_size)
        order = (100 * group + torch.where(present > 0, distance, 50)).argsort(dim=-2, stable=True)
        target, kind = observations[..., count * PER_AGENT :][..., :5].split([2, 3], -1)
        away = torch.linalg.vector_norm(target, dim=-1, keepdim=True)
        itself = [own[..., :2], 5 * own[..., 2:4], 25 * (own[..., 2:4] - own[..., 4:6])]
        itself += [target / (away + 0.1), away, kind]
        return torch.cat([(torch.cat(near, -1) * present).take_along_dim(order, -2).flatten(-2), *itself], -1)


class Head(nn.Module):
    """A Gaussian over the frozen policy's noise (see `Steering`). It starts as N(0, 1), which changes nothing."""

    def __init__(self, sport: Sport, steers: int, width: int) -> None:
        super().__init__()
        self.surroundings = Surroundings(sport.team_size)
        self.hidden = nn.Sequential(
            nn.Linear(self.surroundings.size, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh()
        )
        self.mean, self.log_std = nn.Linear(width, steers), nn.Parameter(torch.zeros(steers))
        nn.init.zeros_(self.mean.weight)
        nn.init.zeros_(self.mean.bias)

    def forward(self, observations: Tensor) -> Tensor:
        return self.mean(self.hidden(self.surroundings(observations)))


class Steered(Policy):
    """The frozen policy `base`, with a head for some groups of agents. The others move as `base` moves them."""

    sport: Sport
    hz: float
    has_head: Tensor

    def __init__(self, base: Policy, settings: HeadSettings) -> None:
        super().__init__()
        self.base, self.head_settings = base, settings
        for name in _INHERITED.split():
            setattr(self, name, getattr(base, name))
        self._agents = {group: self.sport.select(group) for group in settings.groups}
        with torch.random.fork_rng(devices=[]):
            self.heads = nn.ModuleDict(
                {g: Head(self.sport, steer_size(base), settings.width) for g in self._agents}
            )
        self.observers = nn.ModuleDict({g: Observer(self.sport, self.hz, a) for g, a in self._agents.items()})
        has_head = torch.zeros(len(self.sport.types), 1, dtype=torch.bool)
        has_head[self.sport.select(settings.groups)] = True
        self.register_buffer("has_head", has_head, persistent=False)

    @property
    def samples(self) -> bool:
        return self.base.samples

    def without_fine_tuning(self) -> Policy:
        return self.base

    def start(self, given: Clip, driven: Tensor) -> State:
        nothing = Clip(given.positions[:, :1], torch.zeros_like(given.present[:, :1]))
        return self.base.start(given, driven) | _seen(nothing)

    def burn_in(self, given: Clip, driven: Tensor, noise: Tensor) -> State:
        return self.base.burn_in(given, driven, noise) | _seen(given)

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        positions, present, recent = (state[name] for name in _SEEN)
        seen = frame.positions, frame.present, with_step(recent, Frame(positions, present), frame)
        return self.base.see(state, frame, noise) | dict(zip(_SEEN, seen, strict=True))

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        steers = noise.new_zeros(*noise.shape[:2], steer_size(self.base))
        for group, agents in self._agents.items():
            head, where = self.heads[group], slice(agents[0], agents[-1] + 1)
            steers[:, where] = head(self.observers[group](*(state[name] for name in _SEEN)))
            if self.samples:
                steers[:, where] += head.get_parameter("log_std").exp() * noise[:, where]
        step, after = Steering(self.base, self.has_head, steers).propose(state, noise, goals)
        return step, state | after

    def choose(self, state: State, holder: Tensor, noise: Tensor) -> Tensor:
        return self.base.choose(state, holder, noise)

    def diagnose(self, state: State, goals: Tensor | None = None) -> dict[str, Tensor]:
        return self.base.diagnose(state, goals)


def with_heads(start: Policy, groups: list[str]) -> tuple[Steered, Head | None]:
    """`start` with a head for each of `groups` too, and the trained head that they already share, if any."""
    earlier = dict(start.heads.items()) if isinstance(start, Steered) else {}
    settings = msgspec.convert({"groups": sorted({*earlier, *groups})}, HeadSettings)
    tuned = Steered(start.without_fine_tuning(), settings)
    for group, head in earlier.items():
        tuned.heads[group].load_state_dict(head.state_dict())
    heads = [earlier.get(group) for group in groups]
    if len({head and safetensors.torch.save(head.state_dict()) for head in heads}) > 1:
        names = " and ".join(groups)
        raise SportsimError(f"{start.name} steers {names} differently, so fine-tune one at a time")
    return tuned, heads[0] if isinstance(heads[0], Head) else None


def _seen(clip: Clip) -> State:
    return dict(zip(_SEEN, (clip.positions[:, -1], clip.present[:, -1], recent_steps(clip)), strict=True))
