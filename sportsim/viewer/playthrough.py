"""One matchup's version of a play, simulated a frame at a time and open to change at any frame."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch

from sportsim.data.scene import Scene
from sportsim.errors import SportsimError
from sportsim.sim.actions import Action
from sportsim.sim.ball import NOBODY
from sportsim.sim.drivers.assignment import CALLER, Driver, DriverMap, Handover
from sportsim.sim.noise import scene_keys
from sportsim.sim.policy import blanked
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import IN_PLAY, SimState
from sportsim.viewer.edits import Edits, steered_step
from sportsim.viewer.game import GameHistory
from sportsim.viewer.panel import Panel

MOST_FUTURES = 100
type Diagnostics = dict[str, np.ndarray]  # a policy's diagnostics, each (K, ...)


@dataclass(frozen=True, eq=False)
class Playthrough:
    """Immutable, so that it can be stepped on another thread while it is being drawn."""

    panel: Panel
    real: Scene  # the whole replay
    context: int  # how many frames the policies read before they drive
    limit: int  # the last frame that it can reach
    scene: Scene  # the frames so far
    edits: tuple[Edits, ...]  # for each frame, those that apply to the move from it
    diagnostics: tuple[Diagnostics, ...]  # for each frame, the policies' for the move to it
    game: GameHistory | None = None
    key: int = 0
    running: tuple[Simulator, SimState] | None = None

    @classmethod
    def of(
        cls, panel: Panel, real: Scene, context: int, handover: int, key: int, game: GameHistory | None
    ) -> Playthrough:
        """The real play up to the frame `handover`. Under rules, `game` is their state at that frame."""
        scene, frames, edits = (
            replace(real, title=panel.title),
            len(real.positions),
            Edits(frozenset(panel.movers)),
        )
        playthrough = cls(panel, real, context, real.last, scene, (edits,) * frames, ({},) * frames, game)
        if not panel.movers and not game:
            return playthrough
        limit, needs_replay = real.last, playthrough._driver_map(handover, edits, real.last).needs_replay[0]
        if game:
            buzzer = handover + math.ceil(game.openings.clocks[0] * real.hz)
            limit = min(limit, buzzer) if needs_replay else buzzer
        scene = replace(scene, burn_in=handover + 1, frames=limit + 1)
        return replace(playthrough, limit=limit, scene=scene).branched(handover, edits, key)

    @property
    def finished(self) -> bool:
        return self.scene.last == self.limit or bool(self.scene.game and self.scene.game.outcome)

    def is_open_at(self, frame: int) -> bool:
        """Whether a policy plays on from that frame, so that the user can change what follows."""
        return bool(self.panel.movers) and not (self.finished and frame >= self.scene.last)

    def until(self, frame: int) -> Scene:
        return self.branched(frame, self.edits[frame], self.key).scene

    def check_movable(self, agent: int, frame: int) -> None:
        """Raise unless the user can move `agent` at that frame."""
        self.panel.policy_for(agent)
        self.check_present(agent, frame)

    def check_present(self, agent: int, frame: int) -> None:
        if np.isnan(self.scene.positions[frame, agent]).any():
            raise SportsimError(f"{self.real.sport.agents[agent]} is not in play")

    def branched(self, frame: int, edits: Edits, key: int) -> Playthrough:
        """A copy that ends at `frame`, and will continue with new edits and the noise of `key`."""
        game = self.game and self.game.until(frame)
        return replace(
            self,
            scene=self._showing(self.scene.positions[: frame + 1], edits, game),
            edits=(*self.edits[:frame], edits),
            diagnostics=self.diagnostics[: frame + 1],
            game=game,
            key=key,
            running=None,
        )

    def stepped(self, direction: tuple[int, int] = (0, 0)) -> Playthrough:
        """One frame longer. `direction` pushes the keyboard's player."""
        sport, hz, edits = self.real.sport, self.real.hz, self.edits[-1]
        simulator, scenes = self.running or self._started(self.scene.last, edits, self.limit, [0])
        moves = np.zeros((1, len(sport.agents), 2), np.float32)
        if edits.keyboard_player is not None:
            step = steered_step(self.scene.positions[:, edits.keyboard_player], direction, sport, hz)
            moves[0, edits.keyboard_player] = step
        diagnostics: dict[str, torch.Tensor] = {}
        scenes = _step(simulator, scenes, torch.from_numpy(moves).to(simulator.device), diagnostics)
        positions, game = blanked(scenes.positions, scenes.present), self.game and self.game.extended(scenes)
        later = edits.without_reached_goals(positions[0], sport.reach)
        if edits.receiver is not None and scenes.tags["receiver"].item() == NOBODY:
            later = replace(later, receiver=None)
        return replace(
            self,
            scene=self._showing(np.concatenate([self.scene.positions, positions]), edits, game),
            edits=(*self.edits, later),
            diagnostics=(
                *self.diagnostics,
                {name: value[0].cpu().numpy() for name, value in diagnostics.items()},
            ),
            game=game,
            running=(simulator, scenes),
        )

    def sample_futures(self, frame: int, steps: int, count: int) -> np.ndarray:
        """(count, N, K, 2) other continuations, which begin with `frame`. Replayed agents are NaN.

        One whose possession ends stands still from then on.
        """
        edits, end = self.edits[frame].with_keyboard_player(None), min(frame + steps, self.limit)
        simulator, scenes = self._started(frame, edits, end, list(range(1, count + 1)))
        frames, over = [blanked(scenes.positions, scenes.present)], np.zeros(count, bool)
        for _ in range(end - frame):
            scenes = _step(simulator, scenes, torch.zeros_like(scenes.positions))
            frames.append(
                np.where(over[:, None, None], frames[-1], blanked(scenes.positions, scenes.present))
            )
            if scenes.game:
                over |= scenes.game.ending.cpu().numpy() != IN_PLAY
        return np.where(self._mask(edits)[:, None], np.stack(frames, 1), np.nan)

    def _driver_map(self, frame: int, edits: Edits, end: int) -> DriverMap:
        sport, panel = self.real.sport, self.panel
        drivers: dict[int, Driver] = {a: panel.movers.get(a) or panel.policy_for(a) for a in edits.driven}
        for agent, path in edits.paths.items():
            drivers[agent] = Handover(path[None, frame + 1 : end + 1, None], panel.policy_for(agent))
        if edits.keyboard_player is not None:
            drivers[edits.keyboard_player] = "caller"
        if panel.chooser is not None:
            drivers[0] = panel.chooser
        named = {sport.agents[agent]: driver for agent, driver in drivers.items()}
        return DriverMap.of([named], sport, self.real.hz, self.context, end - frame, ruled=bool(panel.rules))

    def _started(self, frame: int, edits: Edits, end: int, samples: list[int]) -> tuple[Simulator, SimState]:
        """A simulator and its state after a burn-in on the frames up to `frame`. It can run to the frame `end`."""
        sport, rules, count = self.real.sport, self.panel.rules, len(samples)
        goals = None
        if told := {a: goal for a, goal in edits.goals.items() if self.panel.policy_for(a).takes_goals}:
            goals = np.full((count, len(sport.agents), 2), np.nan, np.float32)
            goals[:, list(told)] = list(told.values())

        given = self.scene.positions[: frame + 1][-self.context :]
        later = self.real.positions.take(range(frame + 1, end + 1), 0, mode="clip")
        simulator = Simulator(
            sport,
            self.real.hz,
            self._driver_map(frame, edits, end),
            rules=rules,
            limits=rules.limits if rules else None,
            contact=bool(rules and rules.contact),
            device=self.panel.device,
        )
        scenes = simulator.reset(
            np.repeat(np.concatenate([given, later])[None], count, 0),
            len(given),
            scene_keys(self.key, frame * (MOST_FUTURES + 1) + np.array(samples)),
            openings=self.game.openings_at(frame, end, count) if self.game else None,
            goals=goals,
            copies=count,
        )
        if edits.receiver is not None:
            scenes = replace(scenes, tags={"receiver": torch.full_like(scenes.t, edits.receiver)})
        return simulator, self.game.resumed(scenes, frame) if self.game else scenes

    def _mask(self, edits: Edits) -> np.ndarray:
        moved = [*edits.driven, 0] if self.game else list(edits.driven)  # rules always move the ball
        return np.isin(np.arange(len(self.real.sport.agents)), moved)

    def _showing(self, positions: np.ndarray, edits: Edits, game: GameHistory | None) -> Scene:
        frames, height, driven = np.arange(len(positions)), self.real.ball_height, self._mask(edits)
        if height is not None:
            known = (frames <= self.scene.handover) | ~driven[0]
            height = np.where(known, height.take(frames, mode="clip"), np.nan)
        ghost = self.real.positions.take(frames, 0, mode="clip")
        ghost[self.real.last + 1 :] = np.nan
        record = game.record(positions) if game else None
        return replace(
            self.scene, positions=positions, ghost=ghost, driven=driven, ball_height=height, game=record
        )


def _step(
    simulator: Simulator,
    scenes: SimState,
    moves: torch.Tensor,
    diagnostics: dict[str, torch.Tensor] | None = None,
) -> SimState:
    """One step, after which a goal that was reached and a pass that was thrown no longer apply."""
    if (receiver := scenes.tags.get("receiver")) is None:
        after = simulator.step(scenes, Action(moves), diagnostics)
    else:
        # For this step the user is the holder's chooser, and the rules treat the pass like any other.
        assert scenes.ball is not None
        asked = replace(scenes, choosers=scenes.choosers.masked_fill((receiver != NOBODY)[:, None], CALLER))
        waiting = receiver.masked_fill(scenes.ball.holder != NOBODY, NOBODY)
        after = simulator.step(asked, Action(moves, receiver), diagnostics)
        after = replace(after, choosers=scenes.choosers, tags={"receiver": waiting})
    if after.goals is None:
        return after
    reached = (after.goals - after.positions).norm(dim=-1, keepdim=True) <= simulator.sport.reach
    return replace(after, goals=after.goals.masked_fill(reached, torch.nan))
