"""The user's changes to a play: passes, goals and steering."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from sportsim.data.scene import Scene
from sportsim.errors import SportsimError
from sportsim.sim.drivers.paths import pass_path
from sportsim.sports import Sport

_RUN = 0.45  # the speed of a steered or scripted player, as a share of the sport's full action
_TURN_SECONDS = 0.3  # in which a steered player makes two thirds of a change of velocity


@dataclass(frozen=True, eq=False)
class Edits:
    """The changes that apply at one frame. Agents are given by index, and the ball is 0."""

    driven: frozenset[int]  # the agents that no longer follow the replay
    paths: dict[int, np.ndarray] = field(
        default_factory=dict
    )  # each (T, 2) over the play, NaN where the policy drives
    goals: dict[int, np.ndarray] = field(default_factory=dict)  # each (2,), until the player gets there
    keyboard_player: int | None = None  # who is steered with the arrow keys
    receiver: int | None = None  # under rules, to whom the next holder will choose to pass

    def with_pass(self, receiver: int, past: Scene) -> Edits:
        """The ball is thrown at the last frame of `past` or, under rules, as soon as somebody holds it."""
        if past.game:
            return replace(self, receiver=receiver)
        if np.isnan(past.positions[-1, 0]).any():
            raise SportsimError("the ball is not in play")
        left = (past.frames or 0) - len(past.positions)
        path = pass_path(past.positions[None], np.array([receiver]), past.sport, past.hz, left)[0, :, 0]
        return replace(self, driven=self.driven | {0}, paths=self.paths | {0: _after(past, path)})

    def with_goal(self, player: int, place: np.ndarray, past: Scene, scripted: bool) -> Edits:
        """Give a player a goal. If `scripted`, for a policy that takes no goals, he also gets a path to it."""
        paths = dict(self.paths)
        if scripted:
            paths[player] = _after(past, _run(past.positions[:, player], place, past.sport, past.hz))
        return replace(self, driven=self.driven | {player}, paths=paths, goals=self.goals | {player: place})

    def with_keyboard_player(self, player: int | None) -> Edits:
        if player is None:
            return replace(self, keyboard_player=None)
        paths, goals = ({k: v for k, v in d.items() if k != player} for d in (self.paths, self.goals))
        return replace(self, driven=self.driven | {player}, paths=paths, goals=goals, keyboard_player=player)

    def without_reached_goals(self, positions: np.ndarray, reach: float) -> Edits:
        """Without the goals of players who, at `positions` (K, 2), are within `reach` of them."""
        goals = {k: goal for k, goal in self.goals.items() if np.linalg.norm(goal - positions[k]) > reach}
        return self if len(goals) == len(self.goals) else replace(self, goals=goals)


def steered_step(track: np.ndarray, direction: tuple[int, int], sport: Sport, hz: float) -> np.ndarray:
    """(2,) the next displacement of a player who ran `track` (T, 2) and is pushed in `direction`."""
    wanted = np.array(direction) * _stride(sport, hz) / max(np.hypot(*direction), 1)
    step = wanted + (_last_step(track) - wanted) * np.exp(-1 / (_TURN_SECONDS * hz))
    # He cannot leave the field, but is not pulled into it if he starts outside.
    return np.clip(step, np.minimum(-track[-1], 0), np.maximum(sport.size - track[-1], 0))


def _run(track: np.ndarray, place: np.ndarray, sport: Sport, hz: float) -> np.ndarray:
    """(N, 2) a path that continues `track` (T, 2). It ends at rest at `place`, so that he does not overshoot."""
    # From rest to rest, a cubic's top speed is 1.5 times its mean.
    steps = np.ceil(1.5 * np.linalg.norm(place - track[-1]) / _stride(sport, hz) + _TURN_SECONDS * hz)
    curve = CubicHermiteSpline([0, steps], [track[-1], place], [_last_step(track), np.zeros(2)])
    return curve(np.arange(1, steps + 1))


def _last_step(track: np.ndarray) -> np.ndarray:
    return np.nan_to_num(track[-1] - track[-2:][0])


def _stride(sport: Sport, hz: float) -> float:
    return _RUN * sport.player_scale / hz


def _after(past: Scene, path: np.ndarray) -> np.ndarray:
    """(T, 2) over the whole play, with `path` (N, 2) following on from `past`."""
    whole = np.full((past.frames or 0, 2), np.nan, np.float32)
    later = whole[len(past.positions) :]
    later[: len(path)] = path[: len(later)]
    return whole
