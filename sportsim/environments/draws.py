"""Where an episode begins, and which player the caller gets."""

import numpy as np
import torch

from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.sim.ball import BallReader
from sportsim.sim.noise import split_mix
from sportsim.sim.policy import Clip
from sportsim.sim.rollouts.starts import Starts
from sportsim.sports import Sport

# A role is drawn at each reset, among the outfield players of its team.
ROLES = {"attacker": "offense", "ball_handler": "offense", "off_ball": "offense", "defender": "defense"}
_TRIES = 300


def controlled_agents(controlled: str | tuple[str, ...], sport: Sport) -> tuple[list[int], str | None]:
    """The agents' indices, and the role if that is what was named. A drawn player takes his team's first place."""
    names = [controlled] if isinstance(controlled, str) else controlled
    if not set(names) & set(ROLES):
        return sport.select(names), None
    if len(names) > 1:
        raise SportsimError(f"a role ({', '.join(ROLES)}) must be the only thing that is controlled")
    return sport.outfield(ROLES[names[0]])[:1], names[0]


class EpisodeDraws:
    """Turns random keys into episodes from the `allowed` plays.

    With `openings` every play is equally likely, and an episode starts at its first frame. Otherwise every
    window with room for an episode is. Players who are `named` for a driver of their own are not drawn for a role.
    """

    def __init__(
        self,
        starts: Starts,
        allowed: np.ndarray,
        controlled: list[int],
        role: str | None,
        named: list[int],
        openings: bool,
    ) -> None:
        self.starts, self.controlled, self.role, self.openings = starts, controlled, role, openings
        self.plays = np.flatnonzero(allowed & (starts.lengths > starts.burn_in))
        if not len(self.plays):
            raise SportsimError(
                f"no play is longer than the burn-in of {starts.burn_in} frames at {starts.hz:.4g} Hz"
            )
        self._usual_room = int(np.median(starts.lengths[self.plays] - starts.burn_in))
        self._candidates = starts.replays.sport.outfield(ROLES[role]) if role else controlled
        if role == "ball_handler" and set(named) & set(self._candidates):
            raise SportsimError("any attacker may be the ball handler, so none can have a driver of his own")
        self._candidates = [agent for agent in self._candidates if agent not in named]
        self._windows: Windows | None = None

    def draw(self, keys: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        """Plays and first frames. They are drawn again where there is nobody for the caller to move."""
        for _ in range(_TRIES):
            among, starts = (keys % len(self.plays), 0 * keys) if self.openings else self._window(keys, steps)
            handover = self.starts.read(self.plays[among], starts + self.starts.burn_in - 1, 1)
            empty = np.isnan(handover[:, 0, self._candidates, 0]).all(1)
            if not empty.any():
                return self.plays[among], starts
            keys = np.where(empty, split_mix(torch.from_numpy(keys), torch.tensor(1)).numpy(), keys)
        raise SportsimError("the controlled agents are absent from nearly all of these plays")

    def players(self, keys: np.ndarray, given: np.ndarray) -> np.ndarray:
        """(B,) who fills the role, by the (B, T, K, 2) given frames. With no role it is the first controlled agent."""
        if not self.role:
            return np.full(len(keys), self.controlled[0])
        candidates = np.array(self._candidates)
        merit = (
            split_mix(torch.from_numpy(keys)[:, None], -torch.from_numpy(candidates)).numpy() % 2**32 / 2**32
        )
        if self.role in ("ball_handler", "off_ball"):
            reader, clip = BallReader(self.starts.replays.sport, self.starts.hz), Clip.of(given)
            has_ball = reader.attacker_in_charge(clip, reader.read(clip)).numpy()[:, None] == candidates
            merit += has_ball == (self.role == "ball_handler")
        return candidates[(merit - 2 * np.isnan(given[:, -1, candidates, 0])).argmax(1)]

    def order(self, players: np.ndarray) -> np.ndarray:
        """(B, K) the real agent in each place, once each of the (B,) players has swapped into the controlled one."""
        agents, first = np.arange(len(self.starts.replays.sport.types)), self.controlled[0]
        return np.where(
            agents == first, players[:, None], np.where(agents == players[:, None], first, agents)
        )

    def arranged(self, positions: np.ndarray, players: np.ndarray) -> np.ndarray:
        """Put (B, T, K, 2) real positions in that order, in place."""
        if self.role:
            scenes, first = np.arange(len(players)), self.controlled[0]
            positions[scenes, :, players], positions[:, :, first] = (
                positions[:, :, first].copy(),
                positions[scenes, :, players],
            )
        return positions

    def _window(self, keys: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
        # Never more room than the median play has, or long episodes would all come from a few plays.
        length = self.starts.burn_in + min(steps, self._usual_room)
        if self._windows is None or self._windows.length != length:
            self._windows = self.starts.replays[self.plays].windows(length, 1, self.starts.hz)
        return self._windows.locate(keys % len(self._windows))
