import gymnasium
import numpy as np
import pytest
import torch

import sportsim
from sportsim import Replays
from sportsim.games.basketball.fitted import SHIPPED
from sportsim.games.basketball.shots import expected_points

OFFENSE = [(25, 25), (25, 45), (3, 2), (30, 5), (8, 40)]
AWAY = [(60 + 5 * i, 25) for i in range(5)]
KEEP, SHOOT, STAND = 0, 5, 144


def standing(defense=AWAY, holder=0):
    frame = np.array([np.add(OFFENSE[holder], (1, 0)), *OFFENSE, *defense], np.float32)
    replays = Replays.from_arrays([np.repeat(frame[None], 12, 0)], hz=6.25)
    return {"replays": replays, "drivers": {"defense": "still"}, "actions": "grid", "rewards": {"points": 1}}


def begun(**arguments):
    env = sportsim.parallel_env("basketball-possession", **standing(**arguments))
    env.reset(seed=0)
    return env


def choose(env, choice, cell=STAND):
    return env.step(dict.fromkeys(env.agents, np.array([cell, choice])))


def test_a_shot_ends_it_and_pays_everyone_its_expected_points():
    _, rewards, terminations, truncations, infos = choose(begun(defense=[(25, 33), *AWAY[1:]]), SHOOT)
    worth = expected_points(torch.tensor([25.0, 25]), torch.tensor(8.0), torch.tensor(1.6)).item()
    assert list(rewards.values()) == pytest.approx([worth] * 5) and 0.7 < worth < 1.1
    assert all(terminations.values()) and not any(truncations.values()) and infos["offense_4"]["shot"] is True


@pytest.mark.parametrize(("holder", "choice", "receiver"), [(0, 1, 1), (0, 4, 4), (2, 2, 1), (2, 3, 3)])
def test_a_pass_flies_to_that_team_mate_and_only_then_can_he_shoot(holder, choice, receiver):
    env = begun(holder=holder)
    seen = choose(env, choice)[0]
    assert [seen[agent][126:128].tolist() for agent in env.agents] == [[0, i == receiver] for i in range(5)]
    steps = 1
    while env.agents:
        steps, rewards = steps + 1, choose(env, SHOOT)[1]
    flight = np.linalg.norm(env.trajectory[-1, 0] - env.trajectory[9, 0]) / SHIPPED.pass_speed * 6.25
    assert steps == np.ceil(flight) + 1 and env.ball.holder[-1] == 1 + receiver
    assert rewards["offense_0"] == pytest.approx(
        expected_points(torch.tensor(OFFENSE[receiver]) + 0.0, torch.tensor(20.0), torch.tensor(0.16))
    )


def test_the_shot_clock_ends_it_with_nothing():
    env, steps = begun(), []
    while env.agents:
        steps.append(choose(env, KEEP))
    assert (
        len(steps) == 150 - 9
        and all(steps[-1][2].values())
        and not any(step[1]["offense_0"] for step in steps)
    )


def test_carrying_the_ball_out_is_a_turnover():
    env = begun(holder=2)
    while env.agents:
        *_, infos = choose(env, KEEP, STAND - 1)
    assert infos["offense_0"]["turnover"] and -1.5 <= env.positions[3, 1] < 0
    assert env.events["kind"].to_pylist() == ["out_of_bounds"]


def test_a_defender_in_the_lane_sometimes_intercepts():
    def share(defender):
        env = gymnasium.make_vec(
            "sportsim/BasketballPossession-v0", 2000, **standing(defense=[defender, *AWAY[1:]])
        )
        env.reset(seed=0)
        steps = [env.step(np.tile([STAND, choice], (2000, 5))) for choice in (1, KEEP, KEEP, KEEP)]
        return np.mean(sum(step[4]["turnover"] for step in steps) > 0)

    assert 0.03 < share((25.3, 33.5)) < 0.15 and share((25.3, 33.5)) > 3 * share((15, 35))
