"""Every Python name, argument and setting that 0.1.0 documents still works."""

import copy
import importlib
import inspect
import pickle
from annotationlib import Format
from operator import attrgetter
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from released import cases

import sportsim
from sportsim.evaluation import classifier, socialvae, surprise
from sportsim.training.recipe import Recipe, Training

# A name before the star may be passed by position, in this order. One after it is passed by keyword.
CALLS = {
    "sportsim": {
        "Actor": "policy env * seed",
        "Handover": "path then *",
        "Limits": "* player_speed player_acceleration ball_speed",
        "ModulePolicy": "module * history sport hz sample",
        "Replays.from_arrays": "arrays sport hz * present game_ids",
        "Replays.save": "self path * overwrite",
        "Replays.select": "self * game team offense player period clock",
        "Replays.split": "self name *",
        "Replays.windows": "self length stride * hz",
        "build_study": "sources replays out * preset cases burn_in steps drive all_pairs same_cases checks "
        "split width seed device overwrite",
        "env": "scenario * replays drivers render_mode",
        "evaluate": "policies replays protocols * split figures baselines seed max_windows oversample device",
        "expert_transitions": "scenario replays *",
        "export": "source path * overwrite",
        "fetch": "name * games team workers",
        "finetune": "scenario policy out * replays callback ppo overwrite steps warm_up anchor num_envs seed "
        "drivers rewards controlled burn_in max_cycles limits judge device",
        "import_files": "sources out * add overwrite workers format sport columns hz units origin field "
        "flip_y game",
        "load_policy": "source * sport into",
        "load_replays": "source *",
        "parallel_env": "scenario * replays drivers render_mode",
        "rollout": "replays drivers * burn_in steps samples seed stride hz windows choice pass_to goals "
        "limits diagnostics device compile bfloat16",
        "save_policy": "policy path * overwrite",
        "save_video": "scenes path * width fps overwrite",
        "sb3_env": "scenario num_envs * replays drivers render_mode",
        "study_results": "study * allowed_failures",
        "to_table": "source *",
        "train": "recipe replays out * policy device overwrite",
        "write_report": "evaluation out * overwrite",
    },
    "sportsim.study.answers": {"add_answers": "study file * group judge_column"},
    "sportsim.study.building": {"build_study": "sources replays out * cases burn_in steps width"},
    "sportsim.study.results": {"study_results": "study * allowed_failures"},
    "sportsim.study.survey": {"export_survey": "study out * forms overwrite"},
}
SCENARIOS = [
    f"{sport}-{name}"
    for sport in ("basketball", "soccer")
    for name in ("offense", "defense", "all", "attacker", "defender")
] + ["basketball-possession"]
EVERY_TRAINING_KEY = """
steps = 2
minutes = 5.0
batch = 2
window = 12
given = 4
optimiser = "soap"
learning_rate = 0.002
schedule = "exponential"
decay_per_epoch = 0.99
weight_decay = 0.01
max_gradient_norm = 1.0
mirror = true
shift = 1.0
turn = 5.0
stretch = 0.1
start_from = "policies/graph"
stages = { all = 1.0 }
validations = 1
validation_windows = 2
compile = false
rough_matmul = false
seed = 1
"""
VRNN_KEYS = 'variational = true, width = 4, latent = 2, agents = ["ball", "offense"], output_noise = true'
EVERY_MODEL_KEY = {
    "linear": "given = 4, horizon = 4, ridge = 2.0",
    "graph": f"{VRNN_KEYS}, kl_warm_up = 0.2, typed = false, full = false",
    "ordered": f'{VRNN_KEYS}, kl_warm_up = 0.2, order = "template", tree_depth = 2, given = 4',
    "hpn": 'variant = "cc", width = 4, channels = 2, sampled = false',
    "playmaker": "width = 8, heads = 2, components = 2, horizons = [0.5], horizon_weight = 0.3, scale = 1.0, "
    "ball_intent = false, blind_share = 0.1, goal_share = 0.1",
}
SCENARIO_FILE = """
controlled = ["offense_0", "offense_1"]
replays = "../basketball.replays"
burn_in = 10
max_cycles = 3
actions = "velocity"

[drivers]
defense = "basketball/playmaker"

[limits]
player_speed = 25.0
player_acceleration = 60.0
ball_speed = 80.0

[rewards]
imitation = 1.0
"""


class Coasting(sportsim.Policy):
    """A user's policy with memory, which repeats a learned share of each agent's last displacement."""

    likelihood = "exact"

    def __init__(self, sport):
        super().__init__()
        self.sport, self.hz = sport, 6.25
        self.share = torch.nn.Parameter(torch.tensor(0.5))

    def start(self, given, driven):
        return {"last": given.positions[:, 0], "step": torch.zeros_like(given.positions[:, 0])}

    def see(self, state, frame, noise):
        return {"last": frame.positions, "step": frame.positions - state["last"]}

    def propose(self, state, noise, goals=None):
        return self.share * state["step"], state

    def log_prob(self, state, frame, noise):
        error = frame.positions - state["last"] - self.share * state["step"]
        return -error.square().sum(-1) * frame.present


class CoastingWithLoss(Coasting):
    """The same policy, trained by a loss of its own that pulls the share towards zero."""

    def loss(self, clip, given, noise, stage="all"):
        return {"loss": (self.share * clip.positions[:, given:].diff(dim=1)).square().mean()}


@pytest.fixture
def train(folder):
    return cases.store(folder).split("train")


def expert_actions(infos):
    return {agent: info["expert_action"] for agent, info in infos.items()}


@pytest.mark.parametrize(("module", "name"), [(module, name) for module in CALLS for name in CALLS[module]])
def test_a_call_takes_its_arguments(module, name):
    call = attrgetter(name)(importlib.import_module(module))
    signature = inspect.signature(call, annotation_format=Format.STRING)
    positional, keywords = (part.split() for part in CALLS[module][name].split("*"))
    bound = signature.bind(*positional, **dict.fromkeys(keywords))
    assert [bound.arguments[argument] for argument in positional] == positional


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_scenario_keeps_its_ids(folder, scenario):
    replays = cases.store(folder, scenario.split("-")[0]).split("train")
    env = pettingzoo.make("parallel", f"sportsim/{scenario}-v0", replays=replays)
    _, infos = env.reset(seed=0)
    assert np.isfinite(list(env.step(expert_actions(infos))[1].values())).all()
    single = gymnasium.make(f"sportsim/{scenario.title().replace('-', '')}-v0", replays=replays)
    assert single.reset(seed=0)[0] in single.observation_space


@pytest.mark.parametrize("form", ["parallel", "aec", "gymnasium", "vector", "sb3"])
def test_every_form_of_env_takes_every_setting(folder, form):
    settings = cases.env_arguments(folder, "linear", rewards={"likelihood": 1.0}, limits=None, actions="grid")
    settings |= {"judge": "policies/graph", "render_mode": "rgb_array", "compile": False, "bfloat16": False}
    env = {
        "parallel": lambda: sportsim.parallel_env("basketball-offense", **settings),
        "aec": lambda: sportsim.env("basketball-offense", **settings),
        "gymnasium": lambda: gymnasium.make("sportsim/BasketballOffense-v0", **settings),
        "vector": lambda: gymnasium.make_vec("sportsim/BasketballOffense-v0", 1, **settings),
        "sb3": lambda: sportsim.sb3_env("basketball-offense", 1, **settings),
    }[form]()
    env.reset()
    assert np.squeeze(env.render()).shape[2:] == (3,)
    env.close()


def test_a_scenario_file_sets_up_an_env(folder):
    Path("scenarios").mkdir()
    Path("scenarios/mine.toml").write_text(SCENARIO_FILE)
    env = sportsim.parallel_env("scenarios/mine.toml")
    _, infos = env.reset(seed=0)
    assert env.agents == ["offense_0", "offense_1"]
    while env.agents:
        *_, infos = env.step(expert_actions(infos))
    assert env.trajectory.shape == (13, 11, 2)
    team = gymnasium.make("sportsim/BasketballAll-v0", scenario="scenarios/mine.toml")
    assert (team.action_space.shape, team.observation_space.shape) == ((4,), (121,))


def test_an_env_shows_its_play_and_can_be_copied_in_mid_episode(folder):
    env = sportsim.parallel_env("basketball-attacker", **cases.env_arguments(folder, "playmaker"))
    observations, _ = env.reset(seed=0)
    env.step(sportsim.Actor("policies/graph", env).act())
    assert (observations["offense_0"].shape, env.state().shape) == ((126,), (121,))
    assert (env.positions.shape, env.trajectory.shape) == ((11, 2), (11, 11, 2))
    for name in "holder", "passer", "receiver", "shooter", "shot_place":
        assert len(getattr(env.ball, name)) == 11
    with pytest.raises(sportsim.SportsimError):
        env.step({"offense_0": np.full(2, np.nan)})
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for each in [env, *twins]:
        each.step({"offense_0": np.zeros(2)})
    for twin in twins:
        np.testing.assert_array_equal(twin.trajectory, env.trajectory)


def test_the_aec_env_takes_agents_in_turn(folder):
    env = sportsim.env("basketball-offense", **cases.env_arguments(folder, "linear", cases.PAIR))
    env.reset(seed=0)
    turns = []
    for agent in env.agent_iter(4):
        turns.append(agent)
        env.step(env.last()[-1]["expert_action"])
    assert turns == cases.PAIR * 2


def test_the_scored_scenario_reports_how_it_ended(train):
    env = sportsim.parallel_env("basketball-possession", replays=train, rewards={"points": 1.0})
    _, infos = env.reset(seed=0)
    while env.agents:
        *_, infos = env.step(expert_actions(infos))
    assert {"shot", "turnover", "reward_points"} <= set(infos["offense_0"])


def test_every_reward_term_is_reported_and_a_function_is_given_a_move(folder):
    shapes = {}

    def mine(move):
        names = ["positions", "velocities", "accelerations", "replayed", "present"]
        shapes.update({name: tuple(getattr(move, name).shape) for name in names})
        return move.positions[:, 0, 0]

    terms = ["imitation", "openness", "guarding", "spacing", "collisions", "bounds", "strain", "likelihood"]
    rewards = dict.fromkeys([*terms, mine], 0.5)
    settings = cases.env_arguments(folder, "linear", ["offense_0", "defense_0"], rewards=rewards)
    env = sportsim.parallel_env("basketball-all", judge="policies/graph", **settings)
    _, infos = env.reset(seed=0)
    _, totals, _, _, infos = env.step(expert_actions(infos))
    for agent, info in infos.items():
        assert sum(info[f"reward_{term}"] for term in [*terms, "mine"]) == pytest.approx(totals[agent], 1e-4)
        assert info["reward_mine"] == pytest.approx(0.5 * env.positions[0, 0])
    assert shapes.pop("present") == (1, 11)
    assert set(shapes.values()) == {(1, 11, 2)}


def test_a_rollout_keeps_its_attributes(folder):
    result = cases.roll(folder, {"offense": "policies/hpn"}, samples=3, diagnostics=True, stride=20, hz=6.25)
    assert (result.positions.shape, result.truth.shape) == ((2, 3, 16, 11, 2), (2, 16, 11, 2))
    assert result.broken.shape == (2, 3)
    for name in "macro_goal", "raw_micro", "attention", "micro":
        assert result.diagnostics[name].shape[:4] == (2, 3, 6, 11)
    intents = cases.roll(folder, "policies/playmaker", diagnostics=True).diagnostics
    assert any("intent" in name for name in intents)
    sportsim.save_video(result.scene(window=1, sample=2), "sample.mp4", width=160)
    assert Path("sample.mp4").stat().st_size > 0


def test_replays_and_transitions_keep_their_attributes(train):
    assert train.benchmarks == {}
    assert tuple(train.sport.target) == (5.25, 25)
    present = np.ones((len(train[0].positions), 11), bool)
    present[:, 3] = False
    mine = sportsim.Replays.from_arrays([train[0].positions], present=[present], game_ids=["a"])
    assert np.isnan(mine[0].positions[:, 3]).all()
    columns = (cases.FIXTURES / "plays.csv").read_text("utf-8-sig").splitlines()[0].replace('"', "")
    assert set(columns.split(",")) <= set(sportsim.to_table(train[:1]).column_names)
    experts = sportsim.expert_transitions("basketball-defense", train[:1])
    assert len(experts.plays) == len(experts.agents) == len(experts) > 0


def test_a_table_is_imported_with_every_option(train):
    positions = train[0].positions
    agents = [("ball", "ball")] + [(team, f"{team}{n}") for team in ("home", "away") for n in range(5)]
    rows = [
        f"{frame},{team},{player},{x},{50 - y}"
        for frame, places in enumerate(positions)
        for (team, player), (x, y) in zip(agents, places, strict=True)
    ]
    Path("odd.csv").write_text("\n".join(["frame,team,player,along,across", *rows]))
    options = {"format": "table", "sport": "basketball", "columns": {"x": "along", "y": "across"}, "hz": 25}
    options |= {"units": "ft", "origin": "corner", "field": (94, 50), "flip_y": True, "game": "g"}
    sportsim.import_files(["odd.csv"], "odd.replays", workers=1, **options)
    play = sportsim.load_replays("odd.replays")[0]
    assert (play.game_id, play.hz) == ("g", 25)
    assert np.abs(positions[:, 0] - play.positions[20, 0]).max(-1).min() < 1e-3


@pytest.mark.parametrize("family", EVERY_MODEL_KEY)
def test_a_recipe_takes_every_model_setting(folder, family):
    steps = 0 if family == "linear" else 1
    Path("recipe.toml").write_text(
        f'sport = "basketball"\nhz = 6.25\nmodel = {{ family = "{family}", {EVERY_MODEL_KEY[family]} }}\n'
        f"training = {{ steps = {steps}, batch = 2, window = 12, given = 4, validation_windows = 2 }}\n"
    )
    sportsim.train("recipe.toml", "basketball.replays", "run")
    assert not cases.roll(folder, {"offense": "run"}).broken.any()


def test_a_recipe_takes_every_training_setting(folder):
    model = '[model]\nfamily = "graph"\nwidth = 8\nlatent = 2\n'
    Path("recipe.toml").write_text(f"{model}[training]{EVERY_TRAINING_KEY}")
    sportsim.train("recipe.toml", "basketball.replays", "run", device="cpu")
    assert not cases.roll(folder, "run").broken.any()


def test_a_recipe_keeps_its_documented_defaults():
    defaults = {"batch": 16, "window": 50, "given": 10, "optimiser": "adam", "learning_rate": 0.002}
    defaults |= {"schedule": "linear", "weight_decay": 0, "max_gradient_norm": 1, "mirror": True, "seed": 0}
    defaults |= {"shift": 0, "turn": 0, "stretch": 0, "validations": 10, "validation_windows": 256}
    recipe = Recipe(benchmark="score", training=Training(steps=1))
    assert {name: getattr(recipe.training, name) for name in defaults} == defaults
    assert (recipe.sport, recipe.benchmark) == ("basketball", "score")


@pytest.mark.parametrize(("kind", "direction"), [(Coasting, 1), (CoastingWithLoss, -1)])
def test_a_users_policy_is_trained_loaded_and_driven(folder, kind, direction):
    replays = cases.store(folder)
    training = Training(steps=5, window=8, given=4, learning_rate=0.05, validations=1, validation_windows=8)
    sportsim.train(Recipe(training=training), replays, "mine", policy=kind(replays.sport))
    policy = sportsim.load_policy("mine", into=kind(replays.sport))
    share = policy.share.item()
    assert direction * (share - 0.5) > 0.01

    steps = np.diff(cases.roll(folder, policy).positions, axis=2)[:, :, cases.BURN_IN - 2 :]
    np.testing.assert_allclose(steps[:, :, 1:], share * steps[:, :, :-1], atol=1e-4)

    settings = cases.env_arguments(folder, "linear", drivers={"all": policy}, limits=None)
    env = sportsim.parallel_env("basketball-attacker", **settings)
    env.reset(seed=0)
    env.step(sportsim.Actor(policy, env).act())
    before, after = np.diff(env.trajectory[-3:], axis=0)
    np.testing.assert_allclose(after, share * before, atol=1e-4)

    table = sportsim.evaluate({"mine": policy}, replays, baselines=False).tables["yeh"]
    assert np.isfinite([table["mine", "best_l2"].value, table["mine", "nll"].value]).all()


def test_a_finetuned_policy_is_finetuned_further(folder):
    calls = []
    model = sportsim.finetune(
        "basketball-defender",
        "policies/finetuned",
        "guard",
        replays="basketball.replays",
        callback=lambda *_: calls.append(1) or True,
        controlled="defense_0",
        drivers={"all": "replay"},
        rewards={"imitation": 1.0},
        max_cycles=4,
        steps=32,
        warm_up=0,
        anchor=0.1,
        num_envs=4,
        seed=1,
        ppo={"n_steps": 8, "batch_size": 32},
    )
    assert (type(model).__name__, model.num_timesteps, model.get_env().num_envs) == ("PPO", 32, 4)
    assert calls and all("r" in episode for episode in model.ep_info_buffer)
    assert Path("guard/curves").is_dir()
    assert not cases.roll(folder, {"all": "policies/playmaker", "defense_0": "guard"}).broken.any()


def test_the_evaluation_functions_that_fit_or_sample_still_run(folder):
    """The other functions over arrays have their numbers pinned, in `cases.array_functions`."""
    rng, labels = np.random.default_rng(0), np.arange(200) % 2 == 0
    features = rng.normal(size=(200, 3)) + 5 * labels[:, None]
    assert classifier.classifier_auc(features, labels, np.arange(200) // 10, seed=0).value > 0.9
    assert socialvae.cluster_forecasts(rng.normal(size=(2, 9, 4, 3, 2)), 3).shape == (2, 3, 4, 3, 2)
    frames = cases.store(folder).windows(10).read([0])[0]
    assert surprise.ball_maps(cases.policy(folder, "graph"), frames, 5.0, cells=3).surprise.shape == (3, 3)


def test_the_socialvae_protocol_oversamples(folder):
    scored = sportsim.evaluate("velocity", "basketball.replays", "socialvae", max_windows=2, oversample=21)
    assert scored.tables["socialvae"]["velocity", "ade"].value > 0
