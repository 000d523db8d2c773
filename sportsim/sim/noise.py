"""Chance as a pure function of a scene's key and the frame, so that no scene depends on its batch."""

import math

import numpy as np
import torch
from torch import Tensor

from sportsim.errors import SportsimError

# SplitMix64 (Steele, Lea and Flood 2014), in the signed integers that torch has.
_GAMMA, _FIRST, _SECOND = (n - 2**64 for n in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))
_STREAM_BITS, _DRAW_BITS = 8, 24


def _shifted(x: Tensor, bits: int) -> Tensor:
    return (x >> bits) & ((1 << 64 - bits) - 1)


def split_mix(keys: Tensor, counts: Tensor) -> Tensor:
    """Output number `counts` of the generators seeded with `keys`."""
    x = keys + counts * _GAMMA
    x = (x ^ _shifted(x, 30)) * _FIRST
    x = (x ^ _shifted(x, 27)) * _SECOND
    return x ^ _shifted(x, 31)


def normal_noise(keys: Tensor, frames: Tensor, stream: int, agents: int, size: int) -> Tensor:
    """(..., agents, size) standard normal draws, for (...) keys and frames that broadcast together."""
    if not size:
        return torch.empty(*(keys + frames).shape, agents, 0, device=keys.device)
    first = ((frames << _STREAM_BITS) + stream) << _DRAW_BITS
    bits = split_mix(keys[..., None], first[..., None] + torch.arange(agents * size, device=keys.device))
    return (math.sqrt(2) * torch.erfinv(((bits >> 41) + 0.5) / 2**22)).unflatten(-1, (agents, size))


def scene_keys(seed: int, numbers: np.ndarray) -> np.ndarray:
    """A key for each numbered scene of a run."""
    return split_mix(torch.tensor(mixed(seed)), torch.from_numpy(numbers)).numpy()


def seeded(device: torch.device, *seeds: int) -> torch.Generator:
    """A generator whose stream is set by all the seeds together."""
    return torch.Generator(device).manual_seed(mixed(*seeds))


def mixed(*seeds: int) -> int:
    """One number from several, unlike that of any neighbouring seeds."""
    if min(seeds) < 0:
        raise SportsimError(f"a seed must not be negative, and {min(seeds)} is")
    return int(np.random.SeedSequence(seeds).generate_state(1)[0])
