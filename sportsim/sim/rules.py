"""The interface of a game's rules, and the referee who applies them. Neither knows any one sport."""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor

from sportsim.sim.actions import KEEP, SHOOT
from sportsim.sim.ball import NOBODY, BallReader, BallState
from sportsim.sim.moves import Move
from sportsim.sim.noise import normal_noise
from sportsim.sim.physics.movement import BallCourse, Limits
from sportsim.sim.policy import Clip
from sportsim.sim.state import FIRST_TURNOVER, IN_PLAY, SHOT, GameState, SimState, of_agent, where_scenes
from sportsim.sports import OFFENSE, Sport

_NOISE_STREAM = 1


class Rules:
    """A game in which attackers hold, pass and shoot the ball until a shot or a turnover ends the possession.

    A subclass says what a shot is worth and how the ball is lost. Its methods are pure functions of a `Move`.
    """

    sport: str | None = None  # the name of the only sport that they suit
    clock: float  # seconds that a possession may last
    pass_speed: float  # in the sport's unit per second
    turnovers: tuple[str, ...] = ()  # the ways of losing the ball, besides running out of time
    limits: Limits | None = None  # what rollouts and envs use under these rules, unless told otherwise
    contact: bool = False  # likewise

    @property
    def endings(self) -> tuple[str, ...]:
        """The name of each value of `GameState.ending`."""
        return "unfinished", "shot", *self.turnovers, "shot_clock"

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
        """The game as the burn-in ends, read from the given frames alone."""
        seen = self._reader.read(given)
        target, nobody = self._reader.attacker_in_charge(given, seen), torch.full_like(state.t, NOBODY)
        holding = (seen.holder == target[:, None]).flip(1).cumprod(1).sum(1)
        last = torch.where(seen.attacker[:, -1] == NOBODY, target, seen.attacker[:, -1])
        holder, zeros = torch.where(holding > 0, target, NOBODY), torch.zeros_like(clock)
        ball = BallState(holder, nobody, nobody, last, of_agent(state.positions, last), zeros)
        game = GameState(target, clock, torch.zeros_like(target), zeros, (holding - 1).clamp(min=0) / self.hz)
        # The rules move the ball from here on, so if tracking has lost it, it is put with that player.
        place = torch.where(
            given.present[:, -1, :1], state.positions[:, 0], of_agent(state.positions, target)
        )
        positions = torch.cat([place[:, None], state.positions[:, 1:]], 1)
        return replace(state, positions=positions, ball=ball, game=game)

    def course(self, state: SimState, choices: Mapping[int, Tensor | None]) -> BallCourse:
        """Where the ball goes, given each driver's (B,) choice by its code. Only the holder's driver counts.

        A pass to anyone but a team-mate who is there is not thrown.
        """
        assert state.ball is not None and state.game is not None
        chooser, choice = (
            state.choosers.gather(1, state.game.target[:, None])[:, 0],
            torch.full_like(state.t, KEEP),
        )
        for code, made in choices.items():
            choice = choice if made is None else torch.where(chooser == code, made, choice)
        held, receiver = state.ball.holder != NOBODY, choice.clamp(0, len(self._attacks) - 1)
        can_catch = (self._attacks & state.present).gather(1, receiver[:, None])[:, 0]
        thrown = held & can_catch & (receiver != state.ball.holder)
        target = torch.where(thrown, receiver, state.game.target)
        return BallCourse(target, held & ~thrown, held & (choice == SHOOT), self.rules.pass_speed / self.hz)

    def call(self, move: Move, course: BallCourse, reached: Tensor) -> SimState:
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
        touch = (before.game.touch + 1 / self.hz) * course.kept
        game = GameState(target, before.game.clock - 1 / self.hz, ending, before.game.points, touch)
        move = replace(move, after=replace(after, ball=ball, game=game))

        # One draw picks among the turnovers. Running out of time comes last, and a shot beats the buzzer.
        out_of_time = (game.clock < 1e-3) & ~course.shot
        chances = torch.stack([*self.rules.turnover_chances(move), 2.0 * out_of_time], -1).cumsum(-1)
        draw = torch.special.ndtr(normal_noise(before.keys, after.t, _NOISE_STREAM, 1, 1)[:, 0])
        kind = (chances <= draw).sum(-1)
        ending = torch.where(kind < chances.shape[-1], FIRST_TURNOVER + kind, ending)
        shot = ending == SHOT
        game = replace(game, ending=ending, points=torch.where(shot, self.rules.shot_points(move), 0))
        # A pass that ends in a turnover was never caught.
        dropped = (ending >= FIRST_TURNOVER) & ~course.kept
        loose = torch.full_like(target, NOBODY)
        ball = where_scenes(dropped, replace(before.ball, holder=loose, passer=loose), ball)
        return replace(after, ball=replace(ball, shooter=torch.where(shot, target, NOBODY)), game=game)
