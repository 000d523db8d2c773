"""One policy's version of a play, simulated a frame at a time and open to change at any frame."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from sportsim.data.scene import Scene
from sportsim.errors import SportsimError
from sportsim.sim.drivers import Driver, DriverMap, Handover
from sportsim.sim.noise import scene_keys
from sportsim.sim.policy import Policy, blanked
from sportsim.sim.simulator import SimState, Simulator
from sportsim.viewer.orders import Orders, steered

MOST_FUTURES = 100
type Notes = dict[str, np.ndarray]  # a policy's diagnostics, each (K, ...)


@dataclass(frozen=True)
class Side:
    """One half of the comparison. With no policy it shows the real play."""

    title: str
    policy: Policy | None = None
    drive: tuple[str, ...] = ()  # agents and groups; by default all that the policy can drive
    device: str = "cpu"


@dataclass(frozen=True, eq=False)
class Take:
    """Every change gives a new take, so one can be stepped on another thread while it is drawn."""

    side: Side
    real: Scene  # the whole replay
    context: int  # how many frames the policy reads before it drives
    scene: Scene  # the frames so far
    orders: tuple[Orders, ...]  # for each of them, what is in force as it is left
    notes: tuple[Notes, ...]  # for each of them, what lay behind the move to it
    key: int = 0
    running: tuple[Simulator, SimState] | None = None

    @classmethod
    def of(cls, side: Side, real: Scene, context: int, handover: int, key: int) -> Take:
        """The real play up to the frame `handover`."""
        driven = real.sport.select(side.drive or side.policy.drives) if side.policy else []
        scene, frames = replace(real, title=side.title), len(real.positions)
        take = cls(side, real, context, scene, (Orders(frozenset(driven)),) * frames, ({},) * frames)
        if side.policy is None:
            return take
        side.policy.check_fit(real.sport, real.hz, context, driven)
        take = replace(take, scene=replace(scene, burn_in=handover + 1, frames=frames))
        return take.branched(handover, take.orders[0], key)

    @property
    def finished(self) -> bool:
        return self.scene.last == self.real.last

    def until(self, frame: int) -> Scene:
        return self._showing(self.scene.positions[: frame + 1], self.orders[frame])

    def check_movable(self, agent: int, frame: int) -> None:
        """Raise unless an order can be given to `agent` there."""
        sport, policy = self.real.sport, self.side.policy
        if policy and agent not in sport.select(policy.drives):
            raise SportsimError(f"{self.side.title} drives only {' and '.join(policy.drives)}")
        if np.isnan(self.scene.positions[frame, agent]).any():
            raise SportsimError(f"{sport.agents[agent]} is not in play")

    def branched(self, frame: int, orders: Orders, key: int) -> Take:
        """The same up to `frame`, and from there under new orders and with new chance."""
        return replace(
            self,
            scene=self._showing(self.scene.positions[: frame + 1], orders),
            orders=(*self.orders[:frame], orders),
            notes=self.notes[: frame + 1],
            key=key,
            running=None,
        )

    def stepped(self, direction: tuple[int, int] = (0, 0)) -> Take:
        """One frame longer. `direction` pushes the keyboard's player."""
        sport, hz, orders = self.real.sport, self.real.hz, self.orders[-1]
        simulator, scenes = self.running or self._started(self.scene.last, orders, self.real.last, [0])
        actions = np.zeros((1, len(sport.agents), 2), np.float32)
        if orders.pilot is not None:
            step = steered(self.scene.positions[:, orders.pilot], direction, sport, hz)
            actions[0, orders.pilot] = step * hz / sport.player_scale
        notes: dict[str, torch.Tensor] = {}
        scenes = simulator.step(scenes, torch.from_numpy(actions).to(simulator.device), notes)
        positions = blanked(scenes.positions, scenes.present)
        return replace(
            self,
            scene=self._showing(np.concatenate([self.scene.positions, positions]), orders),
            orders=(*self.orders, orders.outstanding(positions[0], sport.reach)),
            notes=(*self.notes, {name: value[0].cpu().numpy() for name, value in notes.items()}),
            running=(simulator, _outstanding(scenes, sport.reach)),
        )

    def futures(self, frame: int, steps: int, count: int) -> np.ndarray:
        """(count, N, K, 2) other ways on from `frame`, which they begin with. NaN for replayed agents."""
        orders, end = self.orders[frame].with_pilot(None), min(frame + steps, self.real.last)
        simulator, scenes = self._started(frame, orders, end, list(range(1, count + 1)))
        frames = [blanked(scenes.positions, scenes.present)]
        for _ in range(end - frame):
            scenes = _outstanding(simulator.step(scenes), self.real.sport.reach)
            frames.append(blanked(scenes.positions, scenes.present))
        return np.where(self._mask(orders)[:, None], np.stack(frames, 1), np.nan)

    def _started(
        self, frame: int, orders: Orders, end: int, samples: list[int]
    ) -> tuple[Simulator, SimState]:
        """Scenes that have burnt in on what was shown up to `frame`, and can run to the frame `end`."""
        sport, hz, policy, later = self.real.sport, self.real.hz, self.side.policy, slice(frame + 1, end + 1)
        assert policy is not None
        drivers: dict[str, Driver] = {sport.agents[agent]: policy for agent in orders.driven}
        for agent, path in orders.paths.items():
            drivers[sport.agents[agent]] = Handover(path[None, later, None], policy)
        if orders.pilot is not None:
            drivers[sport.agents[orders.pilot]] = "caller"
        goals = None
        if orders.goals and policy.takes_goals:
            goals = np.full((len(samples), len(sport.agents), 2), np.nan, np.float32)
            goals[:, list(orders.goals)] = list(orders.goals.values())

        given = self.scene.positions[: frame + 1][-self.context :]
        replay = np.repeat(np.concatenate([given, self.real.positions[later]])[None], len(samples), 0)
        cast = DriverMap.of([drivers], sport, hz, len(given), end - frame)
        simulator = Simulator(sport, hz, cast, device=self.side.device)
        keys = scene_keys(self.key, frame * (MOST_FUTURES + 1) + np.array(samples))
        return simulator, simulator.reset(replay, len(given), keys, goals=goals, copies=len(samples))

    def _mask(self, orders: Orders) -> np.ndarray:
        return np.isin(np.arange(len(self.real.sport.agents)), list(orders.driven))

    def _showing(self, positions: np.ndarray, orders: Orders) -> Scene:
        frames, height = len(positions), self.real.ball_height
        if height is not None:
            known = (np.arange(frames) <= self.scene.handover) | (0 not in orders.driven)
            height = np.where(known, height[:frames], np.nan)
        ghost, driven = self.real.positions[:frames], self._mask(orders)
        return replace(self.scene, positions=positions, ghost=ghost, driven=driven, ball_height=height)


def _outstanding(scenes: SimState, reach: float) -> SimState:
    """Without the goals that have been reached."""
    if scenes.goals is None:
        return scenes
    reached = (scenes.goals - scenes.positions).norm(dim=-1, keepdim=True) <= reach
    return replace(scenes, goals=scenes.goals.masked_fill(reached, torch.nan))
