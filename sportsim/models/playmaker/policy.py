"""Playmaker as a driver."""

import math

import torch
from torch import Tensor, nn

from sportsim.models.playmaker import mixture
from sportsim.models.playmaker.ball import NEVER
from sportsim.models.playmaker.network import Network, Reading
from sportsim.models.playmaker.objective import GOAL_SECONDS, losses
from sportsim.models.playmaker.senses import MEMORY, TYPICAL_CHANGE, Motion
from sportsim.models.playmaker.settings import PlaymakerSettings
from sportsim.sim.ball import BallReader
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.tracking.sports import Sport

_MOTION = ("position", "step", "changes", "in_play")


class Playmaker(Policy):
    """Drives any of the players and the ball, and takes a goal for any player.

    It keeps a belief over the ball's intent: certain when it moved the ball itself, and inferred from the
    ball's moves when something else did. Summing over that belief makes the likelihood exact.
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
            "belief": zeros(scenes, agents) - math.log(agents),
            "intent": zeros(scenes, dtype=torch.long),
            # If no player is ours, none reacts to our ball: it is they who show where the real one is.
            "blind": driven[:, 0] & ~driven[:, 1:].any(1) & (self.settings.blind_share > 0),
        }

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        belief = NEVER * (
            torch.arange(frame.present.shape[1], device=noise.device) != state["intent"][:, None]
        )
        if not frame.all_own:
            inferred = self._ball_evidence(state, frame).log_softmax(-1).clamp(min=NEVER)
            belief = inferred if frame.own is None else torch.where(frame.own[:, :1], belief, inferred)
        clip = Clip(
            *(torch.cat([state[name], getattr(frame, name)[:, None]], 1) for name in ("positions", "present"))
        )
        reading, hidden = self.network.read(clip, state["hidden"], state["blind"])
        reading = reading.at(0)
        return (
            state
            | vars(clip[1:])
            | vars(reading.motion)
            | {"view": reading.view, "hidden": hidden, "belief": belief}
        )

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        network, reading = self.network, _reading(state)
        change = mixture.sample(network.player_mixtures(reading, goals), noise[:, 1:])
        intent = mixture.choose(self._next_intent(state), noise[:, 0, 3])
        ball = network.flight.sample(reading.view, reading.motion, intent, noise[:, 0])
        step = torch.cat([ball[:, None], reading.motion.step[:, 1:] + TYPICAL_CHANGE * change], 1)
        return step * network.senses.unit, state | {"intent": intent}

    def log_prob(self, state: State, frame: Frame, noise: Tensor) -> Tensor:
        network, reading = self.network, _reading(state)
        change = network.change(reading, self._step(state, frame))
        players = mixture.log_prob(network.player_mixtures(reading, None), change) - 2 * math.log(
            TYPICAL_CHANGE
        )
        both = torch.cat([self._ball_evidence(state, frame).logsumexp(-1, keepdim=True), players], 1)
        return (both - 2 * math.log(network.senses.unit)) * (state["present"][:, -1] & frame.present)

    def diagnose(self, state: State, goals: Tensor | None = None) -> dict[str, Tensor]:
        """ "intent", at the ball's index: the agent that it is with or going to, or 0 for a shot."""
        return {"intent": state["intent"][:, None].expand_as(state["belief"])}

    def loss(self, clip: Clip, given: int, noise: Tensor, stage: str = "all") -> dict[str, Tensor]:
        return losses(self.network, BallReader(self.sport, self.hz, noise.device), clip, given, noise)

    def hot_spots(self) -> list[nn.Module]:
        network = self.network
        parts = [network.senses, network.trunk.look, network.trunk.think, network.players, network.horizons]
        return [part for part in parts if part]

    def _step(self, state: State, frame: Frame) -> Tensor:
        return (frame.positions - state["positions"][:, -1]) / self.network.senses.unit

    def _next_intent(self, state: State) -> Tensor:
        """(B, K) log-probabilities."""
        return (
            state["belief"][..., None] + self.network.intent_changes(_reading(state), state["blind"])
        ).logsumexp(1)

    def _ball_evidence(self, state: State, frame: Frame) -> Tensor:
        """(B, K) the log-density of each intent together with the ball's move to `frame`."""
        reading, belief = _reading(state), state["belief"]
        intents = torch.arange(belief.shape[1], device=belief.device).expand_as(belief)
        moves = self.network.flight(reading.view, reading.motion, intents, self._step(state, frame)[:, 0])
        return torch.where(
            state["present"][:, -1, :1] & frame.present[:, :1], self._next_intent(state) + moves, belief
        )


def _reading(state: State) -> Reading:
    return Reading(state["view"], Motion(*(state[name] for name in _MOTION)))
