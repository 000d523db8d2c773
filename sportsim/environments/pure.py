"""An env's step and restart as pure functions of fixed shapes, which can be compiled and never wait for the device."""

from collections.abc import Mapping
from functools import reduce

import torch
from torch import Tensor

from sportsim.environments.controls import Controls
from sportsim.games.rewards import Term, weighted_terms
from sportsim.sim.drivers.steering import Steering, steer_size
from sportsim.sim.moves import Move
from sportsim.sim.observations import GameObserver, Observer
from sportsim.sim.policy import Policy
from sportsim.sim.simulator import Simulator
from sportsim.sim.state import IN_PLAY, SHOT, SimState, map_scenes, where_scenes

type View = tuple[SimState, Tensor, Tensor]  # a state, with its observations and expert actions


class PureEnv:
    """The actions, observations and rewards of A controlled agents, on top of a simulator.

    Args:
        simulator: Its driver of the controlled agents is the caller, or `steered`.
        controlled: The agents' indices.
        rewards: The weight of each term.
        grid: Whether actions are cells of HPN's grid.
        joint: Whether several controlled agents share one observation of the whole scene.
        judge: The policy behind the `likelihood` reward.
        steered: A policy that drives the controlled agents. The actions then steer it.
    """

    def __init__(
        self,
        simulator: Simulator,
        controlled: list[int],
        rewards: Mapping[str | Term, float],
        *,
        grid: bool = False,
        joint: bool = False,
        judge: Policy | None = None,
        steered: Policy | None = None,
    ) -> None:
        sport, rules, device = simulator.sport, simulator.rules, simulator.device
        self.simulator, self.sport, self.controlled, self.rewards = (
            simulator,
            sport,
            controlled,
            dict(rewards),
        )
        self.joint, self.controls = joint and len(controlled) > 1, Controls(simulator, controlled, grid)
        self._observer = Observer(sport, simulator.hz, controlled).to(device)
        self._game_observer = GameObserver(sport, rules.clock, controlled, device) if rules else None
        self.observation_size, self.state_size = self._observer.size, self._observer.state_size
        if self._game_observer:
            self.observation_size += self._game_observer.size
            self.state_size += self._game_observer.state_size
        policies = simulator.driver_map.policies
        self.steered = steered and simulator.drivers[policies.index(steered)].policy
        self.action_size = steer_size(steered) if steered else self.controls.size
        self._judge = policies.index(judge) if judge else None

    def advance(self, state: SimState, actions: Tensor) -> tuple[View, Tensor, dict[str, Tensor]]:
        """The step itself, as a pure function: the next view, the rewards and their terms."""
        after, rewards, terms = self._stepped(state, actions)
        return self.view(after), rewards, terms

    def advance_or_renew(
        self, state: SimState, actions: Tensor, prepared: SimState
    ) -> tuple[View, Tensor, dict[str, Tensor], Tensor, Tensor]:
        """`advance`, with scenes that have ended restarted instead. It also gives `terminated` and `truncated`."""
        ended = torch.logical_or(*_endings(state))
        after, rewards, terms = self._stepped(state, actions)
        renewed, going = self.renew(after, prepared, state.tags["next_slot"], ended), ~ended[:, None]
        return (
            renewed,
            rewards * going,
            {name: term * going for name, term in terms.items()},
            *_endings(renewed[0]),
        )

    def _stepped(self, state: SimState, actions: Tensor) -> tuple[SimState, Tensor, dict[str, Tensor]]:
        simulator, controls = self.simulator, self.controls
        if self.steered:
            agents = controls.spread(torch.ones_like(actions[:1, :, :1], dtype=torch.bool))[0]
            after = simulator.step(state, steering=Steering(self.steered, agents, controls.spread(actions)))
        else:
            after = simulator.step(state, controls.read(actions, state))
        judge = None if self._judge is None else (simulator.drivers[self._judge], state.memories[self._judge])
        parts = weighted_terms(Move(self.sport, simulator.hz, state, after, judge), self.rewards)
        terms = {f"reward_{name}": controls.pick(part) for name, part in parts.items()}
        rewards = reduce(torch.add, terms.values()) if terms else controls.pick(after.positions[..., 0]) * 0
        if after.game is not None:
            ending = after.game.ending[:, None].expand_as(rewards)
            terms |= {"shot": ending == SHOT, "turnover": ending > SHOT}
        return after, rewards, terms

    def renew(self, state: SimState, prepared: SimState, slots: Tensor, wanted: Tensor) -> View:
        """The restart itself, as a pure function: the (N,) wanted scenes are taken from their prepared slots."""
        fresh = map_scenes(lambda values: values.index_select(0, slots), prepared)
        return self.view(where_scenes(wanted, fresh, state))

    def whole_scene(self, state: SimState) -> Tensor:
        """(N, state_size) an observation that is centred on nobody."""
        seen = self._observer.state(state.positions, state.present, state.recent)
        return torch.cat([seen, self._game_observer.state(state)], -1) if self._game_observer else seen

    def view(self, state: SimState) -> View:
        experts = self.controls.write(self.simulator.expert_action(state), state)
        if self.joint:
            return state, self.whole_scene(state), experts
        seen = self._observer.forward(state.positions, state.present, state.recent)
        return (
            state,
            torch.cat([seen, self._game_observer(state)], -1) if self._game_observer else seen,
            experts,
        )


def _endings(state: SimState) -> tuple[Tensor, Tensor]:
    """(N,) which scenes have terminated, and which are truncated."""
    assert state.game is not None
    terminated = state.game.ending != IN_PLAY
    return terminated, (state.t >= state.tags["steps"]) & ~terminated
