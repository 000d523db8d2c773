"""Does a season's store open as fast as a few games', and train and reset in little memory? It needs 5 GB of disk.

python benchmarks/season.py games.replays season.replays
"""

import re
import sys
import tempfile
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from timing import rates

import sportsim
from sportsim.data.store import StoreWriter
from sportsim.training.recipe import load_recipe

GAMES = 631


def private_memory():
    """In MB. The page cache behind the store's mapped files is left out."""
    return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1024


replays, season = sportsim.load_replays(sys.argv[1]), Path(sys.argv[2])
whole = replays[replays.column("source").to_numpy(zero_copy_only=False) == "sportvu"]
if not season.exists():
    writer = StoreWriter(season, replays.sport)
    for number, game in zip(range(GAMES), cycle(whole.games)):
        writer.add([replace(play, game_id=str(number)) for play in whole.select(game=game)])
    writer.finish()

with tempfile.TemporaryDirectory() as scratch:
    whole.save(few := Path(scratch, "few.replays"))
    found = rates(*(lambda path=path: sportsim.load_replays(path) for path in (few, season)))
    print(
        f"Opening {len(whole.games)} games takes {1e3 / found[0]:.2f} ms, and {GAMES} games {1e3 / found[1]:.2f} ms"
    )
    env = sportsim.sb3_env("basketball-attacker", 256, replays=season)
    print(
        f"Resetting 256 scenes, ten times: {max(env.reset() is None or private_memory() for _ in range(10))} MB"
    )
    used, recipe = [], load_recipe("playmaker").with_budget(30, None)
    sportsim.train(
        recipe, season, Path(scratch, "run"), progress=lambda update: used.append(private_memory())
    )
    print(f"Training Playmaker: {max(*used, private_memory())} MB")
