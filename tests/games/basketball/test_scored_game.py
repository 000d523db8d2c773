"""Anyone can play the scored game, in any form of env, and it is the game that `rollout` plays."""

import copy

import gymnasium
import msgspec
import numpy as np
import pytest
import torch

import sportsim
from sportsim import Replays, SportsimError
from sportsim.games.basketball.fitted import SHIPPED
from sportsim.games.basketball.rules import Possession

SCENARIO, ID = "basketball-possession", "sportsim/BasketballPossession-v0"
BOTH = ["offense", "defense"]
HOOP = np.array([5.25, 25])


@pytest.fixture(scope="module")
def drawn():
    """offense_1 has the ball, passes to offense_3 in frames 14 to 17, and he shoots at frame 25."""
    offense = np.array([(30, 10), (30, 25), (30, 40), (15, 35), (5, 5)], float)
    frames = np.repeat(np.vstack([offense[1], offense, np.add(offense, (30, 3))])[None], 32, 0)
    corners = np.array([offense[1], offense[1], offense[3], offense[3], HOOP])
    for axis in range(2):
        frames[:, 0, axis] = np.interp(np.arange(32), [0, 13, 17, 25, 28], corners[:, axis])
    return Replays.from_arrays([frames[:29].astype(np.float32)], hz=6.25)


def played(env, act, seed=0, **options):
    _, infos = env.reset(seed=seed, options=options)
    returns = dict.fromkeys(env.agents, 0.0)
    while env.agents:
        _, rewards, *_, infos = env.step(act(infos))
        returns = {agent: returns[agent] + rewards[agent] for agent in returns}
    return returns


def experts(infos):
    return {agent: info["expert_action"] for agent, info in infos.items()}


def rows(events):
    return [tuple(row[name] for name in ("frame", "event", "agent", "other")) for row in events.to_pylist()]


REAL_EVENTS = [
    (14, "pass", "offense_1", "offense_3"),
    (17, "catch", "offense_3", "offense_1"),
    (25, "shot", "offense_3", "defense_3"),
]


@pytest.mark.parametrize("actions", ["velocity", "grid"])
def test_expert_actions_pass_and_shoot_as_the_real_players_did(drawn, actions):
    env = sportsim.parallel_env(SCENARIO, replays=drawn, controlled=BOTH, actions=actions)
    returns = played(env, experts)
    assert rows(env.events) == REAL_EVENTS
    shot = env.events.to_pylist()[-1]
    assert (shot["x"], shot["y"], shot["distance"]) == pytest.approx((15, 35, np.hypot(9.75, 10)), abs=0.01)
    assert list(returns.values()) == pytest.approx(
        [shot["expected_points"]] * 5 + [-shot["expected_points"]] * 5
    )
    assert env.ball.shooter.tolist() == [-1] * 25 + [4] and env.ball.holder[[13, 15, 18]].tolist() == [
        2,
        -1,
        4,
    ]


def test_without_rules_the_same_events_are_inferred_and_there_is_no_score(drawn):
    result = sportsim.rollout(drawn[0], "replay", steps=None)
    assert [row[1:] for row in rows(result.events)] == [row[1:] for row in REAL_EVENTS]
    assert result.lengths.tolist() == [[29]] and result.events["expected_points"].null_count == 3
    with pytest.raises(SportsimError, match="only rules keep score"):
        _ = result.points


def test_expert_transitions_end_in_the_real_shot(drawn):
    found = sportsim.expert_transitions(SCENARIO, drawn)
    choices = found.actions[:, 2:].argmax(-1)
    assert (found.agents[choices > 0].tolist(), choices[choices > 0].tolist()) == ([2, 4], [3, 5])
    assert (
        found.terminated.sum() == 5
        and not found.truncated.any()
        and (found.rewards[found.terminated] > 0.5).all()
    )


def test_an_observation_says_who_has_the_ball_and_what_he_may_do(drawn):
    env = sportsim.parallel_env(SCENARIO, replays=drawn, controlled=BOTH)
    seen = env.reset(seed=0)[0]
    clock = (24 - 9 / 6.25) / 24
    np.testing.assert_allclose(seen["offense_1"][126:], [1, 0, clock, 1, *[0] * 9, *[1] * 6], atol=1e-6)
    np.testing.assert_allclose(
        seen["offense_2"][126:], [0, 0, clock, *[0] * 4, 1, *[0] * 5, 1, *[0] * 5], atol=1e-6
    )
    np.testing.assert_allclose(
        seen["defense_0"][126:], [0, 0, clock, 0, 0, 1, *[0] * 7, 1, *[0] * 5], atol=1e-6
    )


def test_a_users_reward_sees_holders_passes_and_shots(drawn):
    terms = {
        lambda move, name=name: getattr(move, name): name
        for name in ("holder", "receiver", "passer", "shooter")
    }
    for term, name in terms.items():
        term.__name__ = name
    env = sportsim.parallel_env(SCENARIO, replays=drawn, drivers="replay", rewards=dict.fromkeys(terms, 1))
    seen = []
    played(env, lambda infos: seen.append(infos["offense_0"]) or experts(infos))
    thrown, caught = ([info[f"reward_{name}"] for info in seen[1:]] for name in ("receiver", "passer"))
    assert (thrown[4], caught[7], max(thrown[5:]), seen[1]["reward_holder"]) == (4, 2, -1, 2)


def test_without_rules_a_users_reward_sees_the_inferred_holder(drawn):
    env = sportsim.parallel_env(replays=drawn, drivers="replay", rewards={lambda move: move.holder: 1})
    _, infos = env.reset(options={"play": 0})
    holders = [env.step(experts(infos))[1]["offense_0"] for _ in range(12)]
    assert holders == env.ball.holder[10:].tolist() and set(holders) == {2, -1, 4}


@pytest.mark.parametrize(
    ("controlled", "policy"),
    [("offense", "playmaker"), ("defense", "playmaker"), (BOTH, "playmaker"), ("offense", "gvrnnt-full")],
)
def test_an_actor_in_the_env_plays_the_possession_that_rollout_does(controlled, policy):
    replays = sportsim.load_replays("demo-basketball")
    matchup = {"offense": policy, "defense": "playmaker"}
    result = sportsim.rollout(replays, matchup, rules="possession", steps=None, windows=[2, 5], seed=7)
    env = sportsim.parallel_env(SCENARIO, replays=replays, controlled=controlled)
    actor = sportsim.Actor(policy, env)
    returns = played(env, lambda _: actor.act(), seed=7, play=5)
    assert (
        len(env.trajectory) == result.lengths[1, 0]
        and np.isnan(result.positions[1, 0, len(env.trajectory) :]).all()
    )
    np.testing.assert_allclose(
        env.trajectory[:25], result.positions[1, 0, : len(env.trajectory)][:25], atol=0.02
    )
    assert rows(env.events) == rows(result.events.filter(np.array(result.events["window"]) == 1))
    assert abs(next(iter(returns.values()))) == pytest.approx(result.points[1, 0], abs=0.03)


@pytest.mark.parametrize("offense", ["playmaker", "gvrnnt-full", "hpn", "playmaker-attacker", "still"])
def test_any_policy_gets_to_pass_and_shoot(offense):
    matchup = {"offense": offense, "defense": "playmaker"}
    result = sportsim.rollout("demo-basketball", matchup, rules="possession", steps=None, windows=range(8))
    shots = result.events.filter(np.array(result.events["event"]) == "shot")
    assert (
        "pass" in result.events["event"].to_pylist() and len(shots) == (result.outcomes == "shot").sum() > 0
    )
    assert (
        result.points.sum() == pytest.approx(np.sum(shots["expected_points"]), 1e-5)
        and not result.broken.any()
    )
    assert (result.ball.shooter >= 0).sum() == len(shots) and "unfinished" not in result.outcomes


def test_a_path_leaves_its_choices_to_the_balls_driver(drawn):
    standing = np.repeat(drawn[0].positions[:1, 1:6], 150, 0)
    matchup = {"offense": standing, "defense": "still", "ball": "replay"}
    result = sportsim.rollout(drawn, matchup, rules="possession", steps=None)
    assert rows(result.events)[-1] == REAL_EVENTS[-1]


def test_a_possession_that_is_cut_short_has_no_score(drawn):
    result = sportsim.rollout(drawn, "replay", rules="possession", steps=3, windows=[0])
    assert np.isnan(result.points).all() and result.outcomes.tolist() == [["unfinished"]]
    np.testing.assert_allclose(result.clock[0, 0], 24 - np.arange(13) / 6.25, atol=1e-4)


def test_a_matchup_of_two_teams_does_not_play_with_the_replayed_ball():
    teams = {"offense": "hpn", "defense": "gvrnnt-full"}
    unnamed, named = (
        sportsim.rollout("demo-basketball", teams | ball, windows=[0], steps=3)
        for ball in ({}, {"ball": "replay"})
    )
    assert unnamed.driven.all() and not named.driven[..., 0].any()


def test_episodes_start_at_the_opening_of_any_play(scripted):
    plays = Replays.from_arrays([play.positions[: 50 if i else None] for i, play in enumerate(scripted[:4])])
    env = gymnasium.make_vec(ID, 400, replays=plays, split="all", controlled=BOTH)
    counts = np.bincount(env.reset(seed=0)[1]["play"])
    assert counts.min() > 70 and len(counts) == 4 and not env.batch.episodes["start"].any()


@pytest.mark.parametrize(
    ("role", "players"), [("ball_handler", {2}), ("off_ball", {1, 3, 4, 5}), ("defender", set(range(6, 11)))]
)
def test_a_role_is_drawn_at_each_reset(drawn, role, players):
    env, found = sportsim.parallel_env(SCENARIO, replays=drawn, controlled=role, drivers="replay"), set()
    for seed in range(30):
        [(agent, info)] = env.reset(seed=seed)[1].items()
        found.add(info["player"])
        place = env.positions[env.sport.agents.index(agent)]
        np.testing.assert_array_equal(place, drawn[0].positions[9, info["player"]])
    played(env, experts)
    assert found == players and env.events.to_pylist()[-1]["x"] == pytest.approx(15)


@pytest.mark.parametrize(
    "controlled", ["defense", BOTH, ["offense_2", "defense_0"], "ball_handler", "off_ball", "all"]
)
def test_every_form_plays_the_same_game(drawn, controlled):
    settings = {"replays": drawn, "controlled": controlled} | (
        {} if controlled in (BOTH, "all") else {"drivers": "replay"}
    )
    parallel = sportsim.parallel_env(SCENARIO, **settings)
    first = next(iter(played(parallel, experts, seed=3).values()))
    single, vector, sb3 = (
        gymnasium.make(ID, **settings),
        gymnasium.make_vec(ID, 2, **settings),
        sportsim.sb3_env(SCENARIO, **settings),
    )
    sb3.seed(3), sb3.reset()
    info, infos, listed = single.reset(seed=3)[1], vector.reset(seed=3)[1], sb3.reset_infos
    for _ in range(len(parallel.trajectory) - 10):
        _, reward, terminated, _, info = single.step(info["expert_action"])
        _, rewards, _, _, infos = vector.step(infos["expert_action"])
        _, paid, dones, listed = sb3.step(np.array([each["expert_action"] for each in listed]))
    assert terminated and dones.all() and abs(first) > 0.5
    assert [reward, rewards[0], paid[0]] == pytest.approx([first] * 3)


def test_with_tensors_the_device_restarts_scenes_by_itself_to_the_same_result(scripted):
    """Shooting at once gives the shortest episodes that there are, which drains the pool fastest."""
    plain, tensors = (
        gymnasium.make_vec(ID, 4, replays=scripted, tensors=t, controlled="ball_handler")
        for t in (False, True)
    )
    plain.reset(seed=0), tensors.reset(seed=0)
    actions, ended = np.zeros((4, 8), np.float32), 0
    actions[:3, -1] = 1
    for step in range(30):
        if step == 20:
            tensors = copy.deepcopy(tensors)
            for env in (plain, tensors):
                env.reset(options={"reset_mask": np.array([True, False, False, False])})
        expected, found = plain.step(actions), tensors.step(torch.from_numpy(actions))
        for one, other in zip(
            [*expected[:4], *expected[4].values()], [*found[:4], *found[4].values()], strict=True
        ):
            torch.testing.assert_close(other, torch.from_numpy(one), atol=1e-3, rtol=0)
        ended += expected[2].sum()
    assert ended > 30


def test_rules_can_come_from_a_file_beside_a_scenario(drawn, tmp_path):
    slow = msgspec.structs.replace(SHIPPED, pass_speed=14.0)
    (tmp_path / "slow.toml").write_bytes(msgspec.toml.encode(slow))
    (tmp_path / "game.toml").write_text('controlled = "offense"\nrules = "slow.toml"\nrewards.points = 1')
    env = sportsim.parallel_env(tmp_path / "game.toml", replays=drawn)
    played(env, experts)
    assert rows(env.events)[1][:2] == (21, "catch")  # after 18 ft, at 2.24 ft a step


def test_an_intercepted_pass_is_never_caught_and_is_the_passers_turnover(drawn):
    """Only the step on which the ball would arrive is dangerous."""

    class AtTheCatch(Possession):
        def turnover_chances(self, move):
            return [(move.passer >= 0).float()]

    result = sportsim.rollout(drawn, "replay", rules=AtTheCatch(), steps=None)
    assert [row[:3] for row in rows(result.events)] == [
        (14, "pass", "offense_1"),
        (17, "turnover", "offense_1"),
    ]
    assert (result.ball.passer < 0).all() and result.outcomes.item() == "interception"


@pytest.mark.parametrize(("frames", "agent"), [(slice(9, 10), 0), (slice(15, 20), 4)])
def test_a_ball_or_a_receiver_that_tracking_loses_stays_in_the_game(drawn, frames, agent):
    present = np.ones((1, 29, 11), bool)
    present[0, frames, agent] = False
    gappy = Replays.from_arrays([drawn[0].positions], hz=6.25, present=present)
    result = sportsim.rollout(gappy, "replay", rules="possession", steps=None)
    assert rows(result.events)[-1] == REAL_EVENTS[-1] and np.isfinite(result.positions[0, 0, 10:26]).all()


def test_naming_the_replay_for_all_changes_nothing():
    named, unnamed = (
        sportsim.rollout(
            "demo-basketball", rest | {"offense": "linear"}, rules="possession", steps=None, windows=[0]
        )
        for rest in ({"all": "replay"}, {})
    )
    np.testing.assert_array_equal(named.positions, unnamed.positions)


def test_an_env_whose_players_all_have_drivers_does_not_replay_the_ball():
    env = sportsim.parallel_env("basketball-all", controlled="offense", drivers={"defense": "hpn"})
    env.reset(seed=0)
    assert env.scene().driven.all()


def test_a_player_with_a_driver_of_his_own_is_not_drawn(drawn):
    drivers = {"all": "replay", "offense_2": "still"}
    env = sportsim.parallel_env("basketball-attacker", replays=drawn, drivers=drivers)
    assert {env.reset(seed=seed)[1]["offense_0"]["player"] for seed in range(30)} == {1, 2, 4, 5}


def test_rules_that_do_not_fit_are_refused(tmp_path):
    with pytest.raises(SportsimError, match="for basketball"):
        sportsim.rollout("demo-soccer", "replay", rules=Possession())
    (tmp_path / "typo.toml").write_bytes(msgspec.toml.encode(SHIPPED).replace(b"traffic", b"trafic", 1))
    with pytest.raises(SportsimError, match=r"interception\.trafic"):
        sportsim.rollout("demo-basketball", "replay", rules=tmp_path / "typo.toml")
