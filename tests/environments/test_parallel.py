import copy
import pickle

import numpy as np
import pettingzoo
import pytest
import torch
from pettingzoo import test as checks
from pettingzoo.test.state_test import state_test

import sportsim
from sportsim import SportsimError
from sportsim.environments.scenario import SCENARIOS

pytestmark = pytest.mark.filterwarnings("error")
NAMES = sorted(file.stem for file in SCENARIOS.glob("*.toml"))


def experts(infos):
    return {agent: info["expert_action"] for agent, info in infos.items()}


def run(env, steps=5):
    """What comes of the same few actions."""
    rng = np.random.default_rng(0)
    return [env.step({agent: rng.uniform(-0.2, 0.2, 2) for agent in env.agents}) for _ in range(steps)]


@pytest.fixture
def env():
    return sportsim.parallel_env(drivers={"defense": "gvrnnt-full", "ball": "gvrnnt-full"})


@pytest.mark.parametrize("name", NAMES)
def test_pettingzoos_own_checks(name):
    def parallel(**arguments):
        return pettingzoo.make("parallel", f"sportsim/{name}-v0", **arguments)

    def aec(**arguments):
        return pettingzoo.make("aec", f"sportsim/{name}-v0", **arguments)

    checks.parallel_api_test(parallel(), num_cycles=50)
    checks.api_test(aec(), num_cycles=50)
    checks.parallel_seed_test(parallel, num_cycles=50)
    checks.seed_test(aec, num_cycles=50)
    state_test(aec(), parallel(), num_cycles=10)


def test_pettingzoos_other_checks():
    checks.max_cycles_test(sportsim)
    checks.render_test(sportsim.env)
    checks.bombardment_test(sportsim.env(), cycles=100)
    checks.test_save_obs(sportsim.env())


def test_expert_actions_reproduce_the_replay(scripted):
    env = sportsim.parallel_env("basketball-all", replays=scripted, limits=None)
    _, infos = env.reset(options={"play": 7})
    while env.agents:
        _, rewards, terminations, truncations, infos = env.step(experts(infos))
        assert min(rewards.values()) > 0.999
    assert all(truncations.values()) and not any(terminations.values())
    assert np.abs(env.trajectory - scripted[7].positions[:200:4]).max() < 0.001


def test_expert_actions_reproduce_real_plays(games):
    env = sportsim.parallel_env("basketball-all", replays=games, limits=None)
    for seed in range(30):
        _, infos = env.reset(seed=seed)
        while env.agents:
            *_, infos = env.step(experts(infos))
        assert np.abs(env.trajectory - env.replay[:50]).max() < 0.001


def test_an_observation_is_centred_on_its_agent(scripted):
    env = sportsim.parallel_env(replays=scripted, controlled="defense_1")
    seen = env.reset(options={"play": 0})[0]["defense_1"]
    frames = scripted[0].positions[:40:4]
    own, ball, mate = seen[:11], seen[11:22], seen[22:33]
    np.testing.assert_allclose(own[:2] * 25 + (47, 25), frames[9, 7], atol=1e-4)
    np.testing.assert_allclose(own[2:10].reshape(4, 2) * 6.4, np.diff(frames[5:, 7], axis=0)[::-1], atol=1e-4)
    np.testing.assert_allclose(ball[:2] * 25, frames[9, 0] - frames[9, 7], atol=1e-4)
    np.testing.assert_allclose(mate[:2] * 25, frames[9, 6] - frames[9, 7], atol=1e-4)
    np.testing.assert_allclose(seen[-5:], [*(((5.25, 25) - frames[9, 7]) / 25), 0, 0, 1], atol=1e-5)


def test_limits_keep_a_player_human():
    env = sportsim.parallel_env(controlled="offense_0")
    env.reset(seed=0)
    for step in range(20):
        env.step({"offense_0": np.ones(2) * (1 if step < 10 else -1)})
    velocity = np.diff(env.trajectory[8:, 1], axis=0) * 6.25
    assert np.linalg.norm(velocity, axis=-1).max() == pytest.approx(25, abs=1e-3)
    assert np.linalg.norm(np.diff(velocity, axis=0), axis=-1).max() * 6.25 == pytest.approx(60, abs=1e-2)


def test_a_seed_repeats(env):
    runs = [(env.reset(seed=seed), run(env)) for seed in (1, 1, 2)]
    np.testing.assert_equal(runs[0], runs[1])
    assert not np.array_equal(runs[0][1][-1][0]["offense_0"], runs[2][1][-1][0]["offense_0"])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically(env, clone):
    env.reset(seed=0)
    run(env)
    twin = clone(env)
    np.testing.assert_equal([run(twin), twin.reset(), run(twin)], [run(env), env.reset(), run(env)])


@pytest.mark.parametrize("bad", [None, [np.nan, 0], [0, np.inf], [0, 0, 0], "left", [[0, 0]], "missing"])
def test_a_bad_action_names_its_agent_and_changes_nothing(env, bad):
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    actions = dict.fromkeys(env.agents, np.zeros(2)) | {"offense_3": bad}
    if bad == "missing":
        del actions["offense_3"]
    with pytest.raises(SportsimError, match="offense_3"):
        env.step(actions)
    np.testing.assert_equal(run(env), run(twin))


def test_the_aec_form_refuses_a_bad_action_in_its_turn():
    env = sportsim.env()
    env.reset(seed=0)
    env.step(np.zeros(2))
    with pytest.raises(SportsimError, match="offense_1"):
        env.step([np.nan, 0])
    assert env.agent_selection == "offense_1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "hockey"}, "no scenario 'hockey'"),
        ({"controlled": "goalie"}, "no agent or group 'goalie'"),
        ({"drivers": {"offense": "still"}}, "also controlled"),
        ({"drivers": {"defense": "nobody"}}, "no policy or folder 'nobody'"),
        ({"limits": {"player_speed": 0}}, "above 0"),
        ({"burn_in": 1000}, "no play is longer"),
    ],
)
def test_bad_settings(arguments, message):
    with pytest.raises(SportsimError, match=message):
        sportsim.parallel_env(**arguments)


@pytest.mark.parametrize(
    "call", [sportsim.parallel_env, sportsim.env, sportsim.sb3_env, sportsim.expert_transitions]
)
def test_an_unknown_argument_is_pythons_own_error(call):
    with pytest.raises(TypeError, match="unexpected keyword argument 'max_cycle'"):
        call("basketball-offense", max_cycle=3)


def test_a_policy_named_in_two_ways_is_run_once():
    assert len(sportsim.parallel_env(drivers={"defense": "playmaker"}).batch.simulator.drivers) == 1


def test_an_env_follows_the_weights_of_a_policy_in_training():
    policy = sportsim.load_policy("grnnt-full").train()
    env, ends = sportsim.parallel_env(drivers=policy), []
    for _ in range(2):
        with torch.inference_mode(not ends):
            env.reset(seed=0)
        ends.append(run(env, 1) and env.positions[6:])
        policy.decoder.node_out.bias.data += 1
    assert policy.decoder.training and np.abs(ends[1] - ends[0]).min() > 0.1


def test_long_episodes_are_not_all_drawn_from_the_longest_play(scripted):
    plays = [play.positions[: 200 if number else None] for number, play in enumerate(scripted)]
    env = sportsim.parallel_env("basketball-all", replays=sportsim.Replays.from_arrays(plays), max_cycles=42)
    assert len({env.reset(seed=seed)[1]["ball_0"]["play"] for seed in range(60)}) > 3


def test_an_absent_player_is_neither_controlled_nor_an_expert(scripted):
    present = np.ones((2, 200, 11), bool)
    present[0, :, 1] = present[1, 80:120, 1] = False
    replays = sportsim.Replays.from_arrays([play.positions[:200] for play in scripted[:2]], present=present)
    named = {"controlled": "offense_0", "split": "all"}
    env = sportsim.parallel_env("basketball-attacker", replays=replays, drivers="replay", **named)
    assert {env.reset(seed=seed)[1]["offense_0"]["play"] for seed in range(10)} == {1}
    found = sportsim.expert_transitions("basketball-attacker", replays, **named)
    assert found.plays.tolist() == [1] * 10 and found.truncated.tolist() == [False] * 9 + [True]


def test_a_users_scenario_file(tmp_path, scripted):
    scripted.save(tmp_path / "mine.replays")
    text = 'replays = "mine.replays"\ncontrolled = ["offense_0", "defense_2"]\nmax_cycles = 3\ndrivers.ball = "still"'
    (tmp_path / "mine.toml").write_text(text)
    env = sportsim.parallel_env(tmp_path / "mine.toml")
    env.reset(seed=0)
    run(env, 3)
    assert (env.possible_agents, env.agents, len(env.replays)) == (["offense_0", "defense_2"], [], 12)
    assert np.ptp(env.trajectory[9:, 0], axis=0).max() == 0


def test_episodes_come_from_the_training_split_of_a_whole_store(scripted):
    splits = np.array(scripted.column("split").to_pylist())

    def drawn(replays=scripted, **split):
        env = sportsim.sb3_env("basketball-attacker", 200, replays=replays, drivers="replay", **split)
        env.seed(0), env.reset()
        return sorted({info["play"] for info in env.reset_infos})

    assert set(splits[drawn()]) == {"train"} and set(splits[drawn(split="test")]) == {"test"}
    assert drawn(split="all") == drawn(scripted[:]) == drawn(scripted.split("all")) == list(range(12))
    assert set(splits[sportsim.expert_transitions("basketball-attacker", scripted).plays]) == {"train"}
    assert set(splits[sportsim.expert_transitions("basketball-attacker", scripted[:]).plays]) == set(splits)
    with pytest.raises(SportsimError, match="no play in the test split"):
        drawn(scripted.split("train"), split="test")


def test_a_one_player_scenario_draws_its_player_unless_he_is_named(scripted):
    def first_places(**named):
        env = sportsim.parallel_env("basketball-attacker", replays=scripted, drivers="replay", **named)
        return {env.reset(seed=seed, options={"play": 0}) and tuple(env.positions[1]) for seed in range(30)}

    real = [tuple(place) for place in scripted[0].positions[36, 1:6]]
    assert first_places() == set(real) and first_places(controlled="offense_0") == {real[0]}


def test_a_reward_that_can_never_pay_the_controlled_agents_is_refused():
    with pytest.raises(SportsimError, match=r"\(openness\) is only for the offense"):
        sportsim.parallel_env("basketball-defense", rewards={"openness": 1})
