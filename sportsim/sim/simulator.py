"""The one step, for B scenes as tensors on one device: drivers -> Action -> rules -> physics -> SimState."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from sportsim.sim.actions import Action
from sportsim.sim.ball import NOBODY, BallReader
from sportsim.sim.devices import checked_device
from sportsim.sim.drivers.assignment import CALLER, FIRST_POLICY, REPLAY, DriverMap
from sportsim.sim.drivers.expert import expert_choice
from sportsim.sim.drivers.policy_driver import PolicyDriver
from sportsim.sim.drivers.steering import Steering
from sportsim.sim.moves import Move
from sportsim.sim.physics.movement import Limits, Physics
from sportsim.sim.policy import Clip, Frame, Policy
from sportsim.sim.rollouts.starts import Openings
from sportsim.sim.rules import Referee, Rules
from sportsim.sim.state import Script, SimState, map_scenes, recent_steps, with_step
from sportsim.sports import Sport

# Scenes that a policy works on at once. On a CPU, more than this fall out of the cache and run slower.
_CPU_BLOCK, _ACCELERATOR_BLOCK = 160, 16_384


class Simulator:
    """Steps `SimState`s. It keeps no state of its own, and a step never reads a value back from the device."""

    def __init__(
        self,
        sport: Sport,
        hz: float,
        driver_map: DriverMap,
        *,
        rules: Rules | None = None,
        limits: Limits | None = None,
        contact: bool = False,
        infer_ball: bool = False,
        device: str | torch.device = "cpu",
        bfloat16: bool = False,
    ) -> None:
        """With `bfloat16` the policies' networks run at that precision. Positions stay in float32.

        With `infer_ball`, states without rules have a `ball` too. It is quicker to infer it once, afterwards.
        """
        self.sport, self.hz, self.driver_map, self.bfloat16 = sport, hz, driver_map, bfloat16
        self.rules, self.device = rules, checked_device(device)
        self.physics = Physics(sport, hz, limits, contact, self.device)
        self._reader = BallReader(sport, hz, self.device) if infer_ball and not rules else None
        self.block_size = _CPU_BLOCK if self.device.type == "cpu" else _ACCELERATOR_BLOCK
        self.referee = rules and Referee(rules, sport, hz, self.device)
        self.drivers = [self.driver_for(policy) for policy in driver_map.policies]
        codes = driver_map.codes
        self._moves_anyone = [bool((codes == FIRST_POLICY + i).any()) for i in range(len(self.drivers))]
        self._choosers = np.unique(driver_map.choosers).tolist()
        self._one_moves_all = not (rules or driver_map.paths) and bool((codes == FIRST_POLICY).all())

    def driver_for(self, policy: Policy) -> PolicyDriver:
        """Each policy has its own stream of noise, by its place among this simulator's. Any other comes last."""
        policies = self.driver_map.policies
        code = FIRST_POLICY + (policies.index(policy) if policy in policies else len(policies))
        # Under rules it goes by the policy's size instead, so that a player draws the same numbers in any matchup.
        stream = 2 * (64 + policy.noise_size % 64 if self.rules else code)
        # With several variants, a policy's memory could take another shape in each block.
        block = self.block_size if len(self.driver_map.codes) == 1 else None
        return PolicyDriver(policy, stream, self.device, block, self.bfloat16)

    @torch.no_grad()
    def reset(
        self,
        replay: np.ndarray,
        burn_in: int,
        keys: np.ndarray,
        *,
        openings: Openings | None = None,
        variants: np.ndarray | None = None,
        windows: np.ndarray | None = None,
        goals: np.ndarray | None = None,
        copies: int = 1,
    ) -> SimState:
        """Burn in on the first frames of a (B, burn_in + S, K, 2) replay, which is NaN where an agent is absent.

        `keys` (B,) seed the scenes, and rules need their `openings`. `variants` (B,) picks each
        scene's drivers, and `windows` (B,) its row of any path that is given per window. `copies` says that the
        scenes come in runs of that many that are alike.
        """
        clip, zeros = Clip.of(replay, self.device), np.zeros(len(replay), int)
        variants = zeros if variants is None else variants
        given, truth = clip[:burn_in], clip[burn_in - 1 :]
        codes, scene_keys = self._tensor(self.driver_map.codes[variants]), self._tensor(keys)
        shown = _steady(truth) if self.rules else truth
        places = torch.where((codes == REPLAY)[:, None, :, None], shown.positions, torch.nan)
        paths = self.driver_map.path_places(variants, zeros if windows is None else windows, len(truth) - 1)
        if paths is not None:
            path = self._tensor(paths)
            places[:, 1:] = torch.where(path.isnan(), places[:, 1:], path)
        # Whether a driven agent later leaves the real play is part of the future, so his presence stays as it is.
        departs = self._tensor(self.driver_map.departs[variants])
        attendance = torch.where(departs[:, None], shown.present[:, :1], shown.present)
        rows = torch.arange(len(replay) * len(truth), device=self.device).view(len(replay), -1)
        intents = self._tensor(openings.intents) if openings else torch.full_like(rows, NOBODY)
        tables = (
            truth.positions,
            truth.present,
            places,
            attendance,
            intents,
            torch.minimum(rows + 1, rows[:, -1:]),
        )
        state = SimState(
            positions=truth.positions[:, 0],
            present=shown.present[:, 0],
            recent=recent_steps(given),
            t=torch.zeros_like(scene_keys),
            row=rows[:, 0],
            memories=tuple(
                driver.burn_in(given, codes == code, scene_keys, copies)
                for code, driver in enumerate(self.drivers, FIRST_POLICY)
            ),
            keys=scene_keys,
            drivers=codes,
            choosers=self._tensor(self.driver_map.choosers[variants]),
            goals=None if goals is None else self._tensor(goals).float(),
            script=Script(*(table.flatten(0, 1) for table in tables)),
        )
        if self.referee and openings:
            return self.referee.start(state, given, self._tensor(openings.clocks).float())
        if self._reader:
            return replace(state, ball=map_scenes(lambda values: values[:, -1], self._reader.read(given)))
        return state

    def step(
        self,
        state: SimState,
        action: Action | None = None,
        diagnostics: dict[str, Tensor] | None = None,
        steering: Steering | None = None,
    ) -> SimState:
        """One frame on. `action` counts for the agents that the caller drives.

        A dict passed as `diagnostics` receives the policies' own, as floats, NaN for agents they do not drive.
        """
        if (
            torch.is_grad_enabled()
        ):  # a decorator would also slow down callers who have switched gradients off
            with torch.no_grad():
                return self.step(state, action, diagnostics, steering)
        t, script = state.t + 1, state.script
        row = script.following.index_select(0, state.row)
        scripted, present = script.places.index_select(0, row), script.attendance.index_select(0, row)
        free = scripted.isnan()

        # Drivers. Each policy proposes a move for everyone, and masks pick each agent's own.
        move, choice = action or Action(torch.zeros_like(scripted))
        choices = {
            CALLER: choice,
            REPLAY: self._expert_choice(state, row) if REPLAY in self._choosers else None,
        }
        decided = []
        for number, (driver, memory) in enumerate(zip(self.drivers, state.memories, strict=True)):
            noise = driver.noise(state.keys, t, present.shape[1])
            own = (state.drivers == FIRST_POLICY + number) & free.select(-1, 0)
            if FIRST_POLICY + number in self._choosers:
                choices[FIRST_POLICY + number] = driver.choose(state, memory, noise)
            if self._moves_anyone[number]:
                proposal, memory = driver.propose(state, memory, noise, steering)
                move = torch.where(own.unsqueeze(-1), proposal, move)
                if diagnostics is not None:
                    with driver.precision():
                        _merge(diagnostics, driver.policy.diagnose(memory, state.goals), own)
            decided.append((driver, memory, own, noise))

        # Rules say where the ball is headed, and physics moves everyone.
        course = self.referee.course(state, choices) if self.referee else None
        positions, reached = self.physics.move(state, move, scripted, free, present, course)
        before, now = Frame(state.positions, state.present), Frame(positions * present.unsqueeze(-1), present)

        memories = tuple(
            driver.see(memory, Frame(now.positions, present, own, self._one_moves_all), state.keys, t, noise)
            for driver, memory, own, noise in decided
        )
        recent = with_step(state.recent, before, now)
        fixed = (
            state.keys,
            state.drivers,
            state.choosers,
            state.goals,
            script,
            state.ball,
            state.game,
            state.tags,
        )
        after = SimState(now.positions, present, recent, t, row, memories, *fixed)
        if self.referee and course and reached is not None:
            return self.referee.call(Move(self.sport, self.hz, state, after), course, reached)
        if self._reader and state.ball is not None:
            return replace(after, ball=self._reader.advance(state.ball, before, now))
        return after

    def expert_action(self, state: SimState) -> Action:
        """The action that leads from here to the replay's next frame."""
        script = state.script
        row = script.following.index_select(0, state.row)
        real = script.real.index_select(0, row).unsqueeze(-1)
        return Action(
            (script.truth.index_select(0, row) - state.positions) * real, self._expert_choice(state, row)
        )

    def _expert_choice(self, state: SimState, row: Tensor) -> Tensor | None:
        if state.game is None:
            return None
        return expert_choice(
            state.script.intents.index_select(0, row), state.game.target, state.present.shape[1]
        )

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device)


def _steady(clip: Clip) -> Clip:
    """The ball and whoever is there at first stay throughout, since a pass needs somewhere to go.

    A player who leaves the real play stands where he was last seen.
    """
    frames = torch.arange(len(clip), device=clip.present.device)[:, None]
    last_seen = (frames * clip.present).cummax(1).values
    present = clip.present[:, :1].repeat(1, len(clip), 1)
    present[..., 0] = True
    return Clip(clip.positions.take_along_dim(last_seen[..., None], 1), present)


def _merge(diagnostics: dict[str, Tensor], notes: dict[str, Tensor], own: Tensor) -> None:
    for name, value in notes.items():
        mask = own.view(*own.shape, *[1] * (value.ndim - 2))
        diagnostics[name] = torch.where(mask, value.float(), diagnostics.get(name, torch.nan))
