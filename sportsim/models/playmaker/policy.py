"""Playmaker as a driver."""

import math

import torch
from torch import Tensor, nn

from sportsim.models.playmaker import mixture
from sportsim.models.playmaker.ball import following
from sportsim.models.playmaker.features import MEMORY, TYPICAL_CHANGE, Motion
from sportsim.models.playmaker.network import Network, Reading
from sportsim.models.playmaker.objective import GOAL_SECONDS, losses
from sportsim.models.playmaker.settings import PlaymakerSettings
from sportsim.sim.ball import BallReader
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sports import Sport

_MOTION = ("position", "step", "changes", "in_play")


class Playmaker(Policy):
    """Drives any of the players and the ball, and takes a goal for any player.

    While it moves the ball it remembers the intent that it chose. After any other move of the ball it reads
    the intent from the play, and the likelihood of the ball's move is the sum over those intents.
    """

    sport: Sport
    hz: float
    noise_size = 4
    shortest_burn_in = 2
    sees_noise = False
    takes_goals = True
    likelihood = "exact"

    def __init__(self, settings: PlaymakerSettings, sport: Sport, hz: float) -> None:
        super().__init__()
        self.settings, self.sport, self.hz = settings, sport, hz
        self.hindsight = math.ceil(max(GOAL_SECONDS + settings.horizons) * hz)
        self.network = Network(settings, sport, hz)

    def start(self, given: Clip, driven: Tensor) -> State:
        scenes, agents = driven.shape
        zeros = given.positions.new_zeros
        return {
            "positions": zeros(scenes, MEMORY, agents, 2),
            "present": zeros(scenes, MEMORY, agents, dtype=torch.bool),
            "hidden": zeros(scenes, agents, self.settings.width),
            "view": zeros(scenes, agents, self.settings.width),
            **{name: zeros(scenes, agents, size) for name, size in zip(_MOTION, (2, 2, 4), strict=False)},
            "in_play": zeros(scenes, agents, 1, dtype=torch.bool),
            "has_ball": zeros(scenes, dtype=torch.bool),  # whether the ball got here by our intent
            "intent": zeros(scenes, dtype=torch.long),
            # If no player is ours, none reacts to our ball: it is they who show where the real one is.
            "blind": driven[:, 0] & ~driven[:, 1:].any(1) & (self.settings.blind_share > 0),
        }

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        has_ball = torch.zeros_like(state["has_ball"]) if frame.own is None else frame.own[:, 0]
        return self._after(state, Clip(frame.positions[:, None], frame.present[:, None]), has_ball)

    def burn_in(self, given: Clip, driven: Tensor, noise: Tensor) -> State:
        state = self.start(given, driven)
        return self._after(state, given, state["has_ball"])

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        network, reading = self.network, _reading(state)
        change = mixture.sample(network.player_mixtures(reading, goals), noise[:, 1:])
        intent = mixture.choose(self._next_intent(state), noise[:, 0, 3])
        ball = network.flight.sample(
            reading.view,
            reading.motion,
            intent,
            (intent != state["intent"]) & state["has_ball"] & ~state["blind"],
            noise[:, 0],
        )
        step = torch.cat([ball[:, None], network.unforced(reading)[:, 1:] + TYPICAL_CHANGE * change], 1)
        return step * network.senses.unit, state | {"intent": intent}

    def log_prob(self, state: State, frame: Frame, noise: Tensor) -> Tensor:
        network, reading = self.network, _reading(state)
        step = (frame.positions - state["positions"][:, -1]) / network.senses.unit
        change = network.change(reading, step)
        players = mixture.log_prob(network.player_mixtures(reading, None), change) - 2 * math.log(
            TYPICAL_CHANGE
        )
        intents = torch.arange(change.shape[1] + 1, device=change.device).expand(len(change), -1)
        ball = self._next_intent(state) + network.flight(
            reading.view, reading.motion, intents, torch.zeros_like(frame.present), step[:, 0]
        )
        both = torch.cat([ball.logsumexp(-1, keepdim=True), players], 1)
        return (both - 2 * math.log(network.senses.unit)) * (state["present"][:, -1] & frame.present)

    def diagnose(self, state: State, goals: Tensor | None = None) -> dict[str, Tensor]:
        """ "intent", at the ball's index: the agent that it is with or going to, or 0 for a shot."""
        return {"intent": state["intent"][:, None].expand(-1, len(self.sport.agents))}

    def loss(self, clip: Clip, given: int, noise: Tensor, stage: str = "all") -> dict[str, Tensor]:
        return losses(self.network, BallReader(self.sport, self.hz, noise.device), clip, given, noise)

    def hot_spots(self) -> list[nn.Module]:
        network = self.network
        parts = [network.senses, network.trunk.look, network.trunk.think, network.players, network.horizons]
        return [part for part in parts if part]

    def _after(self, state: State, seen: Clip, has_ball: Tensor) -> State:
        clip = Clip(*(torch.cat([state[name], values], 1) for name, values in vars(seen).items()))
        blind = (state["blind"] & has_ball)[:, None]
        readings, hidden = self.network.read(clip, state["hidden"], blind, first=len(seen) - 1)
        reading = readings.at(0)
        learned = {"view": reading.view, "hidden": hidden, "has_ball": has_ball}
        return state | vars(clip[-MEMORY:]) | vars(reading.motion) | learned

    def _next_intent(self, state: State) -> Tensor:
        """(B, K) log-probabilities."""
        changes, holding = self.network.intents(_reading(state), state["intent"])
        ours = torch.where(state["blind"][:, None], following(holding, state["intent"]), changes)
        return torch.where(state["has_ball"][:, None], ours, holding)


def _reading(state: State) -> Reading:
    return Reading(state["view"], Motion(*(state[name] for name in _MOTION)))
