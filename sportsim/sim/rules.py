"""The interface of a game's rules, and the referee who applies them. Neither knows any one sport."""

from dataclasses import replace

import torch
from torch import Tensor

from sportsim.sim.actions import SHOOT
from sportsim.sim.ball import NOBODY, BallReader, BallState
from sportsim.sim.moves import Move
from sportsim.sim.noise import normal_noise
from sportsim.sim.physics import BallCourse, norm
from sportsim.sim.policy import Clip
from sportsim.sim.state import FIRST_TURNOVER, IN_PLAY, SHOT, GameState, SimState, of_agent
from sportsim.sports import OFFENSE, Sport

_NOISE_STREAM = 1


class Rules:
    """A game in which attackers hold, pass and shoot the ball until a shot or a turnover ends the possession.

    A subclass says what a shot is worth and how the ball is lost. Its methods are pure functions of a `Move`.
    """

    clock: float  # seconds that a possession may last
    pass_speed: float  # in the sport's unit per second
    turnovers: tuple[str, ...] = ()  # the ways of losing the ball, besides running out of time

    def shot_points(self, move: Move) -> Tensor:
        """(B,) the expected points if the player with the ball were to shoot after this move."""
        raise NotImplementedError

    def turnover_chances(self, move: Move) -> list[Tensor]:
        """For each of `turnovers`, the (B,) chance that it happens during this move."""
        return []


class Referee:
    """Keeps the ball's state and the score under some `Rules`."""

    def __init__(self, rules: Rules, sport: Sport, hz: float, device: torch.device) -> None:
        self.rules, self.sport, self.hz = rules, sport, hz
        self._reader = BallReader(sport, hz, device)
        self._attacks = torch.from_numpy(sport.types == OFFENSE).to(device)

    def start(self, state: SimState, given: Clip, clock: Tensor) -> SimState:
        """The ball is with the nearest attacker, or on its way to him."""
        away = norm(state.positions - state.positions[:, :1])
        distance, target = torch.where(self._attacks & state.present, away, torch.inf).min(-1)
        nobody, zeros = torch.full_like(target, NOBODY), torch.zeros_like(clock)
        holder = torch.where(distance < self.sport.reach, target, NOBODY)
        ball = BallState(holder, nobody, nobody, target, of_agent(state.positions, target), zeros)
        return replace(state, ball=ball, game=GameState(target, clock, torch.zeros_like(target), zeros))

    def course(self, state: SimState, choice: Tensor | None) -> BallCourse:
        """Where the holder's choice sends the ball. A pass to anyone but a team-mate who is there is not thrown."""
        assert state.ball is not None and state.game is not None and choice is not None
        held, receiver = state.ball.holder != NOBODY, choice.clamp(min=0)
        can_catch = (self._attacks & state.present).gather(1, receiver[:, None])[:, 0]
        thrown = held & can_catch & (receiver != state.ball.holder)
        target = torch.where(thrown, receiver, state.game.target)
        return BallCourse(target, held & ~thrown, held & (choice == SHOOT), self.rules.pass_speed / self.hz)

    def judge(self, move: Move, course: BallCourse, reached: Tensor) -> SimState:
        """The state after a move, with the ball's new state and any shot or turnover."""
        before, after = move.before, move.after
        assert before.ball is not None and before.game is not None
        target, last = course.target, before.ball.attacker
        ball = replace(
            before.ball,
            holder=torch.where(reached, target, NOBODY),
            passer=torch.where(reached & (target != last), last, NOBODY),
            attacker=torch.where(reached, target, last),
            place=torch.where(reached[:, None], of_agent(after.positions, target), before.ball.place),
        )
        ending = torch.where(course.shot, SHOT, IN_PLAY)
        game = GameState(target, before.game.clock - 1 / self.hz, ending, before.game.points)
        move = replace(move, after=replace(after, ball=ball, game=game))

        # One draw picks among the turnovers. Running out of time comes last, and a shot beats the buzzer.
        out_of_time = (game.clock < 1e-3) & ~course.shot
        chances = torch.stack([*self.rules.turnover_chances(move), 2.0 * out_of_time], -1).cumsum(-1)
        draw = torch.special.ndtr(normal_noise(before.keys, after.t, _NOISE_STREAM, 1, 1)[:, 0])
        kind = (chances <= draw).sum(-1)
        ending = torch.where(kind < chances.shape[-1], FIRST_TURNOVER + kind, ending)
        shot = ending == SHOT
        game = replace(game, ending=ending, points=torch.where(shot, self.rules.shot_points(move), 0))
        return replace(after, ball=replace(ball, shooter=torch.where(shot, target, NOBODY)), game=game)
