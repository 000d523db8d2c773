"""The ball's heads: one chooses who has it or is about to get it (its intent), the other moves it towards him.

An intent is an agent's index. Index 0, the ball's own, means the hoop. An intent lasts from step to step, so
a pass that is thrown arrives.
"""

import torch
from torch import Tensor, nn

from sportsim.models.playmaker import mixture
from sportsim.models.playmaker.features import Kinematics, norm, squashed

HOOP = 0
NEVER = -30.0  # a log-probability
_VECTORS = 4  # the ball's step and last change, the target's step, and the way to the target
_SHARPNESS, _STICKINESS = 2.0, 2.5  # of the choice of holder when the ball is unseen


class IntentHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.scores = nn.Sequential(nn.Linear(width, width // 2), nn.SiLU(), nn.Linear(width // 2, 3))

    def forward(self, embedding: Tensor, open_: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """(..., K) log-probabilities of the next intent: given the (...) `last` one, and without it.

        The second is for when the last intent is unknown, or the ball is hidden.
        Only the intents that are `open_` (..., K) can be taken.
        """
        switch, appeal, holding = self.scores(embedding).unbind(-1)
        same = _is(last, open_)
        switch = torch.where(open_, switch - 2, -NEVER).gather(-1, last[..., None])
        other = appeal.masked_fill(same | ~open_, 2 * NEVER).log_softmax(-1)
        moves = torch.where(same, nn.functional.logsigmoid(-switch), nn.functional.logsigmoid(switch) + other)
        return moves, holding.masked_fill(~open_, NEVER).log_softmax(-1)


def following(holding: Tensor, last: Tensor) -> Tensor:
    """(..., K) log-probabilities of the next intent: the likely holder, with a bias to `last` against flicker."""
    return (_SHARPNESS * holding + _STICKINESS * _is(last, holding)).log_softmax(-1)


def _is(intent: Tensor, like: Tensor) -> Tensor:
    return torch.arange(like.shape[-1], device=like.device) == intent[..., None]


class FlightHead(nn.Module):
    """A mixture over the ball's displacement, on axes that point at the target."""

    hoop: Tensor

    def __init__(self, width: int, components: int, hoop: Tensor) -> None:
        super().__init__()
        self.register_buffer("hoop", hoop, persistent=False)
        inputs, outputs = 2 * width + 2 * _VECTORS + 9, components * (mixture.PARAMETERS + _VECTORS)
        self.mlp = nn.Sequential(
            nn.Linear(inputs, 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, width),
            nn.SiLU(),
            nn.Linear(width, outputs),
        )

    def forward(
        self, embedding: Tensor, now: Kinematics, intents: Tensor, fresh: Tensor, step: Tensor
    ) -> Tensor:
        """(..., N) the log-density of the ball's (..., 2) step, in typical steps, under each of N intents.

        An intent is `fresh` (..., N) at the step where it replaces another.
        """
        parameters, axis = self._mixture(embedding, now, intents, fresh)
        return mixture.log_prob(parameters, _onto(step[..., None, :], axis))

    def sample(
        self, embedding: Tensor, now: Kinematics, intent: Tensor, fresh: Tensor, noise: Tensor
    ) -> Tensor:
        """(..., 2) a step under the (...) intent."""
        parameters, axis = self._mixture(embedding, now, intent[..., None], fresh[..., None])
        back = torch.stack([axis[..., 0], -axis[..., 1]], -1)
        return _onto(mixture.sample(parameters, noise[..., None, :]), back)[..., 0, :]

    def _mixture(
        self, embedding: Tensor, now: Kinematics, intents: Tensor, fresh: Tensor
    ) -> tuple[Tensor, Tensor]:
        def target(values: Tensor) -> Tensor:
            return values.take_along_dim(intents[..., None], -2)

        shot = (intents == HOOP)[..., None]
        way = torch.where(shot, self.hoop, target(now.position)) - now.position[..., :1, :] + 1e-4
        distance = norm(way)
        axis = way / distance
        ball = [now.step[..., :1, :].expand_as(way), 0.2 * now.changes[..., :1, :2].expand_as(way)]
        vectors = torch.stack([*ball, target(now.step) * ~shot, 4 * squashed(way, 1.5)], -2)
        vectors = 12 * squashed(_onto(vectors, axis[..., None, :]), 12)
        geometry = [
            torch.asinh(2 * vectors).flatten(-2),
            axis,
            torch.log(distance + 0.2),
            torch.exp(-distance),
            shot,
            fresh[..., None],
        ]
        geometry += [
            torch.asinh(2 * (vectors[..., 0, :] - vectors[..., 2, :])),
            torch.asinh(norm(vectors[..., 0, :])),
        ]
        ball_embedding = embedding[..., :1, :].expand(*intents.shape, -1)
        inputs = torch.cat([target(embedding), ball_embedding, *geometry], -1)
        out = self.mlp(inputs).unflatten(-1, (-1, mixture.PARAMETERS + _VECTORS))
        # A mean is mostly a blend of those vectors: carry on, keep up with the holder, close on the target.
        mean = out[..., 1:3] + 0.5 * vectors[..., :1, :] + 0.5 * out[..., mixture.PARAMETERS :] @ vectors
        return torch.cat([out[..., :1], mean, out[..., 3 : mixture.PARAMETERS]], -1), axis


def _onto(vectors: Tensor, axis: Tensor) -> Tensor:
    """The vectors' parts along a unit `axis` and across it."""
    (x, y), (cos, sin) = vectors.unbind(-1), axis.unbind(-1)
    return torch.stack([x * cos + y * sin, y * cos - x * sin], -1)
