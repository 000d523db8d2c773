"""Multi-stage learning (Section 4 of Zheng et al.): what learns in each stage, and from which labels."""

import torch
from torch import Tensor, nn

from sportsim.games.basketball.grid_labels import attention_labels, labelled, macro_labels, micro_labels
from sportsim.games.basketball.grids import LOOK_AHEAD, REACH
from sportsim.models.hpn.hierarchy import UNPINNED, Hierarchy, of_agents
from sportsim.sim.policy import Clip

_TRACKS = 2  # agents learned from in each clip: more clips teach more than more agents of one clip
_PREFERENCE = (-0.8, 0.0, -1.0)  # by type, added to a normal draw: about four tracks in five are attackers'
_PINNED_SHARE = 0.75


def learners(network: Hierarchy) -> dict[str, list[nn.Module]]:
    """The stages before "all" that a variant has, with the parts that learn in each."""
    stages: dict[str, list[nn.Module]] = {"micro": [network.micro_trunk, network.micro_heads]}
    if network.settings.hierarchical:
        stages |= {"macro": [network.macro_trunk, network.macro_head], "synthesis": [network.synthesis]}
        # This stage is not in the paper. A micro-policy that was trained alone learns to ignore the goal.
        stages["steering"] = stages["micro"] + stages["synthesis"]
    if network.settings.variant == "aux":
        stages["attention"] = [network.synthesis]
    return stages


def stage_loss(network: Hierarchy, clip: Clip, given: int, noise: Tensor, stage: str) -> dict[str, Tensor]:
    """A stage's cross-entropy and accuracy on a 25 Hz clip. `noise` (B, K, 2) chooses and pins tracks."""
    draw = noise[..., 0] + noise.new_tensor(_PREFERENCE)[network.types]
    agents = draw.masked_fill(~clip.present.any(1), -torch.inf).topk(_TRACKS).indices
    tracks, seen, state = of_agents(clip, agents), clip[:-1:LOOK_AHEAD], network.initial_state(agents)
    goals = macro_labels(tracks.positions, tracks.present, network.sport)
    labels = micro_labels(tracks.positions) + REACH
    if stage == "micro":
        log_probs, _ = network.raw_micro(state, network.observe(state, seen)[0])
    elif stage == "macro":
        log_probs, _ = network.macro(state, network.observe(state, seen)[0])
        log_probs, labels = log_probs[..., None, None, :], goals[..., None, None]
    else:
        # Some tracks get their labelled goal as input, so that the transfer network learns to follow one.
        told = torch.special.ndtr(noise[..., 1].gather(1, agents)) < _PINNED_SHARE
        pinned = None if stage == "all" else torch.where(told[:, None], goals, UNPINNED)
        outputs = network.combine(network.read(state, seen)[0], pinned)
        log_probs = outputs["micro"]  # Eq. 7; the optimiser's weight decay is R in Eq. 6
        if stage == "attention":
            log_probs = outputs["attention"][..., None, :, :]
            labels = attention_labels(tracks.positions, tracks.present)[..., None, :] + REACH
    counted = labelled(tracks.present)
    counted[:, : max(given - 1, 0)] = False
    return _scores(log_probs, labels, counted)


def _scores(log_probs: Tensor, labels: Tensor, counted: Tensor) -> dict[str, Tensor]:
    """Means over the `counted` (B, T, N), of (B, T, N, heads, axes, classes) log-probabilities."""
    weights = counted / counted.sum().clamp(min=1)
    entropy = -log_probs.gather(-1, labels[..., None]).sum((-1, -2)).mean(-1)
    right = (log_probs[..., 0, :, :].argmax(-1) == labels[..., 0, :]).all(-1)
    return {"loss": (entropy * weights).sum(), "accuracy": (right * weights).sum()}
