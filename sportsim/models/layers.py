"""Small pieces that several models share."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from sportsim.sim.policy import Frame, State
from sportsim.sports import Sport

_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def xavier(inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.xavier_uniform_(layer.weight)
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


class KeeperMark(nn.Module):
    """Adds a learned vector to the keepers' rows of (..., K, W) values. With no keepers it has no weights.

    It starts at zero, so that weights from a sport without keepers carry over as they are.
    """

    keepers: Tensor

    def __init__(self, keepers: np.ndarray, width: int) -> None:
        super().__init__()
        self.register_buffer("keepers", torch.from_numpy(keepers[:, None]), persistent=False)
        self.keeper = nn.Parameter(torch.zeros(width)) if keepers.any() else None

    def forward(self, values: Tensor) -> Tensor:
        return values if self.keeper is None else values + self.keepers * self.keeper


def run_gru(gru: nn.GRU, x: Tensor, memory: Tensor) -> Tensor:
    """(B, T, N, W) the states of N agents, for (B, T, N, F) inputs and their (B, N, W) memory."""
    if x.shape[1] == 1:  # quicker than the module, which torch would also not compile
        after = torch.gru_cell(x.flatten(0, 2), memory.flatten(0, 1), *gru.parameters())
        return after.view_as(memory)[:, None]
    states, _ = gru(x.transpose(0, 1).flatten(1, 2), memory.flatten(0, 1)[None].contiguous())
    return states.unflatten(1, memory.shape[:2]).transpose(0, 1)


def normal_log_prob(x: Tensor, mean: Tensor, log_std: Tensor) -> Tensor:
    """The log-density of a diagonal Gaussian, summed over the last axis."""
    return (-0.5 * ((x - mean) * torch.exp(-log_std)).square() - log_std - _LOG_ROOT_TAU).sum(-1)


def normal_kl(mean: Tensor, log_std: Tensor, to_mean: Tensor, to_log_std: Tensor) -> Tensor:
    """The KL divergence of one diagonal Gaussian from another, summed over the last axis."""
    log_ratio = log_std - to_log_std
    distance = (mean - to_mean) * torch.exp(-to_log_std)
    return (0.5 * (torch.exp(2 * log_ratio) + distance.square() - 1) - log_ratio).sum(-1)


def typical_step(sport: Sport, hz: float) -> float:
    """About how far a player moves in one frame: the unit that keeps networks' inputs near 1."""
    return sport.player_scale / 6.4 / hz


def no_motion(like: Frame) -> State:
    """The motion state before any frame."""
    zeros = torch.zeros_like(like.positions)
    return {"position": zeros, "step": zeros, "present": torch.zeros_like(like.present)}


def motion(state: State, frame: Frame) -> State:
    """Where everyone is after `frame`, and their last displacement: zero for one who has just appeared."""
    step = (frame.positions - state["position"]) * (frame.present & state["present"])[..., None]
    return {"position": frame.positions, "step": step, "present": frame.present}
