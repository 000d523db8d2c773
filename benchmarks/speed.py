"""Each interface beside its peer, in one run, on one core.

python benchmarks/speed.py games.replays GAME.7z [PART...]
"""

import platform
import re
import sys
from pathlib import Path

import speed_envs
import speed_io
import speed_models
import speed_scaling
import torch

import sportsim

replays, game, wanted = sportsim.load_replays(sys.argv[1]).split("train"), sys.argv[2], sys.argv[3:]
torch.set_num_threads(1)
cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
print(f"One core of {cpu[1] if cpu else platform.machine()}, torch {torch.__version__}.\n")
print(
    "| Interface | Peer | A second | Peer | Ours | Ours, compiled |\n| --- | --- | --- | ---: | ---: | ---: |"
)
for part in [
    speed_envs.parallel,
    speed_envs.vector,
    speed_envs.ppo,
    speed_models.rollouts,
    speed_models.training,
    speed_models.hpn,
    speed_io.importing,
    speed_io.drawing,
    speed_scaling.scaling,
    speed_scaling.arithmetic,
]:
    if not wanted or part.__name__ in wanted:
        part(game if part is speed_io.importing else replays)
