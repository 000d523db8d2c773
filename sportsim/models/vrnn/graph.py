"""GRNN, GVRNN and their typed forms: a node for each agent, and graph networks."""

import torch

from sportsim.models.vrnn.message_passing import MessagePassing
from sportsim.models.vrnn.policy import Vrnn, VrnnSettings
from sportsim.sports import Sport


class GraphSettings(VrnnSettings, frozen=True, tag="graph"):
    typed: bool = True
    full: bool = True  # False leaves self-loops alone, so agents do not interact


class GraphPolicy(Vrnn):
    """The graph family of Yeh et al. (2019). Permuting the agents of a type permutes the output."""

    def __init__(self, settings: GraphSettings, sport: Sport, hz: float) -> None:
        agents = sport.select(settings.agents)
        types, keepers = torch.from_numpy(sport.types[agents]), sport.is_keeper[agents]

        def network(inputs: int, outputs: int) -> MessagePassing:
            return MessagePassing(
                inputs, settings.width, outputs, types, settings.typed, settings.full, keepers
            )

        super().__init__(settings, sport, hz, len(types), network)
