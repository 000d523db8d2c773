"""The hierarchical policy network as a driver."""

import copy
from collections.abc import Sequence

import msgspec
import torch
from torch import Tensor, nn

from sportsim.games.basketball import grids
from sportsim.games.basketball.grids import CELL, LOOK_AHEAD, REACH
from sportsim.models.hpn.hierarchy import UNPINNED, Hierarchy
from sportsim.models.hpn.settings import HpnSettings
from sportsim.models.hpn.stages import learners, stage_loss
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sports import Sport


class HpnPolicy(Policy):
    """Zheng et al. (2016): each driven agent takes four micro-actions a step, steered by a macro goal.

    To save work, the state holds only the driven agents: N a scene, the most that any scene drives.
    """

    sport: Sport
    hz: float
    sees_noise = False
    predicts_grid_actions = True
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
        twin = copy.copy(self)
        twin.settings = msgspec.structs.replace(self.settings, sampled=sampled)
        return twin

    def start(self, given: Clip, driven: Tensor) -> State:
        slots = max(1, int(driven.sum(1).max()))
        agents = (~driven).byte().argsort(dim=1, stable=True)[:, :slots]
        return self.network.initial_state(agents) | {"driven": driven}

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
        outputs = self._as_grids(self._decide(state, goals))
        return {name: _by_agent(value, state) for name, value in outputs.items()}

    def predict(self, clip: Clip, agents: Sequence[int] | Tensor) -> dict[str, Tensor]:
        """The distributions after each frame of a clip at the policy's rate, for (N,) or (B, N) agents.

        Each is (B, T, N, ...), and a variant gives only those that it has. "micro" and "raw_micro" are
        (4, 17, 17), indexed [look-ahead, x, y], and "attention" is (17, 17). "macro" is (nx, ny), over
        the boxes, and "macro_goal" (2,) is the centre of the likeliest, in ft.
        """
        chosen = torch.as_tensor(agents, device=clip.present.device).expand(len(clip.present), -1)
        plans, _ = self.network.read(self.network.initial_state(chosen), clip)
        return self._as_grids(self.network.combine(plans))

    def likeliest_grid_actions(self, clip: Clip, agents: Sequence[int]) -> dict[str, Tensor]:
        outputs = self.predict(clip, agents)
        likeliest = {"micro": grids.likeliest_action(outputs["micro"])}
        if "macro" in outputs:
            likeliest["macro"] = outputs["macro"].flatten(-2).argmax(-1)
        if self.settings.variant == "aux":  # no other variant trains its attention on the labels
            likeliest["attention"] = grids.likeliest_action(outputs["attention"])
        return likeliest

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
        boxes = grids.box_of(grids.cell_of(goals.nan_to_num()), self.sport)
        return self.network.combine(state, boxes.masked_fill(goals.isnan().any(-1), UNPINNED))

    def _as_grids(self, outputs: dict[str, Tensor]) -> dict[str, Tensor]:
        found = {name: grids.action_grid(value) for name, value in outputs.items() if name != "macro"}
        if "macro" in outputs:
            found["macro"] = outputs["macro"].unflatten(-1, grids.box_counts(self.sport))
            found["macro_goal"] = grids.box_centre(outputs["macro"].argmax(-1), self.sport)
        return found


def _in_slots(values: Tensor, state: State) -> Tensor:
    """(B, K, F) to (B, N, F)."""
    return values.take_along_dim(state["agents"][..., None], 1)


def _by_agent(values: Tensor, state: State) -> Tensor:
    """(B, N, ...) to (B, K, ...), zero for agents that are not driven."""
    flat, driven = values.flatten(2), state["driven"]
    index = state["agents"][..., None].expand_as(flat)
    spread = flat.new_zeros(*driven.shape, flat.shape[-1]).scatter_(1, index, flat).mul_(driven[..., None])
    return spread.unflatten(2, values.shape[2:])
