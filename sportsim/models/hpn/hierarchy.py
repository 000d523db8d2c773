"""The whole network, over T frames of N chosen agents. Stepping is the same pass with T = 1."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from sportsim.games.basketball.grids import LOOK_AHEAD, box_of, cell_of
from sportsim.models.hpn.networks import Attention, Concatenation, ConvTrunk, GoalHead, Heads, StackedHeads
from sportsim.models.hpn.occupancy import VIEWS, channels_of, motion_features, place_features, pooled
from sportsim.models.hpn.settings import HpnSettings
from sportsim.sim.policy import Clip, State
from sportsim.sports import Sport

UNPINNED = -1


@dataclass(frozen=True)
class Inputs:
    """The networks' inputs."""

    views: list[Tensor]  # each (B * T * N, 4, x, y)
    features: Tensor  # (B, T, N, F)
    box: Tensor  # (B, T, N) the agent's own


def of_agents(clip: Clip, agents: Tensor) -> Clip:
    """The tracks of (B, N) agents."""
    index = agents[:, None]
    return Clip(clip.positions.take_along_dim(index[..., None], 2), clip.present.take_along_dim(index, 2))


class Hierarchy(nn.Module):
    types: Tensor

    def __init__(self, settings: HpnSettings, sport: Sport) -> None:
        super().__init__()
        self.settings, self.sport, width = settings, sport, settings.width
        self.register_buffer("types", torch.from_numpy(sport.types), persistent=False)
        nobody = Clip.of(torch.zeros(1, 1, len(sport.agents), 2))
        features = self.observe(self.initial_state(torch.zeros(1, 1).long()), nobody)[0].features.shape[-1]
        self.micro_trunk = ConvTrunk(settings, features)
        self.micro_heads = StackedHeads(width) if settings.variant == "stack" else Heads(width, LOOK_AHEAD)
        if settings.hierarchical:
            self.macro_trunk, self.macro_head = ConvTrunk(settings, features), GoalHead(width, sport)
            self.synthesis = Concatenation(width) if settings.variant == "cc" else Attention(width)

    def initial_state(self, agents: Tensor) -> State:
        """The memory of (B, N) agents before any frame."""
        memory = torch.zeros(*agents.shape, self.settings.width, device=agents.device)
        cell = agents.new_zeros(*agents.shape, 2)
        state = {"agents": agents, "cell": cell, "step": cell, "present": torch.zeros_like(agents).bool()}
        return state | {"micro_memory": memory, "macro_memory": memory}

    def observe(self, state: State, clip: Clip) -> tuple[Inputs, State]:
        """The inputs for the frames that follow `state`. Positions are rounded to cells first."""
        agents, tracks = state["agents"], of_agents(clip, state["agents"])
        cells, own = cell_of(clip.positions), cell_of(tracks.positions)
        channels = channels_of(self.types, agents)
        views = [pooled(view, cells, clip.present, own, channels) for view in VIEWS]
        features = place_features(own, self.types[agents], self.sport)
        if self.settings.recurrent:
            stayed = tracks.present & torch.cat([state["present"][:, None], tracks.present[:, :-1]], 1)
            step = own.diff(dim=1, prepend=state["cell"][:, None]) * stayed[..., None]
            change = step.diff(dim=1, prepend=state["step"][:, None])
            features = torch.cat([features, motion_features(step, change)], -1)
            state = state | {"cell": own[:, -1], "step": step[:, -1], "present": tracks.present[:, -1]}
        return Inputs(views, features, box_of(own, self.sport)), state

    def raw_micro(self, state: State, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """(B, T, N, 4, 2, 17) log P_raw, and the memory after it."""
        x, memory = self.micro_trunk(inputs.views, inputs.features, state["micro_memory"])
        return self.micro_heads(x), memory

    def macro(self, state: State, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """(B, T, N, boxes) log P_macro, and the memory after it."""
        x, memory = self.macro_trunk(inputs.views, inputs.features, state["macro_memory"])
        return self.macro_head(x, inputs.box), memory

    def read(self, state: State, clip: Clip) -> tuple[dict[str, Tensor], State]:
        """The two planners' (B, T, N, ...) plans after each frame, and the memory after the last."""
        inputs, state = self.observe(state, clip)
        raw, micro_memory = self.raw_micro(state, inputs)
        if not self.settings.hierarchical:
            return {"raw_micro": raw}, state | {"micro_memory": micro_memory}
        macro, macro_memory = self.macro(state, inputs)
        plans = {"raw_micro": raw, "macro": macro, "box": inputs.box}
        return plans, state | {"micro_memory": micro_memory, "macro_memory": macro_memory}

    def combine(self, plans: dict[str, Tensor], pinned: Tensor | None = None) -> dict[str, Tensor]:
        """Eq. 3. Every output but "macro" is in logs. `pinned` is a box for each agent, or UNPINNED."""
        raw = plans["raw_micro"]
        if not self.settings.hierarchical:
            return {"micro": raw}
        goal = plans["macro"].exp()
        if pinned is not None:
            pinned = pinned[..., None]
            goal = torch.where(
                pinned == UNPINNED, goal, pinned == torch.arange(goal.shape[-1], device=raw.device)
            )
        relative_goal = self.macro_head.recentred(goal, plans["box"])
        return {"raw_micro": raw, "macro": goal} | self.synthesis(raw, relative_goal)
