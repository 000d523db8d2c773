"""Reward terms. Each maps a `Move` to a (B, K) reward for every agent; docs/rl.md defines them."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from sportsim.errors import SportsimError
from sportsim.games.registry import shot_value
from sportsim.sim.moves import FAR, Move, inside_lines
from sportsim.sim.physics.movement import CONTACT, norm
from sportsim.sports import BALL, DEFENSE, GROUPS, OFFENSE

type Term = Callable[[Move], Tensor]
PLAYERS = slice(1, None)
# Lengths are in the sport's reach.
_HALF_FREE = 2.0  # from the nearest defender
_CROWDED = 4.0  # from the nearest team-mate
_ON_THE_MOVE = 1.0  # a second
_EASY_PASS = 0.36  # of the field's width
_EASY = 0.25  # of a full action: a speed, and a change of speed in a second, that most of real play is under


def imitation(move: Move) -> Tensor:
    """1 on the replayed position, a half at the sport's reach from it, and never flat however far."""
    real = move.after.script.real.index_select(0, move.after.row)
    return (real & move.present) / norm(move.positions - move.replayed).div_(move.sport.reach).add_(1)


def openness(move: Move) -> Tensor:
    """For an attacker, his threat where the ball can reach him. Standing earns a third, or camping would pay best."""
    sport, (offense, defense) = move.sport, _teams(move)
    pace = (norm(move.velocities[:, offense]) / (_ON_THE_MOVE * sport.reach)).clamp(max=1)
    to_ball = norm(move.positions[:, offense] - move.positions[:, :1]) / (_EASY_PASS * sport.width)
    threat = _threat(move, move.distances(offense, defense).amin(-1)) / (1 + to_ball.square().square())
    return _only(move, offense, threat * (1 + 2 * pace) / 3)


def guarding(move: Move) -> Tensor:
    """For a defender, how much more threat there would be without him, from attackers whom he is in front of.

    Every attacker counts alike wherever the ball is, or it would pay to leave one's man and chase the ball.
    """
    offense, defense = _teams(move)
    apart = move.distances(offense, defense)
    nearest = pad(apart, (0, 1), value=FAR).topk(2, -1, largest=False).values
    prevented = _threat(move, nearest[..., 1]) - _threat(move, nearest[..., 0])
    x, y = move.positions.unbind(-1)
    depth = torch.hypot(x - move.sport.target[0], y - move.sport.target[1])
    in_front = depth[:, None, defense] < depth[:, offense, None]
    return _only(move, defense, ((apart == nearest[..., :1]) * in_front * prevented[..., None]).sum(1))


def spacing(move: Move) -> Tensor:
    offense, _ = _teams(move)
    return _only(move, offense, _shortfall(move, offense, _CROWDED))


def collisions(move: Move) -> Tensor:
    return _only(move, PLAYERS, _shortfall(move, PLAYERS, CONTACT))


def bounds(move: Move) -> Tensor:
    return -torch.log1p((inside_lines(move.positions, move.sport) / -move.sport.reach).relu())


def strain(move: Move) -> Tensor:
    """Free at an easy pace, so that it does not pay to stand still."""
    easy = _EASY * move.sport.player_scale
    speed, change = (
        (norm(v[:, PLAYERS]) / easy - 1).clamp(min=0) for v in (move.velocities, move.accelerations)
    )
    return _only(move, PLAYERS, -(speed + change))


def likelihood(move: Move) -> Tensor:
    """Never above 0, since the likeliest move of all is to stand still."""
    return -torch.log1p((-move.log_likelihood).clamp(min=0))


def points(move: Move) -> Tensor:
    """What the shot just taken is worth, for every attacker, and as much against every defender."""
    worth = move.game.points[:, None].expand(-1, move.sport.team_size)
    return _only(move, PLAYERS, torch.cat([worth, 0 - worth], 1))


TERMS: dict[str, Term] = {
    term.__name__: term
    for term in (imitation, openness, guarding, spacing, collisions, bounds, strain, likelihood, points)
}
_PAID: dict[str | Term, tuple[int, ...]] = {  # the terms that are 0 for some types of agent
    **dict.fromkeys(["openness", "spacing"], (OFFENSE,)),
    "guarding": (DEFENSE,),
    **dict.fromkeys(["collisions", "strain", "points"], (OFFENSE, DEFENSE)),
}


def checked_rewards(
    weights: Mapping[Any, float], types: Iterable[int], judged: bool, ruled: bool
) -> dict[str | Term, float]:
    """A user's weights, refused unless every term can be computed, and some term can pay agents of those `types`."""
    if not isinstance(weights, Mapping):
        raise SportsimError(f"rewards must be a dict of weights, such as {{'imitation': 1}}, not {weights!r}")
    if unknown := [term for term in weights if not callable(term) and term not in TERMS]:
        raise SportsimError(f"unknown reward {unknown[0]!r}; known rewards: {', '.join(TERMS)}")
    if not all(isinstance(weight, Real) and math.isfinite(weight) for weight in weights.values()):
        raise SportsimError("the weights of rewards must be finite numbers")
    names = [term_name(term) for term in weights if callable(term)]
    if len(set(names) - set(TERMS)) < len(names):
        raise SportsimError(f"each reward needs a name of its own for the infos, unlike {', '.join(names)}")
    if "likelihood" in weights and not judged:
        raise SportsimError("the reward `likelihood` needs a `judge`, such as basketball/playmaker")
    if "points" in weights and not ruled:
        raise SportsimError('the reward `points` needs `rules = "possession"`')
    paid = {
        kind
        for term, weight in weights.items()
        if weight
        for kind in _PAID.get(term, (BALL, OFFENSE, DEFENSE))
    }
    if any(weights.values()) and not paid & set(types):
        raise SportsimError(
            f"the reward ({', '.join(map(term_name, weights))}) is only for the "
            f"{' and '.join(GROUPS[kind] for kind in sorted(paid))}, so it would always be 0 for the controlled agents"
        )
    return {term: float(weight) for term, weight in weights.items()}


def weighted_terms(move: Move, weights: Mapping[str | Term, float]) -> dict[str, Tensor]:
    """Each term's (B, K) part of the reward, by name."""
    parts = {}
    for term, weight in weights.items():
        if isinstance(term, str):
            parts[term] = TERMS[term](move) if weight == 1 else weight * TERMS[term](move)
        else:
            parts[term_name(term)] = weight * _users_term(term, move)
    return parts


def term_name(term: str | Term) -> str:
    return term if isinstance(term, str) else getattr(term, "__name__", type(term).__name__).strip("<>")


def _users_term(term: Term, move: Move) -> Tensor:
    values = torch.as_tensor(term(move), dtype=torch.float32, device=move.present.device)
    scenes, agents = move.present.shape
    if values.shape not in ((scenes,), (scenes, agents)):
        raise SportsimError(
            f"the reward {term_name(term)} has shape {tuple(values.shape)}; it must be (scenes,) or (scenes, {agents})"
        )
    if values.is_cpu and not torch.compiler.is_compiling() and not values.isfinite().all():
        raise SportsimError(f"the reward {term_name(term)} is not finite")
    return values.reshape(scenes, -1).expand(-1, agents)


def _teams(move: Move) -> tuple[slice, slice]:
    return slice(1, 1 + move.sport.team_size), slice(1 + move.sport.team_size, None)


def _only(move: Move, agents: slice, values: Tensor) -> Tensor:
    return pad(values, (agents.start, move.present.shape[1] - agents.start - values.shape[1]))


def _shortfall(move: Move, agents: slice, room: float) -> Tensor:
    return (move.distances(agents, agents).amin(-1) / (room * move.sport.reach) - 1).clamp(max=0)


def _threat(move: Move, defender: Tensor) -> Tensor:
    """(B, attackers) the worth of each one's shot, times how free he is with the nearest defender that far away."""
    sport, (offense, _) = move.sport, _teams(move)
    place = move.positions[:, offense]
    free = 1 - 1 / (1 + (defender / (_HALF_FREE * sport.reach)).square())
    return (
        shot_value(sport, place, defender)
        * free
        * (move.present[:, offense] & (inside_lines(place, sport) >= 0))
    )
