"""The hierarchical policy network as a driver."""

import copy
from collections.abc import Sequence

import msgspec
import torch
from torch import Tensor, nn

from sportsim.models.hpn.grids import (
    CELL,
    LOOK_AHEAD,
    REACH,
    action_grid,
    box_centre,
    box_counts,
    box_of,
    cell_of,
)
from sportsim.models.hpn.hierarchy import UNPINNED, Hierarchy
from sportsim.models.hpn.settings import HpnSettings
from sportsim.models.hpn.stages import learners, stage_loss
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sports import Sport


class HpnPolicy(Policy):
    """Zheng et al. (2016): each driven agent takes four micro-actions a step, steered by a macro goal.

    The state has a slot for each driven agent: N, the most in any scene, and not K.
    """

    sport: Sport
    hz: float
    sees_noise = False
    substeps = LOOK_AHEAD
    noise_size = 2 * LOOK_AHEAD

    def __init__(self, settings: HpnSettings, sport: Sport, hz: float) -> None:
        super().__init__()
        self.settings, self.sport, self.hz = settings, sport, hz
        self.takes_goals = settings.hierarchical
        self.shortest_burn_in = 2 if settings.recurrent else 1
        self.network = Hierarchy(settings, sport)

    @property
    def samples(self) -> bool:
        return self.settings.sampled

    def with_sampling(self, sampled: bool) -> HpnPolicy:
        """A copy with the same weights that draws its actions, or takes the most probable."""
        twin = copy.copy(self)
        twin.settings = msgspec.structs.replace(self.settings, sampled=sampled)
        return twin

    def start(self, given: Clip, driven: Tensor) -> State:
        slots = max(1, int(driven.sum(1).max()))
        agents = (~driven).byte().argsort(dim=1, stable=True)[:, :slots]
        return self.network.blank(agents) | {"driven": driven}

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        return self._after(state, Clip(frame.positions[:, None], frame.present[:, None]))

    def burn_in(self, given: Clip, driven: Tensor, noise: Tensor) -> State:
        return self._after(self.start(given, driven), given)

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        micro = self._decide(state, goals)["micro"]
        if self.settings.sampled:
            uniform = torch.special.ndtr(_in_slots(noise, state)).unflatten(-1, (LOOK_AHEAD, 2, 1))
            actions = (micro.exp().cumsum(-1)[..., :-1] < uniform).sum(-1)
        else:
            actions = micro.argmax(-1)  # Eq. 1
        return _by_agent((actions - REACH).sum(-2) * CELL, state), state

    def diagnose(self, state: State, goals: Tensor | None = None) -> dict[str, Tensor]:
        """What `predict` gives, as (B, K, ...); zero for agents that are not driven."""
        shown = self._shown(self._decide(state, goals))
        return {name: _by_agent(value, state) for name, value in shown.items()}

    def predict(self, clip: Clip, agents: Sequence[int] | Tensor) -> dict[str, Tensor]:
        """The distributions after each frame of a clip at the policy's rate, for (N,) or (B, N) agents.

        Each is (B, T, N, ...), and a variant gives only those that it has. "micro" and "raw_micro" are
        (4, 17, 17), indexed [look-ahead, x, y], and "attention" is (17, 17). "macro" is (nx, ny), over
        the boxes, and "macro_goal" (2,) is the centre of the likeliest, in ft.
        """
        chosen = torch.as_tensor(agents, device=clip.present.device).expand(len(clip.present), -1)
        plans, _ = self.network.read(self.network.blank(chosen), clip)
        return self._shown(self.network.combine(plans))

    def stage_modules(self, stage: str) -> list[nn.Module]:
        return learners(self.network).get(stage) or super().stage_modules(stage)

    def loss(self, clip: Clip, given: int, noise: Tensor, stage: str = "all") -> dict[str, Tensor]:
        return stage_loss(self.network, clip, given, noise[:, 0, :, :2], stage)

    def _after(self, state: State, clip: Clip) -> State:
        plans, state = self.network.read(state, clip)
        return state | {name: plan[:, -1].contiguous() for name, plan in plans.items()}

    def _decide(self, state: State, goals: Tensor | None) -> dict[str, Tensor]:
        if goals is None:
            return self.network.combine(state)
        goals = _in_slots(goals, state)
        boxes = box_of(cell_of(goals.nan_to_num()), self.sport)
        return self.network.combine(state, boxes.masked_fill(goals.isnan().any(-1), UNPINNED))

    def _shown(self, outputs: dict[str, Tensor]) -> dict[str, Tensor]:
        shown = {name: action_grid(value) for name, value in outputs.items() if name != "macro"}
        if "macro" in outputs:
            shown["macro"] = outputs["macro"].unflatten(-1, box_counts(self.sport))
            shown["macro_goal"] = box_centre(outputs["macro"].argmax(-1), self.sport)
        return shown


def _in_slots(values: Tensor, state: State) -> Tensor:
    """(B, K, F) to (B, N, F)."""
    return values.take_along_dim(state["agents"][..., None], 1)


def _by_agent(values: Tensor, state: State) -> Tensor:
    """(B, N, ...) to (B, K, ...), zero for agents that are not driven."""
    flat, driven = values.flatten(2), state["driven"]
    index = state["agents"][..., None].expand_as(flat)
    spread = flat.new_zeros(*driven.shape, flat.shape[-1]).scatter_(1, index, flat).mul_(driven[..., None])
    return spread.unflatten(2, values.shape[2:])
