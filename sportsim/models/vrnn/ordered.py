"""RNN and VRNN: one node that holds every agent, in a random, template or tree order."""

from typing import Annotated, Literal

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from sportsim.data.replays import Replays
from sportsim.models.layers import xavier
from sportsim.models.settings import Size
from sportsim.models.vrnn import roles
from sportsim.models.vrnn.policy import Vrnn, VrnnSettings
from sportsim.sim.policy import Clip
from sportsim.sports import Sport

_FORMATIONS = 8_000  # sampled to fit the roles


class OrderedSettings(VrnnSettings, frozen=True, tag="ordered"):
    width: Size = 192
    latent: Size = 32
    order: Literal["random", "template", "tree"] = "template"
    tree_depth: Annotated[int, msgspec.Meta(ge=1, le=10)] = 3
    given: Size = 10  # how many of the given frames, at most, the roles are read from


class Mlp(nn.Sequential):
    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__(
            xavier(inputs, width), nn.ReLU(), xavier(width, width), nn.ReLU(), xavier(width, outputs)
        )

    def forward(self, nodes: Tensor, present: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(nodes)


class OrderedPolicy(Vrnn):
    """The baselines of Yeh et al. (2019) that depend on the order of the agents.

    Roles are assigned from the given frames alone. "random" keeps the data's order, which the trainer shuffles.
    """

    settings: OrderedSettings
    templates: Tensor

    def __init__(self, settings: OrderedSettings, sport: Sport, hz: float) -> None:
        super().__init__(settings, sport, hz, 1, lambda inputs, outputs: Mlp(inputs, settings.width, outputs))
        self.types = sport.kinds[sport.select(settings.agents)]
        self.depth = settings.tree_depth if settings.order == "tree" else 0
        if settings.order != "random":
            self.register_buffer("templates", torch.zeros(2 ** (self.depth + 1) - 1, len(self.types), 2))

    def prepare(self, train: Replays, seed: int) -> None:
        if self.settings.order != "random":
            rng = np.random.default_rng(seed)
            windows = train.windows(self.settings.given, hz=self.hz)
            sample = rng.choice(len(windows), min(len(windows), _FORMATIONS), replace=False)
            formations = self._formations(Clip.of(windows.read(sample)))
            self.templates.copy_(torch.from_numpy(roles.fit_tree(formations, self.types, self.depth, rng)))

    def order(self, given: Clip) -> Tensor:
        if self.settings.order == "random":
            return super().order(given)
        order = roles.align_by_tree(self._formations(given), self.templates.cpu().numpy(), self.types)
        return self.modelled[torch.from_numpy(order)]

    def _formations(self, given: Clip) -> np.ndarray:
        """(B, A, 2) each agent's mean position over the last given frames; NaN for one never seen in them."""
        given = given[-self.settings.given :]
        mean = (given.positions * given.present[..., None]).sum(1) / given.present.sum(1)[..., None]
        return mean[:, self.modelled].cpu().numpy()
