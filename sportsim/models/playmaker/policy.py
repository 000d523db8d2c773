"""Playmaker as a driver."""

import math

import torch
from torch import Tensor, nn

from sportsim.models.playmaker import mixture
from sportsim.models.playmaker.ball import following
from sportsim.models.playmaker.features import HISTORY, TYPICAL_CHANGE, Kinematics
from sportsim.models.playmaker.network import Encoding, Network
from sportsim.models.playmaker.objective import GOAL_SECONDS, losses
from sportsim.models.playmaker.settings import PlaymakerSettings
from sportsim.sim.ball import BallReader
from sportsim.sim.policy import Clip, Frame, Policy, State
from sportsim.sports import Sport

_KINEMATICS = ("position", "step", "changes", "in_play")


class Playmaker(Policy):
    """Drives any of the players and the ball, and takes a goal for any player.

    While it moves the ball it remembers the intent that it chose (see `ball`). When anything else has moved the
    ball it infers the intent from the play, and the likelihood of the ball's move sums over all intents.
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
        self.network, self.makes_choices = Network(settings, sport, hz), settings.ball_intent

    def start(self, given: Clip, driven: Tensor) -> State:
        scenes, agents = driven.shape
        zeros = given.positions.new_zeros
        return {
            "positions": zeros(scenes, HISTORY, agents, 2),
            "present": zeros(scenes, HISTORY, agents, dtype=torch.bool),
            "hidden": zeros(scenes, agents, self.settings.width),
            "embedding": zeros(scenes, agents, self.settings.width),
            **{name: zeros(scenes, agents, size) for name, size in zip(_KINEMATICS, (2, 2, 4), strict=False)},
            "in_play": zeros(scenes, agents, 1, dtype=torch.bool),
            "has_ball": zeros(scenes, dtype=torch.bool),  # whether this policy made the ball's last move
            "intent": zeros(scenes, dtype=torch.long),
            # When it drives only the ball, it ignores the ball's position and infers the holder from how
            # the players move, since they react to the real ball and not to this one.
            "blind": driven[:, 0] & ~driven[:, 1:].any(1) & (self.settings.blind_share > 0),
        }

    def see(self, state: State, frame: Frame, noise: Tensor) -> State:
        has_ball = torch.zeros_like(state["has_ball"]) if frame.own is None else frame.own[:, 0]
        return self._after(state, Clip(frame.positions[:, None], frame.present[:, None]), has_ball)

    def burn_in(self, given: Clip, driven: Tensor, noise: Tensor) -> State:
        state = self.start(given, driven)
        return self._after(state, given, state["has_ball"])

    def propose(self, state: State, noise: Tensor, goals: Tensor | None = None) -> tuple[Tensor, State]:
        network, encoding = self.network, _encoding(state)
        change = mixture.sample(network.player_mixtures(encoding, goals), noise[:, 1:])
        intent = mixture.choose(self._next_intent(state), noise[:, 0, 3])
        switched = (intent != state["intent"]) & state["has_ball"] & ~state["blind"]
        ball = network.flight.sample(encoding.embedding, encoding.kinematics, intent, switched, noise[:, 0])
        players = network.coasting_step(encoding)[:, 1:] + TYPICAL_CHANGE * change
        step = torch.cat([ball[:, None], players], 1)
        return step * network.extractor.unit, state | {"intent": intent}

    def choose(self, state: State, holder: Tensor, noise: Tensor) -> Tensor:
        """The ball's next intent, given that it is with `holder` now."""
        return mixture.choose(self.network.intents(_encoding(state), holder)[0], noise[:, 0, 3])

    def log_prob(self, state: State, frame: Frame, noise: Tensor) -> Tensor:
        network, encoding = self.network, _encoding(state)
        step = (frame.positions - state["positions"][:, -1]) / network.extractor.unit
        change = network.change(encoding, step)
        players = mixture.log_prob(network.player_mixtures(encoding, None), change)
        players = players - 2 * math.log(TYPICAL_CHANGE)
        intents = torch.arange(change.shape[1] + 1, device=change.device).expand(len(change), -1)
        ball = self._next_intent(state) + network.flight(
            encoding.embedding, encoding.kinematics, intents, torch.zeros_like(frame.present), step[:, 0]
        )
        both = torch.cat([ball.logsumexp(-1, keepdim=True), players], 1)
        return (both - 2 * math.log(network.extractor.unit)) * (state["present"][:, -1] & frame.present)

    def diagnose(self, state: State, goals: Tensor | None = None) -> dict[str, Tensor]:
        """Under "intent", at the ball's index: the agent that it is with or going to, or 0 for a shot."""
        return {"intent": state["intent"][:, None].expand(-1, len(self.sport.agents))}

    def loss(self, clip: Clip, given: int, noise: Tensor, stage: str = "all") -> dict[str, Tensor]:
        return losses(self.network, BallReader(self.sport, self.hz, noise.device), clip, given, noise)

    def hot_spots(self) -> list[nn.Module]:
        network, trunk = self.network, self.network.trunk
        parts = [network.extractor, trunk.look, trunk.think, network.players, network.horizons]
        return [part for part in parts if part]

    def _after(self, state: State, seen: Clip, has_ball: Tensor) -> State:
        clip = Clip(*(torch.cat([state[name], values], 1) for name, values in vars(seen).items()))
        blind = (state["blind"] & has_ball)[:, None]
        encodings, hidden = self.network.encode(clip, state["hidden"], blind, first=len(seen) - 1)
        encoding = encodings.at(0)
        learned = {"embedding": encoding.embedding, "hidden": hidden, "has_ball": has_ball}
        return state | vars(clip[-HISTORY:]) | vars(encoding.kinematics) | learned

    def _next_intent(self, state: State) -> Tensor:
        """(B, K) log-probabilities."""
        changes, holding = self.network.intents(_encoding(state), state["intent"])
        ours = torch.where(state["blind"][:, None], following(holding, state["intent"]), changes)
        return torch.where(state["has_ball"][:, None], ours, holding)


def _encoding(state: State) -> Encoding:
    return Encoding(state["embedding"], Kinematics(*(state[name] for name in _KINEMATICS)))
