"""Calls whose results are pinned. `make_fixtures.py` records what they give, and the tests repeat them.

Each case takes the fixtures' folder and returns named arrays. Only names that 0.1.0 documents are used.
"""

import importlib
import json
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import torch

import sportsim

FIXTURES = Path(__file__).parent / "v0_1_0"
BASKETBALL_POLICIES = ["linear", "graph", "ordered", "hpn", "playmaker", "module", "finetuned"]
POLICIES = [*BASKETBALL_POLICIES, "soccer-graph", "soccer-playmaker"]
BURN_IN, STEPS = 10, 6
LIMITS = {"player_speed": 6.0, "player_acceleration": 10.0, "ball_speed": 12.0}
REWARDS = {"imitation": 1.0, "spacing": 0.2, "collisions": 0.5, "bounds": 0.5, "strain": 0.2}
PLAY_ARRAYS = ["positions", "ball_height", "clock", "shot_clock"]
PLAY_LABELS = ["hz", "game_id", "date", "period", "offense_team", "player_ids", "player_names", "jerseys"]


class Drift(torch.nn.Module):
    """A user's network, from the last four frames (B, 4, K, 2) to the next displacements (B, K, 2)."""

    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(6, 2)

    def forward(self, history):
        steps = history.diff(dim=1)
        return 0.5 * steps[:, -1] + 0.3 * self.layer(torch.cat(steps.unbind(1), -1)).tanh()


def policy(folder, name):
    into = sportsim.ModulePolicy(Drift(), sample=True) if name == "module" else None
    return sportsim.load_policy(folder / "policies" / name, into=into)


def store(folder, sport="basketball"):
    return sportsim.load_replays(folder / f"{sport}.replays")


def describe(replays):
    """Each play's labels, and the shape and sum of each of its arrays, as JSON would hold them."""

    def summary(values):
        if values is None:
            return None
        # Weighting each value by its place makes the sum change if frames or agents are reordered.
        weights = np.linspace(1, 2, values.size).reshape(values.shape)
        return [list(values.shape), int(np.isnan(values).sum()), float(np.nansum(values * weights))]

    plays = [
        {name: getattr(play, name) for name in PLAY_LABELS}
        | {name: summary(getattr(play, name)) for name in PLAY_ARRAYS}
        for play in replays
    ]
    return json.loads(json.dumps(plays))


def describe_store(replays):
    splits = {name: describe(replays.split(name)) for name in ("train", "validation", "test")}
    plays = describe(replays)
    return {"plays": plays, "splits": {name: [*map(plays.index, part)] for name, part in splits.items()}}


def games_by_split():
    """The split that the hash of its id gives to each of 60 games."""
    arrays = np.random.default_rng(0).uniform(5, 45, (60, 1, 11, 2)).repeat(50, 1).astype(np.float32)
    ids = [f"game-{number}" for number in range(30)] + [f"{number:010d}" for number in range(30)]
    replays = sportsim.Replays.from_arrays(list(arrays), sport="basketball", hz=25, game_ids=ids)
    return {name: [play.game_id for play in replays.split(name)] for name in ("train", "validation", "test")}


def evaluation(folder):
    """The forecasts are of policies with no discrete draws, which rounding could flip in a long rollout."""
    policies = {name: policy(folder, name) for name in ("graph", "ordered", "module")}
    return sportsim.evaluate(policies, store(folder), ["yeh", "realism"], device="cpu")


def zheng_evaluation(folder):
    return sportsim.evaluate({"hpn": policy(folder, "hpn")}, store(folder), ["zheng"], device="cpu")


def soccer_evaluation(folder):
    policies = {"graph": policy(folder, "soccer-graph")}
    return sportsim.evaluate(policies, store(folder, "soccer"), ["yeh"], device="cpu")


def roll(folder, drivers, sport="basketball", **arguments):
    defaults = {"burn_in": BURN_IN, "steps": STEPS, "windows": [1, 4], "seed": 3, "device": "cpu"}
    return sportsim.rollout(store(folder, sport), drivers, **defaults | arguments)


def generated(folder, drivers, sport="basketball", **arguments):
    return {"positions": roll(folder, drivers, sport, **arguments).positions[:, :, BURN_IN:]}


def straight_path(steps):
    return np.linspace((20.0, 20.0), (23.0, 24.0), steps, dtype=np.float32)


def everyone(folder, name, seed=3):
    sport = "soccer" if name.startswith("soccer") else "basketball"
    return generated(folder, {"all": policy(folder, name)}, sport, samples=2, seed=seed)


def with_replay(folder, name):
    return generated(folder, {"offense": policy(folder, name), "offense_2": "replay"})


def limited(folder, name):
    return generated(folder, {"all": policy(folder, name)}, limits=sportsim.Limits(**LIMITS))


def passed(folder, name):
    return generated(folder, {"all": policy(folder, name)}, pass_to="offense_3", steps=10)


def with_goal(folder, name, goal=(80.0, 45.0)):
    goals = goal and {f"offense_{number}": goal for number in range(4)}
    return generated(folder, {"offense": policy(folder, name)}, goals=goals, samples=3)


def handed_over(folder, name):
    driver = policy(folder, name)
    return generated(folder, {"offense": driver, "offense_1": sportsim.Handover(straight_path(3), driver)})


def several_policies(folder):
    names = {"ball": "playmaker", "offense": "graph", "defense": "ordered", "offense_0": "hpn"}
    drivers = {agents: policy(folder, name) for agents, name in names.items()}
    return generated(folder, drivers | {"defense_4": straight_path(STEPS)}, samples=2)


def variants(folder, choice=None):
    drivers = [{"all": policy(folder, "playmaker")}, {"defense": policy(folder, "graph")}]
    return generated(folder, drivers, samples=3, choice=choice)


def only_the_ball(folder):
    return generated(folder, {"ball": policy(folder, "playmaker")}, samples=2)


def baselines(folder):
    return generated(folder, {"offense": "velocity", "defense": "still", "ball": "replay"})


def ball(folder, sport):
    result = roll(folder, {"defense": "velocity"}, sport, burn_in=48, steps=6, windows=[0, 1, 2, 3])
    names = ["holder", "passer", "receiver", "shooter", "shot_place"]
    return {name: getattr(result.ball, name) for name in names} | {"broken": result.broken}


def windows(folder, sport):
    found = store(folder, sport).split("train").windows(8, stride=25)
    return {"count": np.array(len(found)), "positions": found.read([0, 3])}


def env_arguments(folder, driver, controlled="offense_0", sport="basketball", **arguments):
    return {
        "replays": store(folder, sport).split("train"),
        "controlled": controlled,
        "drivers": {"all": policy(folder, driver)},
        "burn_in": BURN_IN,
        "max_cycles": 4,
        "limits": sportsim.Limits(player_speed=25.0, player_acceleration=60.0, ball_speed=80.0),
        "rewards": REWARDS,
        "device": "cpu",
    } | arguments


def action(step, shape):
    return (0.3 * np.sin(1.0 + step + np.arange(np.prod(shape)))).reshape(shape).astype(np.float32)


def stacked(names, rows):
    return {name: np.array(column) for name, column in zip(names, zip(*rows, strict=True), strict=True)}


def parallel_episodes(folder, driver, scenario="basketball-attacker", **arguments):
    """A seeded episode, one that carries on from that seed, and one of a chosen play."""
    if "judge" in arguments:
        arguments["judge"] = policy(folder, arguments["judge"])
    env = sportsim.parallel_env(scenario, **env_arguments(folder, driver, **arguments))
    grid = arguments.get("actions") == "grid"
    first, rows = [], []
    for reset in {"seed": 5}, {}, {"seed": 6, "options": {"play": 2, "start": 3}}:
        first.append(list(env.reset(**reset)[0].values()))
        while env.agents:
            moves = [127 + 19 * (len(rows) % 3)] * 5 if grid else action(len(rows), (5, 2))
            observations, rewards, ended, truncated, infos = env.step(
                dict(zip(env.agents, moves, strict=False))
            )
            experts = {agent: info["expert_action"] for agent, info in infos.items()}
            values = [list(each.values()) for each in (observations, rewards, ended, truncated, experts)]
            rows.append([*values, env.positions])
    names = ["observations", "rewards", "terminations", "truncations", "expert_actions", "positions"]
    return stacked(names, rows) | {"first": np.array(first), "holder": env.ball.holder}


def vector_episodes(folder, driver, **arguments):
    """Seven steps of episodes that last four, so every scene restarts."""
    arguments = env_arguments(folder, driver, **arguments)
    envs = gymnasium.make_vec("sportsim/BasketballAttacker-v0", num_envs=3, **arguments)
    first, _ = envs.reset(seed=5)
    rows = [[np.array(x) for x in envs.step(action(t, envs.action_space.shape))[:4]] for t in range(7)]
    return stacked(["observations", "rewards", "terminations", "truncations"], rows) | {"first": first}


def gymnasium_episode(folder, driver):
    env = gymnasium.make("sportsim/BasketballAttacker-v0", **env_arguments(folder, driver))
    first, _ = env.reset(seed=5)
    rows = [env.step(action(t, (2,)))[:4] for t in range(4)]
    steps = stacked(["observations", "rewards", "terminations", "truncations"], rows)
    return steps | {"first": first, "positions": env.unwrapped.trajectory}


def sb3_episodes(folder, driver, **arguments):
    env = sportsim.sb3_env("basketball-attacker", 2, **env_arguments(folder, driver, **arguments))
    env.seed(5)
    first, rows, last = np.array(env.reset()), [], []
    for step in range(6):
        observations, rewards, dones, infos = env.step(action(step, (env.num_envs, 2)))
        rows.append([np.array(observations), np.array(rewards), np.array(dones)])
        last += [np.array(info["terminal_observation"]) for info in infos if info.get("TimeLimit.truncated")]
    return stacked(["observations", "rewards", "dones"], rows) | {"first": first, "last": np.array(last)}


def transitions(folder):
    found = sportsim.expert_transitions(
        "basketball-attacker", store(folder).split("train")[:2], controlled="offense_0", rewards=REWARDS
    )
    names = ["observations", "actions", "rewards", "next_observations", "truncated"]
    return {name: np.asarray(getattr(found, name))[::13] for name in names}


def array_functions(folder):
    """The functions of `sportsim.evaluation` that work on any arrays."""

    def module(name):
        return importlib.import_module(f"sportsim.evaluation.{name}")

    replays, metrics, heatmaps = store(folder), module("metrics"), module("heatmaps")
    sport, truth = replays.sport, replays.windows(20, stride=25).read([0, 1, 2, 3])
    samples = (truth[:, None] + np.random.default_rng(0).normal(0, 2, (4, 5, 20, 11, 2))).astype(np.float32)
    names = ["average_l2", "best_l2", "best_max_l2", "energy_score", "best_ade", "best_fde", "non_finite"]
    found = {name: getattr(metrics, name)(samples, truth) for name in names}
    maps = heatmaps.occupancy(truth, sport), heatmaps.occupancy(samples, sport)
    estimate = module("tally").bootstrap(found["best_ade"], np.arange(4))
    found |= {
        "miss_rate": metrics.miss_rate(samples, truth, 3.0),
        "occupancy": maps[0],
        "symmetric_kl": heatmaps.symmetric_kl(*maps),
        "jensen_shannon": heatmaps.jensen_shannon(*maps),
        "window_features": module("classifier").window_features(truth, sport, 6.25),
        "accuracy": module("accuracy").accuracy(np.array([[1, 2], [3, 4]]), np.array([[1, 2], [3, 5]])),
        "bootstrap": [estimate.value, estimate.se],
        "distribution": module("motion").Distribution().add(found["best_ade"].ravel()).mean,
    }
    motion = module("motion").motion_statistics(truth[:1, :8], 6.25, 0.5)
    found |= {f"motion_{name}": values for name, values in motion.items()}
    statistics = module("statistics").play_statistics(truth, sport, 6.25)
    found |= {f"play_{name}": values for name, values in statistics.items()}
    return {name: np.asarray(values) for name, values in found.items()}


def each(case, names):
    return {f"{case.__name__}-{name}": lambda folder, name=name: case(folder, name) for name in names}


PAIR = ["offense_0", "offense_3"]
CASES = {
    **each(windows, ["basketball", "soccer"]),
    **each(everyone, POLICIES),
    **each(with_replay, BASKETBALL_POLICIES),
    **each(limited, BASKETBALL_POLICIES),
    **each(passed, ["graph", "playmaker"]),
    **each(with_goal, ["hpn", "playmaker"]),
    **each(handed_over, ["linear", "graph", "ordered", "hpn", "playmaker"]),
    **each(ball, ["basketball", "soccer"]),
    "several_policies": several_policies,
    "variants-in-turn": variants,
    "variants-chosen": partial(variants, choice=np.array([[1, 1, 0], [0, 1, 0]])),
    "only_the_ball": only_the_ball,
    "baselines": baselines,
    **each(parallel_episodes, ["graph", "hpn", "playmaker", "finetuned"]),
    "parallel_episodes-pair": partial(parallel_episodes, driver="ordered", controlled=PAIR),
    "parallel_episodes-grid": partial(parallel_episodes, driver="linear", actions="grid"),
    "parallel_episodes-judged": partial(
        parallel_episodes, driver="module", judge="playmaker", rewards={"likelihood": 1.0}
    ),
    "parallel_episodes-soccer": partial(
        parallel_episodes,
        driver="soccer-playmaker",
        scenario="soccer-attacker",
        sport="soccer",
        controlled="offense_9",
    ),
    **each(gymnasium_episode, ["playmaker"]),
    **each(vector_episodes, ["playmaker"]),
    "vector_episodes-pair": partial(vector_episodes, driver="graph", controlled=PAIR),
    **each(sb3_episodes, ["playmaker"]),
    "sb3_episodes-pair": partial(sb3_episodes, driver="graph", controlled=PAIR),
    "transitions": transitions,
    "array_functions": array_functions,
}
