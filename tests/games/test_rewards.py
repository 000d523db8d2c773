import math

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import sportsim
from sportsim import Replays, SportsimError
from sportsim.games.basketball.shots import expected_points
from sportsim.games.rewards import TERMS
from sportsim.sim.policy import Clip

OFFENSE = [(30, 25), (30, 31), (3, 2), (20, 45), (10, -3)]
DEFENSE = [(26, 25), (30, 31.75), (60, 25), (70, 25), (80, 25)]
STILL = np.array([(31, 25), *OFFENSE, *DEFENSE], np.float32)
GEOMETRIC = dict.fromkeys(set(TERMS) - {"likelihood", "points"}, 1.0)


def terms_after(frame=STILL, moves=None, rewards=GEOMETRIC, **settings):
    """Each term for each agent, one step on from standing still."""
    play = np.repeat(frame[None], 12, 0)
    replays = Replays.from_arrays([play], hz=6.25, present=[~np.isnan(play[..., 0])])
    env = sportsim.parallel_env("basketball-all", replays=replays, limits=None, rewards=rewards, **settings)
    env.reset(seed=0)
    _, totals, _, _, infos = env.step(dict.fromkeys(env.agents, np.zeros(2)) | (moves or {}))
    names = [key for key in infos["ball_0"] if key.startswith("reward_")]
    terms = {
        name.removeprefix("reward_"): np.array([info[name] for info in infos.values()]) for name in names
    }
    np.testing.assert_allclose(sum(terms.values()), list(totals.values()), atol=1e-5)
    return terms


def threat(place, defenders, to_ball=True):
    room = min(math.dist(place, defender) for defender in defenders)
    worth = expected_points(torch.tensor(place), torch.tensor(room)).item()
    inside = 0 <= place[0] <= 94 and 0 <= place[1] <= 50
    return inside * worth * room**2 / (room**2 + 36) / (1 + (math.dist(place, STILL[0]) / 18) ** 4 * to_ball)


def test_a_worked_example():
    terms = terms_after()
    np.testing.assert_allclose(
        terms["spacing"],
        [0, -0.5, -0.5, math.hypot(7, 5) / 12 - 1, 0, math.hypot(7, 5) / 12 - 1, *[0] * 5],
        atol=1e-6,
    )
    np.testing.assert_allclose(terms["collisions"], [0, 0, -0.5, 0, 0, 0, 0, -0.5, 0, 0, 0])
    np.testing.assert_allclose(terms["bounds"], [*[0] * 5, -math.log(2), *[0] * 5], atol=1e-6)
    assert terms["imitation"].tolist() == [1] * 11 and not terms["strain"].any()


def test_strain_is_free_at_a_real_pace():
    terms = terms_after(moves={"offense_0": [0.03, 0], "offense_1": [0, 0.8], "ball_0": [1, 0]})
    np.testing.assert_allclose(terms["strain"][:3], [0, 0, -(32 / 10 - 1) - (200 / 10 - 1)], rtol=1e-5)


@given(st.integers(0, 10_000))
def test_openness_and_guarding_match_their_definitions(seed):
    frame = np.vstack([STILL[:1], np.random.default_rng(seed).uniform(-2, 45, (10, 2))]).astype(np.float32)
    terms, attackers, defenders = terms_after(frame), frame[1:6].tolist(), frame[6:].tolist()
    threats = [threat(place, defenders) for place in attackers]
    guarding = [
        sum(
            threat(place, defenders[:j] + defenders[j + 1 :], False) - threat(place, defenders, False)
            for place in attackers
            if math.dist(defenders[j], (5.25, 25)) < math.dist(place, (5.25, 25))
        )
        for j in range(5)
    ]
    np.testing.assert_allclose(terms["openness"], [0, *np.divide(threats, 3), *[0] * 5], atol=1e-4)
    np.testing.assert_allclose(terms["guarding"], [*[0] * 6, *guarding], atol=1e-4)


def test_chasing_the_ball_earns_less_guarding_than_real_defenders_do(games):
    def earned(act):
        settings = {"replays": games.split("test"), "drivers": "replay", "rewards": {"guarding": 1}}
        env = gymnasium.make_vec("sportsim/BasketballDefender-v0", 512, **settings)
        (seen, infos), total = env.reset(seed=0), 0
        for _ in range(40):
            seen, rewards, *_, infos = env.step(act(seen, infos))
            total += rewards.mean()
        return total

    real = earned(lambda seen, infos: infos["expert_action"])
    assert earned(lambda seen, infos: (2 * seen[:, 11:13]).clip(-0.4, 0.4)) < 0.75 * real


@pytest.mark.parametrize(("speed", "share"), [(1.5, 2 / 3), (3, 1), (12, 1)])
def test_openness_is_paid_in_full_on_the_move(speed, share):
    found = terms_after(moves={"offense_0": [speed / 40, 0]})["openness"][1]
    assert found == pytest.approx(share * threat([30 + speed / 6.25, 25], DEFENSE), 1e-4)


def test_an_absent_defender_guards_nobody():
    frame = STILL.copy()
    frame[6] = np.nan
    terms = terms_after(frame)
    assert terms["openness"][1] == pytest.approx(threat(STILL[1].tolist(), DEFENSE[1:]) / 3, 1e-4)
    assert not any(values[6] for values in terms.values())


@torch.no_grad()
def test_likelihood_is_the_judges(scripted):
    judge, arguments = (
        sportsim.load_policy("grnnt-full"),
        {"rewards": {"likelihood": 1}, "judge": "grnnt-full"},
    )
    env = sportsim.parallel_env(
        "basketball-attacker", replays=scripted, drivers={"all": "replay"}, **arguments
    )
    env.reset(seed=0)
    paid = [env.step({"offense_0": np.array([0.3, 0.1 * step])})[1]["offense_0"] for step in range(4)]
    log_prob = judge.clip_log_prob(Clip.of(env.trajectory[None]), 10, torch.zeros(1, 14, 11, 0))[0, :, 1]
    np.testing.assert_allclose(paid, -torch.log1p((-log_prob).clamp(min=0)), atol=1e-3)
    assert min(paid) < -1


def test_a_users_own_function_is_weighted_and_reported():
    def depth(move):
        return -move.positions[..., 0]

    terms = terms_after(rewards={depth: 0.5, lambda move: move.positions[:, 0, 1]: 2})
    assert terms["depth"].tolist() == (-0.5 * STILL[:, 0]).tolist() and terms["lambda"].tolist() == [50] * 11


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rewards": {"fun": 1}}, "unknown reward 'fun'"),
        ({"rewards": {"bounds": math.nan}}, "must be finite"),
        ({"rewards": {"likelihood": 1}}, "needs a `judge`"),
        ({"rewards": {"likelihood": 1}, "judge": "velocity"}, "gives no likelihood"),
        ({"rewards": {lambda move: move.positions[..., 0] / 0: 1}}, "not finite"),
        ({"rewards": {"points": 1}}, "needs `rules"),
        ({"rewards": {lambda move: move.positions: 1}}, r"shape \(1, 11, 2\)"),
        ({"rewards": {lambda move: 0: 1, lambda move: 1: 1}}, "a name of its own"),
    ],
)
def test_bad_rewards(settings, message):
    with pytest.raises(SportsimError, match=message):
        terms_after(**settings)
