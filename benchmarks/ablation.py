"""Which of Playmaker's ideas matter? Short runs of a small one, each without an idea, scored on validation games.

python benchmarks/ablation.py games.replays runs/ablation
"""

import sys
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import sportsim
from sportsim.evaluation.metrics import best_l2
from sportsim.training.recipe import load_recipe

replays, runs = sportsim.load_replays(sys.argv[1]), Path(sys.argv[2])
WINDOWS = 200
BALL = ("ball_near", "ball_lost", "passes")
WITHOUT = {
    "Nothing": {},
    "The ball's intent": {"ball_intent": False},
    "The look-ahead heads": {"horizons": ()},
    "Clips with the ball hidden": {"blind_share": 0.0},
}
recipe = load_recipe("basketball/playmaker")
training = replace(recipe.training, steps=1200, batch=8, validations=1, validation_windows=64, compile=False)
validation = replays.split("validation")
numbers = np.linspace(0, len(validation.windows(50, 25)) - 1, WINDOWS).astype(int)

print("| Without | L2 best (ft) | Ball given players (ft) | Ball within 3 ft (%) | Over 10 ft (%) | Passes |")
print(f"| --- |{' ---: |' * 5}")
for number, (name, changes) in enumerate(WITHOUT.items()):
    if not ((out := runs / str(number)) / "policy.json").exists():
        model = replace(recipe.model, width=48, **changes)
        sportsim.train(replace(recipe, model=model, training=training), replays, out)
    settings = {"split": "validation", "baselines": False, "max_windows": WINDOWS}
    realism = sportsim.evaluate({name: out}, replays, "realism", **settings).tables["realism"]
    errors = []
    for driven, scored in (("all", 6), ("ball", 1)):
        result = sportsim.rollout(validation, {driven: out}, samples=10, windows=numbers)
        errors.append(best_l2(result.positions[:, :, 10:, :scored], result.truth[:, 10:, :scored]).mean())
    values = *errors, *(realism[[*realism.rows][-1], key].value for key in BALL)
    print(f"| {name} | {' | '.join(f'{value:.2f}' for value in values)} |", flush=True)
real = (f"{realism['real', key].value:.2f}" for key in BALL)
print(f"| Real play | | | {' | '.join(real)} |")
