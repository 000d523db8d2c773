"""Playmaker's training loss."""

import torch
from torch import Tensor

from sportsim.models.playmaker import mixture
from sportsim.models.playmaker.ball import HOOP
from sportsim.models.playmaker.features import HISTORY
from sportsim.models.playmaker.labels import intent_labels
from sportsim.models.playmaker.network import Network
from sportsim.sim.ball import NOBODY, BallReader
from sportsim.sim.policy import Clip

GOAL_SECONDS = (0.8, 2.9)  # a goal is where the player really was, this much later
_DROPPED_SHARE = 0.1  # of clips that lose a player, so that the rest learn to play on without him
_WEIGHTS = {"players": 1, "ball": 0.3, "intent": 0.5, "holding": 0.4}  # of the terms of the loss


def padded(clip: Clip) -> Clip:
    """The clip after HISTORY frames in which nobody is present."""
    values = vars(clip).values()
    return Clip(*(torch.cat([v.new_zeros(len(v), HISTORY, *v.shape[2:]), v], 1) for v in values))


def losses(network: Network, reader: BallReader, clip: Clip, given: int, noise: Tensor) -> dict[str, Tensor]:
    """`noise` is (B, T, K, 3 or more). The clip has more than T frames, since the labels look ahead."""
    settings, chance = network.settings, torch.special.ndtr(noise)
    scenes, frames, agents = noise.shape[:3]
    hidden_from = given + chance[:, 0, 0, 2:3] * given * 3
    late = torch.arange(frames - 1, device=noise.device) >= hidden_from
    blind = (chance[:, 0, 0, :1] < settings.blind_share) & late
    dropped = (chance[:, :1, :, 1] < _DROPPED_SHARE / agents) & (network.extractor.types[:, 0] == 0)
    intents = intent_labels(clip, reader)
    intents = torch.where(dropped[:, 0].gather(1, intents.clamp(min=0)), NOBODY, intents)
    intents = intents if settings.ball_intent else torch.full_like(intents, HOOP)
    clip = Clip(clip.positions, clip.present & ~dropped)

    hidden = clip.positions.new_zeros(scenes, agents, settings.width)
    encoding = network.encode(padded(clip[: frames - 1]), hidden, blind)[0].at(slice(given - 1, None))
    now = clip[given - 1 : frames - 1]

    def later(by: int) -> tuple[Tensor, Tensor]:
        """The displacements over `by` frames, in typical steps, and where they are known."""
        then = clip[given - 1 + by : frames - 1 + by]
        return (then.positions - now.positions) / network.extractor.unit, now.present & then.present

    step, known = later(1)
    goals = _hindsight_goals(clip, given, frames, chance[:, given:], reader.hz, settings.goal_share)
    log_prob = mixture.log_prob(network.player_mixtures(encoding, goals), network.change(encoding, step))
    terms = {"players": _mean(-log_prob, known[..., 1:])}
    if network.horizons:
        ways, arrives = (
            torch.stack(v, 3)[:, :, 1:] for v in zip(*map(later, network.horizons.ahead), strict=True)
        )
        log_prob = network.horizons(
            encoding.embedding[..., 1:, :], encoding.kinematics.step[..., 1:, :], ways
        )
        terms["horizons"] = _mean(-log_prob, arrives)

    before, after = intents[:, given - 1 : frames - 1], intents[:, given:frames]
    in_play = encoding.kinematics.in_play[..., 0]
    chosen = after.clamp(min=0)[..., None]
    labelled = (after != NOBODY) & known[..., 0] & in_play.gather(-1, chosen)[..., 0]
    changes, holding = network.intents(encoding, before.clamp(min=0))
    switched = chosen != before[..., None]
    flight = network.flight(encoding.embedding, encoding.kinematics, chosen, switched, step[..., 0, :])
    terms["ball"] = _mean(-flight[..., 0], labelled)
    follows_on = labelled & (before != NOBODY) & ~blind[:, given - 1 :]
    terms["intent"] = _mean(-changes.gather(-1, chosen)[..., 0], follows_on)
    terms["holding"] = _mean(-holding.gather(-1, chosen)[..., 0], labelled)
    weights = _WEIGHTS | {"horizons": settings.horizon_weight}
    return {"loss": torch.stack([weights[name] * term for name, term in terms.items()]).sum(), **terms}


def _hindsight_goals(clip: Clip, given: int, frames: int, chance: Tensor, hz: float, share: float) -> Tensor:
    """(B, T - given, K, 2) for a share of the moves, where the agent went on to be; else NaN."""
    seconds = GOAL_SECONDS[0] + chance[..., 1] * (GOAL_SECONDS[1] - GOAL_SECONDS[0])
    then = torch.arange(given - 1, frames - 1, device=chance.device)[:, None] + (seconds * hz).long()
    told = (chance[..., 2] < share) & clip.present.gather(1, then)
    return torch.where(told[..., None], clip.positions.take_along_dim(then[..., None], 1), torch.nan)


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return torch.where(counted, values, 0).sum() / counted.sum().clamp(min=1)
