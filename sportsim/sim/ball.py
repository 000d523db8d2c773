"""Who has the ball, and its passes and shots. Rules set this state, and without them a reader infers it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.utils._pytree import register_dataclass, tree_map

from sportsim.sim.policy import Clip, Frame
from sportsim.sports import DEFENSE, OFFENSE, Sport

NOBODY = -1
# In the sport's reach. What differs between sports is in `BallRules`.
_DEFENDER_HANDICAP = 0.6  # a marker is often as near the ball as the player who has it
_HOLDER_EDGE = 0.3
_LOOK_AHEAD = 1.0  # seconds for which a ball in the air is expected to fly on


@dataclass(frozen=True)
class BallState:
    """The ball in B scenes at one frame, from that frame and earlier ones. Agents go by index."""

    holder: Tensor  # (B,) NOBODY while it is in flight or loose
    passer: Tensor  # (B,) at the frame where `holder` catches a team-mate's pass, who threw it; else NOBODY
    shooter: Tensor  # (B,) at the frame where a shot reaches the rim, who took it; else NOBODY
    attacker: Tensor  # (B,) the last attacker to hold it since the last shot
    place: Tensor  # (B, 2) where he last held it
    held: Tensor  # (B,) seconds for which attackers have held it since the last shot


register_dataclass(BallState)


class BallReader:
    """Infers the ball's state from positions alone, and never from a later frame."""

    def __init__(self, sport: Sport, hz: float, device: torch.device | str = "cpu") -> None:
        self.reach, self.rules, self.hz = sport.reach, sport.ball, hz
        types = torch.from_numpy(sport.types).to(device)
        self._agents, self._attacks = torch.arange(len(types), device=device), types == OFFENSE
        self._handicap = torch.where(
            types == DEFENSE, _DEFENDER_HANDICAP, torch.where(self._attacks, 0, torch.inf)
        )
        self._keepers = torch.from_numpy(sport.is_keeper).to(device)
        self._target = torch.tensor(sport.target, device=device)
        self._mouth = torch.tensor([0, sport.ball.mouth * sport.reach], device=device)

    def at_rim(self, ball: Tensor) -> Tensor:
        """(...) whether the ball, at (..., 2), has reached the hoop or the goal's mouth."""
        beyond = ((ball - self._target).abs() - self._mouth).clamp(min=0)
        return beyond.norm(dim=-1) < self.rules.rim * self.reach

    def start(self, frame: Frame) -> BallState:
        nobody = torch.full_like(frame.present[:, 0], NOBODY, dtype=torch.long)
        held = torch.full_like(frame.positions[:, 0, 0], self.rules.settle)
        return self.advance(
            BallState(nobody, nobody, nobody, nobody, frame.positions[:, 0], held), frame, frame
        )

    def advance(self, state: BallState, before: Frame, now: Frame) -> BallState:
        offset, earlier = ((frame.positions - frame.positions[:, :1]) / self.reach for frame in (now, before))
        distance, speed = offset.norm(dim=-1), (offset - earlier).norm(dim=-1) * self.hz
        has_it, rules = self._agents == state.holder[:, None], self.rules
        slow = (speed < rules.take_speed) & before.present & before.present[:, :1]
        able = ((distance < rules.take) & slow) | (has_it & (distance < rules.keep))
        at_rim = self.at_rim(now.positions[:, 0]) & now.present[:, 0]
        able = able & now.present & now.present[:, :1] & (~at_rim[:, None] | self._keepers)
        claim, holder = torch.where(able, distance + self._handicap - _HOLDER_EDGE * has_it, torch.inf).min(
            -1
        )
        attacking = claim.isfinite() & self._attacks[holder]
        shot = at_rim & (state.held >= rules.settle)
        over = at_rim | (claim.isfinite() & ~attacking & rules.turnovers)
        position = now.positions.gather(1, holder[:, None, None].expand(-1, 1, 2))[:, 0]
        return BallState(
            holder=torch.where(claim.isfinite(), holder, NOBODY),
            passer=torch.where(attacking & (holder != state.attacker), state.attacker, NOBODY),
            shooter=torch.where(shot, state.attacker, NOBODY),
            attacker=torch.where(attacking, holder, torch.where(over, NOBODY, state.attacker)),
            place=torch.where(attacking[:, None], position, state.place),
            held=torch.where(at_rim, 0, state.held + attacking / self.hz),
        )

    def read(self, clip: Clip) -> BallState:
        """The state at every frame: each field gains a time axis after its first."""
        states = [self.start(clip.frame(0))]
        for t in range(1, len(clip)):
            states.append(self.advance(states[-1], clip.frame(t - 1), clip.frame(t)))
        return tree_map(lambda *values: torch.stack(values, 1), *states)

    def attacker_in_charge(self, clip: Clip, states: BallState) -> Tensor:
        """(B,) the attacker who holds the ball at the clip's last frame, or else the one nearest to its course."""
        now, holder = clip.frame(-1), states.holder[:, -1]
        earlier = clip.frame(max(len(clip) - 2, 0))
        flying = (now.present[:, :1] & earlier.present[:, :1])[..., None]
        way = (now.positions[:, :1] - earlier.positions[:, :1]) * flying * self.hz * _LOOK_AHEAD
        away = distance_to_segment(now.positions - now.positions[:, :1], way)
        away = torch.where(self._agents == holder[:, None], -1, away)
        return torch.where(self._attacks, torch.where(now.present, away, 1e9), torch.inf).argmin(-1)


def distance_to_segment(points: Tensor, way: Tensor) -> Tensor:
    """(...) how far (..., 2) points are from the segment that runs from the origin along `way`."""
    along = (points * way).sum(-1, keepdim=True) / (way.square().sum(-1, keepdim=True) + 1e-6)
    return torch.linalg.vector_norm(points - along.clamp(0, 1) * way, dim=-1)


@dataclass(frozen=True, eq=False)
class BallEvents:
    """For each frame of (..., T) plays. Agents go by index, and -1 is nobody."""

    holder: np.ndarray
    passer: np.ndarray  # set at the frame of the catch
    receiver: np.ndarray
    shooter: np.ndarray  # set at the frame where the ball reaches the rim or, under rules, is shot
    shot_place: np.ndarray  # (..., T, 2) where the shooter let go, NaN at other frames


def last_held(holder: np.ndarray, sport: Sport) -> np.ndarray:
    """(B, T) at each frame, the latest frame so far at which an attacker held the ball; 0 if there is none."""
    held = (holder != NOBODY) & (holder <= sport.team_size)
    return np.maximum.accumulate(np.where(held, np.arange(holder.shape[1]), 0), 1)


def ball_events(positions: np.ndarray, sport: Sport, hz: float, ruled: BallState | None = None) -> BallEvents:
    """The ball in (..., T, K, 2) positions, which are NaN where absent.

    If the last frames were played under rules, `ruled` is their state. In the other frames it is inferred.
    """
    clip, shape = Clip.of(np.array(positions).reshape(-1, *positions.shape[-3:])), positions.shape[:-2]
    before = len(clip) - (ruled.holder.shape[1] if ruled else 0)
    state = BallReader(sport, hz).read(clip[: max(before, 1)])
    if ruled:
        state = tree_map(lambda read, known: torch.cat([read[:, :before], known.cpu()], 1), state, ruled)
    holder, passer, shooter = (v.numpy().reshape(shape) for v in (state.holder, state.passer, state.shooter))
    place = np.where(shooter[..., None] != NOBODY, state.place.numpy().reshape(*shape, 2), np.nan)
    return BallEvents(holder, passer, np.where(passer != NOBODY, holder, NOBODY), shooter, place)
