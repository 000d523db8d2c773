"""Does fine-tuning help? Three ways to train, three seeds each, scored on test games. It resumes.

python benchmarks/finetuning.py games.replays runs/finetuning docs/finetuning.png
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from players import expert, play, unsteered
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecMonitor

import sportsim
from sportsim.training.rl.finetuning import Finetuning
from sportsim.training.rl.ppo import PPO_SETTINGS, network_settings

replays, runs, picture = sportsim.load_replays(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
DEFAULTS = Finetuning(scenario="", policy="")
METHODS = {"scratch": "PPO from scratch", "anchored": "Fine-tuned", "free": "Fine-tuned, no anchor"}
SEEDS = (0, 1, 2)


def score(scenario, act, **settings):
    """Return, speed and acceleration among Playmaker's players, and return among replayed ones."""
    test = replays.split("test")
    replayed = play(scenario, test, act, drivers={"all": "replay"}, **settings)
    return [*play(scenario, test, act, **settings), replayed[0]]


def train(scenario, method, seed):
    file = runs / f"{scenario}-{method}-{seed}.json"
    if not file.exists():
        curve = []

        def note(found, _):
            if ended := [info["episode"]["r"] for info in found["infos"] if "episode" in info]:
                curve.append((found["self"].num_timesteps, float(np.mean(ended))))
            return True

        if method == "scratch":
            env = VecMonitor(sportsim.sb3_env(scenario, DEFAULTS.num_envs, replays=replays.split("train")))
            network = network_settings(5) | {"log_std_init": -2.5}  # SB3's own, 0, is a 40 ft/s jitter
            model = PPO("MlpPolicy", env, policy_kwargs=network, seed=seed, **PPO_SETTINGS).learn(
                DEFAULTS.steps, note
            )

            def act(batch):
                seen = batch.observations[:, 0].numpy()
                return torch.from_numpy(model.predict(seen, deterministic=True)[0])[:, None]

            scores = score(scenario, act)
        else:
            settings = {"seed": seed, "anchor": DEFAULTS.anchor * (method == "anchored"), "overwrite": True}
            sportsim.finetune(
                scenario,
                "basketball/playmaker",
                file.with_suffix(""),
                replays=replays,
                callback=note,
                **settings,
            )
            scores = score(scenario, unsteered, steered=file.with_suffix(""))
        runs.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"curve": curve, "scores": scores}))
    return json.loads(file.read_text())


def print_row(name, scores):
    def with_range(values):
        return f"{values.mean():.2f}" + f" ({values.min():.2f} to {values.max():.2f})" * (len(values) > 1)

    reacting, speed, acceleration, replayed = np.array(scores).T
    cells = (
        name,
        with_range(reacting),
        with_range(replayed),
        f"{speed.mean():.2f}",
        f"{acceleration.mean():.2f}",
    )
    print(f"| {' | '.join(cells)} |", flush=True)


figure = Figure((10, 3.6), layout="constrained")
for axes, role in zip(figure.subplots(1, 2), ("attacker", "defender"), strict=True):
    scenario = f"basketball-{role}"
    print(f"\n| `{scenario}` | Return, Playmaker | Return, replayed | Speed (ft/s) | Accel. (ft/s²) |")
    print(f"| --- |{' ---: |' * 4}")
    real = play(scenario, replays.split("test"), expert, drivers={"all": "replay"}, limits=None)
    print(f"| Real player | | {real[0]:.2f} | {real[1]:.2f} | {real[2]:.2f} |")
    print_row("Imitation", [score(scenario, unsteered, steered="playmaker")])
    smooth = {}
    for method, name in METHODS.items():
        found = [train(scenario, method, seed) for seed in SEEDS]
        print_row(name, [run["scores"] for run in found])
        steps, returns = np.array([run["curve"] for run in found]).transpose(2, 0, 1)
        steps, returns = (
            steps[0, 2:-2],
            np.array([np.convolve(each, np.ones(5) / 5, "valid") for each in returns]),
        )
        smooth[method] = returns.mean(0)
        axes.plot(steps, smooth[method], label=name)
        axes.fill_between(steps, returns.min(0), returns.max(0), alpha=0.2)
    for method in ("anchored", "free"):
        there = steps[smooth[method] >= smooth["scratch"][-1]]
        when = f"after {there[0] / steps[-1]:.0%} of the steps" if len(there) else "never"
        print(f"\n{METHODS[method]}: reaches the final training return of PPO from scratch {when}.")
    axes.set(title=scenario, xlabel="Steps", ylabel="Training return")
    axes.legend(frameon=False)
figure.savefig(picture, dpi=110)
