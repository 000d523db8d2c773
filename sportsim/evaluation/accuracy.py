"""The accuracy of predicted actions, as in Table 2 of Zheng et al. (2016)."""

import numpy as np
import torch
from torch import Tensor


def accuracy(predicted: np.ndarray | Tensor, true: np.ndarray | Tensor) -> np.ndarray:
    """100 where (..., 2) actions agree on both axes, else 0."""
    return 100.0 * (torch.as_tensor(predicted) == torch.as_tensor(true)).all(-1).cpu().numpy()
