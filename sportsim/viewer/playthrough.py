"""One policy's version of a play, simulated a frame at a time and open to change at any frame."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from sportsim.data.scene import Scene
from sportsim.errors import SportsimError
from sportsim.sim.actions import Action
from sportsim.sim.drivers import Driver, DriverMap, Handover
from sportsim.sim.noise import scene_keys
from sportsim.sim.policy import Policy, blanked
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import SimState
from sportsim.viewer.edits import Edits, steered_step

MOST_FUTURES = 100
type Diagnostics = dict[str, np.ndarray]  # a policy's diagnostics, each (K, ...)


@dataclass(frozen=True)
class Panel:
    """What one of the viewer's fields shows: a policy or, with none, the real play."""

    title: str
    policy: Policy | None = None
    drive: tuple[str, ...] = ()  # agents and groups; by default all that the policy can drive
    device: str = "cpu"


@dataclass(frozen=True, eq=False)
class Playthrough:
    """Immutable, so that it can be stepped on another thread while it is being drawn."""

    panel: Panel
    real: Scene  # the whole replay
    context: int  # how many frames the policy reads before it drives
    scene: Scene  # the frames so far
    edits: tuple[Edits, ...]  # for each frame, those that apply to the move from it
    diagnostics: tuple[Diagnostics, ...]  # for each frame, the policy's for the move to it
    key: int = 0
    running: tuple[Simulator, SimState] | None = None

    @classmethod
    def of(cls, panel: Panel, real: Scene, context: int, handover: int, key: int) -> Playthrough:
        """The real play up to the frame `handover`."""
        driven = real.sport.select(panel.drive or panel.policy.drives) if panel.policy else []
        scene, frames = replace(real, title=panel.title), len(real.positions)
        playthrough = cls(panel, real, context, scene, (Edits(frozenset(driven)),) * frames, ({},) * frames)
        if panel.policy is None:
            return playthrough
        panel.policy.check_fit(real.sport, real.hz, context, driven)
        playthrough = replace(playthrough, scene=replace(scene, burn_in=handover + 1, frames=frames))
        return playthrough.branched(handover, playthrough.edits[0], key)

    @property
    def finished(self) -> bool:
        return self.scene.last == self.real.last

    def until(self, frame: int) -> Scene:
        return self._showing(self.scene.positions[: frame + 1], self.edits[frame])

    def check_movable(self, agent: int, frame: int) -> None:
        """Raise unless the user can move `agent` at that frame."""
        sport, policy = self.real.sport, self.panel.policy
        if policy and agent not in sport.select(policy.drives):
            raise SportsimError(f"{self.panel.title} drives only {' and '.join(policy.drives)}")
        if np.isnan(self.scene.positions[frame, agent]).any():
            raise SportsimError(f"{sport.agents[agent]} is not in play")

    def branched(self, frame: int, edits: Edits, key: int) -> Playthrough:
        """A copy that ends at `frame`, and will continue with new edits and the noise of `key`."""
        return replace(
            self,
            scene=self._showing(self.scene.positions[: frame + 1], edits),
            edits=(*self.edits[:frame], edits),
            diagnostics=self.diagnostics[: frame + 1],
            key=key,
            running=None,
        )

    def stepped(self, direction: tuple[int, int] = (0, 0)) -> Playthrough:
        """One frame longer. `direction` pushes the keyboard's player."""
        sport, hz, edits = self.real.sport, self.real.hz, self.edits[-1]
        simulator, scenes = self.running or self._started(self.scene.last, edits, self.real.last, [0])
        moves = np.zeros((1, len(sport.agents), 2), np.float32)
        if edits.keyboard_player is not None:
            step = steered_step(self.scene.positions[:, edits.keyboard_player], direction, sport, hz)
            moves[0, edits.keyboard_player] = step
        diagnostics: dict[str, torch.Tensor] = {}
        scenes = simulator.step(scenes, Action(torch.from_numpy(moves).to(simulator.device)), diagnostics)
        positions = blanked(scenes.positions, scenes.present)
        return replace(
            self,
            scene=self._showing(np.concatenate([self.scene.positions, positions]), edits),
            edits=(*self.edits, edits.without_reached_goals(positions[0], sport.reach)),
            diagnostics=(
                *self.diagnostics,
                {name: value[0].cpu().numpy() for name, value in diagnostics.items()},
            ),
            running=(simulator, _without_reached_goals(scenes, sport.reach)),
        )

    def sample_futures(self, frame: int, steps: int, count: int) -> np.ndarray:
        """(count, N, K, 2) other continuations, which begin with `frame`. Replayed agents are NaN."""
        edits, end = self.edits[frame].with_keyboard_player(None), min(frame + steps, self.real.last)
        simulator, scenes = self._started(frame, edits, end, list(range(1, count + 1)))
        frames = [blanked(scenes.positions, scenes.present)]
        for _ in range(end - frame):
            scenes = _without_reached_goals(simulator.step(scenes), self.real.sport.reach)
            frames.append(blanked(scenes.positions, scenes.present))
        return np.where(self._mask(edits)[:, None], np.stack(frames, 1), np.nan)

    def _started(self, frame: int, edits: Edits, end: int, samples: list[int]) -> tuple[Simulator, SimState]:
        """A simulator and its state after a burn-in on the frames up to `frame`. It can run to the frame `end`."""
        sport, hz, policy, later = self.real.sport, self.real.hz, self.panel.policy, slice(frame + 1, end + 1)
        assert policy is not None
        drivers: dict[str, Driver] = {sport.agents[agent]: policy for agent in edits.driven}
        for agent, path in edits.paths.items():
            drivers[sport.agents[agent]] = Handover(path[None, later, None], policy)
        if edits.keyboard_player is not None:
            drivers[sport.agents[edits.keyboard_player]] = "caller"
        goals = None
        if edits.goals and policy.takes_goals:
            goals = np.full((len(samples), len(sport.agents), 2), np.nan, np.float32)
            goals[:, list(edits.goals)] = list(edits.goals.values())

        given = self.scene.positions[: frame + 1][-self.context :]
        replay = np.repeat(np.concatenate([given, self.real.positions[later]])[None], len(samples), 0)
        driver_map = DriverMap.of([drivers], sport, hz, len(given), end - frame)
        simulator = Simulator(sport, hz, driver_map, device=self.panel.device)
        keys = scene_keys(self.key, frame * (MOST_FUTURES + 1) + np.array(samples))
        return simulator, simulator.reset(replay, len(given), keys, goals=goals, copies=len(samples))

    def _mask(self, edits: Edits) -> np.ndarray:
        return np.isin(np.arange(len(self.real.sport.agents)), list(edits.driven))

    def _showing(self, positions: np.ndarray, edits: Edits) -> Scene:
        frames, height = len(positions), self.real.ball_height
        if height is not None:
            known = (np.arange(frames) <= self.scene.handover) | (0 not in edits.driven)
            height = np.where(known, height[:frames], np.nan)
        ghost, driven = self.real.positions[:frames], self._mask(edits)
        return replace(self.scene, positions=positions, ghost=ghost, driven=driven, ball_height=height)


def _without_reached_goals(scenes: SimState, reach: float) -> SimState:
    if scenes.goals is None:
        return scenes
    reached = (scenes.goals - scenes.positions).norm(dim=-1, keepdim=True) <= reach
    return replace(scenes, goals=scenes.goals.masked_fill(reached, torch.nan))
