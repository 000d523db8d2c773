"""Making the shipped scenarios known to PettingZoo's and Gymnasium's `make`."""

from importlib.resources import files

import gymnasium
import pettingzoo


def register_scenarios() -> None:
    for file in files("sportsim.scenarios").iterdir():
        if file.name.endswith(".toml"):
            name = file.name.removesuffix(".toml")
            for form, maker in (("parallel", "parallel_env"), ("aec", "env")):
                pettingzoo.register(
                    form,
                    f"sportsim/{name}-v0",
                    f"sportsim.environments.make:{maker}",
                    kwargs={"scenario": name},
                )
            gymnasium.register(
                f"sportsim/{name.title().replace('-', '')}-v0",
                "sportsim.environments.make:gymnasium_env",
                vector_entry_point="sportsim.environments.make:vector_env",
                kwargs={"scenario": name},
            )
