"""Mixtures of two-dimensional Gaussians with full covariance."""

import math

import torch
from torch import Tensor

PARAMETERS = 6  # a component's logit, mean, two log scales and shear
_LOG_SCALE_RANGE = (-4.5, 3.0)


def _parts(mixture: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    log_scale = mixture[..., 3:5].clamp(*_LOG_SCALE_RANGE)
    return mixture[..., 0].log_softmax(-1), mixture[..., 1:3], log_scale, mixture[..., 5]


def log_prob(mixture: Tensor, point: Tensor) -> Tensor:
    """(...) the log-density of (..., 2) points under (..., M, PARAMETERS) mixtures."""
    log_weight, mean, log_scale, shear = _parts(mixture)
    x, y = ((point[..., None, :] - mean) * torch.exp(-log_scale)).unbind(-1)
    components = log_weight - 0.5 * (x.square() + (y - shear * x).square()) - log_scale.sum(-1)
    return components.logsumexp(-1) - math.log(math.tau)


def sample(mixture: Tensor, noise: Tensor) -> Tensor:
    """(..., 2) a draw from each mixture, made from (..., 3) standard normal noise."""
    log_weight, mean, log_scale, shear = _parts(mixture)
    x, y = noise[..., 1:2], noise[..., 2:3]
    points = mean + log_scale.exp() * torch.stack([x.expand_as(shear), y + shear * x], -1)
    return points.take_along_dim(choose(log_weight, noise[..., 0])[..., None, None], -2).squeeze(-2)


def choose(log_probs: Tensor, noise: Tensor) -> Tensor:
    """(...) a draw from each (..., N) categorical distribution, made from (...) standard normal noise."""
    return (log_probs.exp().cumsum(-1)[..., :-1] < torch.special.ndtr(noise)[..., None]).sum(-1)
