"""Making the shipped scenarios known to PettingZoo's `make`."""

from importlib.resources import files

import pettingzoo


def register_scenarios() -> None:
    for file in files("sportsim.scenarios").iterdir():
        if file.name.endswith(".toml"):
            name = file.name.removesuffix(".toml")
            pettingzoo.register(
                "parallel", f"sportsim/{name}-v0", "sportsim.api:parallel_env", kwargs={"scenario": name}
            )
            pettingzoo.register("aec", f"sportsim/{name}-v0", "sportsim.api:env", kwargs={"scenario": name})
