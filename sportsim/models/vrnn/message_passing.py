"""One round of message passing: Yeh et al. (2019), equations 2 to 5."""

import numpy as np
import torch
from torch import Tensor, nn

from sportsim.models.layers import KeeperMark, xavier
from sportsim.sports import GROUPS

_MUTED = -1e4  # added before the ReLU, this silences an absent sender


def gather_messages(receiver: Tensor, sender: Tensor, edge_type: Tensor) -> Tensor:
    """(B, K, W) the sum over senders j of relu(receiver_i + sender_j + edge_type_ij)."""
    return (receiver[:, :, None] + edge_type).add_(sender[:, None]).relu_().sum(2)


class MessagePassing(nn.Module):
    """Two-layer edge and node networks on a full graph, self-loops included, or on self-loops alone.

    No layer is ever applied to each edge. The first edge layer is a sum of a receiver part and a sender
    part, each computed once a node, and the second is linear, so it moves after the sum over senders.
    """

    types: Tensor

    def __init__(
        self,
        inputs: int,
        width: int,
        outputs: int,
        types: Tensor,
        typed: bool,
        full: bool,
        keepers: np.ndarray,
    ) -> None:
        super().__init__()
        self.full = full
        self.register_buffer("types", types if typed else torch.zeros_like(types), persistent=False)
        kinds = len(GROUPS) if typed else 1
        self.edge_in = xavier(inputs, 2 * width, bias=False)
        self.edge_out = xavier(width, width, bias=False)
        self.node_in = xavier(width, width, bias=False)
        self.node_out = xavier(width, outputs)
        # A linear layer's response to a one-hot type is a row of a table; with one type, it is the bias.
        self.edge_type = nn.Parameter(0.3 * torch.randn(kinds, kinds, width) * typed)
        self.node_type = nn.Parameter(0.3 * torch.randn(kinds, width) * typed)
        self.mark = KeeperMark(keepers & typed, 2 * width)

    def forward(self, nodes: Tensor, present: Tensor) -> Tensor:
        """(B, K, inputs) to (B, K, outputs). Agents not `present` (B, K) send nothing."""
        receiver, sender = self.mark(self.edge_in(nodes)).chunk(2, -1)
        if self.full:
            sender = sender + _MUTED * ~present[..., None]
            edge_types = self.edge_type[self.types[:, None], self.types]
            summed = gather_messages(receiver, sender, edge_types)  # eq. 4
            # A constant factor in the edge network keeps the sum at the scale of one message.
            summed = summed / len(self.types)
        else:
            summed = (receiver + sender + self.edge_type[self.types, self.types]).relu()
        hidden = self.node_in(self.edge_out(summed)) + self.node_type[self.types]
        return self.node_out(hidden.relu())  # eq. 5
