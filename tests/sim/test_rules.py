"""The simulator knows nothing of basketball: it plays a made-up game through the same interface."""

import numpy as np
import pytest
import torch

import sportsim
from sportsim import Replays, Scenario, SportsimError

RELAY = sportsim.Sport("relay", length=20, width=10, team_size=2, hz=5)


class Relay(sportsim.Rules):
    """A shot is worth the shooter's y. The ball is lost if it comes within 1 m of a defender."""

    clock, pass_speed, turnovers = 4.0, 10.0, ("tagged",)

    def shot_points(self, move):
        return move.positions[torch.arange(len(move.holder)), move.holder, 1]

    def turnover_chances(self, move):
        return [(move.distances(slice(0, 1), slice(3, 5)).amin((1, 2)) < 1).float()]


class Giver(sportsim.Policy):
    """Stands still. The first attacker passes, and the second one shoots."""

    makes_choices = True

    def start(self, given, driven):
        return {}

    def see(self, state, frame, noise):
        return state

    def propose(self, state, noise, goals=None):
        return noise.new_zeros(*noise.shape[:2], 2), state

    def choose(self, state, holder, noise):
        return torch.where(holder == 1, 2, 0)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(sportsim.sports.SPORTS, "relay", RELAY)


def standing(defender):
    frame = np.array([(10, 2), (10, 2), (10, 8), defender, (18, 9)], np.float32)
    return Replays.from_arrays([np.repeat(frame[None], 12, 0)], RELAY, hz=5)


@pytest.mark.parametrize(
    ("defender", "events", "points", "outcome"),
    [((18, 1), ["pass", "catch", "shot"], 8, "shot"), ((10, 6), ["pass", "turnover"], 0, "tagged")],
)
def test_a_rollout_of_a_made_up_game(defender, events, points, outcome):
    result = sportsim.rollout(standing(defender), Giver(), rules=Relay(), steps=None)
    assert result.events["event"].to_pylist() == events
    assert (result.points.item(), result.outcomes.item()) == (points, outcome)


def test_an_env_of_it_runs_out_of_time_if_nobody_shoots():
    scenario = Scenario(
        sport="relay", controlled="offense", drivers={"defense": "still"}, rewards={"points": 1}
    )
    env, steps = sportsim.parallel_env(scenario, replays=standing((18, 1)), rules=Relay()), 0
    env.reset(seed=0)
    while env.agents:
        steps, (*_, terminations, _, infos) = steps + 1, env.step(dict.fromkeys(env.agents, np.zeros(5)))
    assert steps == 20 and terminations["offense_0"] and infos["offense_0"]["turnover"]
    assert env.events["kind"].to_pylist() == ["shot_clock"]


def test_somebody_must_be_able_to_choose():
    with pytest.raises(SportsimError, match="offense_0 cannot pass or shoot"):
        sportsim.rollout(standing((18, 1)), "still", rules=Relay(), steps=None)
