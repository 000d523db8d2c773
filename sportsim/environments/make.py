"""The calls that make envs."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any, Literal

import torch

from sportsim._util.extras import require
from sportsim.data.play import Play
from sportsim.data.replays import Replays
from sportsim.environments.adapters.gymnasium import SportsEnv, SportsVectorEnv
from sportsim.environments.adapters.pettingzoo import SportsAecEnv, SportsParallelEnv
from sportsim.environments.building import build_batch
from sportsim.environments.episode import RENDER_MODES
from sportsim.environments.scenario import Scenario
from sportsim.games.rewards import Term
from sportsim.sim.physics.movement import Limits
from sportsim.sim.policy import Policy
from sportsim.sim.rules import Rules


def parallel_env(
    scenario: str | Path | Scenario = "basketball-offense",
    *,
    replays: Replays | Play | str | Path | None = None,
    split: str | None = None,
    sport: str | None = None,
    controlled: str | Sequence[str] | None = None,
    drivers: Any = None,
    rewards: Mapping[str | Term, float] | None = None,
    judge: Policy | str | Path | None = None,
    burn_in: int | None = None,
    max_cycles: int | None = None,
    actions: Literal["velocity", "grid"] | None = None,
    limits: Limits | Mapping[str, float] | Literal["scenario"] | None = "scenario",
    rules: Rules | str | None = "scenario",
    contact: bool | None = None,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    render_mode: str | None = None,
) -> SportsParallelEnv:
    """Make a PettingZoo parallel env. A setting that is not given is the scenario's.

    Args:
        scenario: A shipped scenario's name, a TOML file, or a `Scenario`.
        replays: The plays that episodes start from: a store, its path or its name, a selection, or one play.
        split: The split that episodes are drawn from: "train", "validation", "test" or "all". By default a whole
            store gives its training split, and a selection is used as it is. Plays keep their numbers.
        sport: The name of the sport that the replays must be of.
        controlled: The agents or groups whose actions you give. A role is one player who is drawn at each reset:
            "attacker", "ball_handler", "off_ball" or "defender".
        drivers: Who moves the other agents, by agent or group; they add to the scenario's. One driver alone
            is everyone's. A driver is "replay", a policy, its name or folder, a path, or a `Handover`.
        rewards: The weight of each reward term. A key is a term's name, or your own function of a `Move`.
        judge: The policy behind the `likelihood` reward.
        burn_in: How many real frames are replayed before the first step.
        max_cycles: The most steps of an episode.
        actions: "velocity" for continuous actions, or "grid" for HPN's 17 x 17 cells.
        limits: Limits on speed and acceleration, or None for none.
        rules: The rules that move the ball and keep score, such as "possession", or None for none.
        contact: Whether players are kept from running through each other. By default the rules decide, if any.
        device: A torch device. "auto" is CUDA for a batch where there is one, and otherwise the CPU.
        compile: Whether to compile the step. By default that happens once enough steps have been taken.
        bfloat16: Whether the policies' networks run at that precision. Positions stay in float32.
        render_mode: "rgb_array" for pictures from `render`, or "human" for a window.
    """
    return SportsParallelEnv(build_batch(**_without(locals(), "render_mode")), render_mode)


def _in_turn[**P](make: Callable[P, SportsParallelEnv]) -> Callable[P, SportsAecEnv]:
    @wraps(make, assigned=("__module__", "__doc__"))
    def env(*args: P.args, **kwargs: P.kwargs) -> SportsAecEnv:
        return SportsAecEnv(make(*args, **kwargs))

    env.__qualname__, env.__doc__ = "env", (make.__doc__ or "").replace("parallel env", "AEC env")
    return env


env = _in_turn(parallel_env)


def with_env_arguments[F: Callable](function: F) -> F:
    """Add `parallel_env`'s account of each argument that the function has and does not explain itself."""
    explained, names = function.__doc__ or "", function.__code__.co_varnames
    entries = re.findall(r"^    (\w+):(.*\n(?:        .*\n)*)", parallel_env.__doc__ or "", re.MULTILINE)
    shared = (
        f"    {name}:{text}" for name, text in entries if name in names and f"  {name}:" not in explained
    )
    function.__doc__ = explained + "".join(shared)
    return function


@with_env_arguments
def gymnasium_env(
    scenario: str | Path | Scenario,
    *,
    replays: Replays | Play | str | Path | None = None,
    split: str | None = None,
    sport: str | None = None,
    controlled: str | Sequence[str] | None = None,
    drivers: Any = None,
    rewards: Mapping[str | Term, float] | None = None,
    judge: Policy | str | Path | None = None,
    burn_in: int | None = None,
    max_cycles: int | None = None,
    actions: Literal["velocity", "grid"] | None = None,
    limits: Limits | Mapping[str, float] | Literal["scenario"] | None = "scenario",
    rules: Rules | str | None = "scenario",
    contact: bool | None = None,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    render_mode: str | None = None,
) -> SportsEnv:
    """What `gymnasium.make` calls. It takes the arguments of `parallel_env`.

    Args:
    """
    return SportsEnv(build_batch(**_without(locals(), "render_mode"), joint=True), render_mode)


gymnasium_env.metadata = {"render_modes": RENDER_MODES}  # type: ignore[attr-defined]  # for "rgb_array_list"


@with_env_arguments
def vector_env(
    scenario: str | Path | Scenario,
    num_envs: int = 1,
    *,
    tensors: bool = False,
    replays: Replays | Play | str | Path | None = None,
    split: str | None = None,
    sport: str | None = None,
    controlled: str | Sequence[str] | None = None,
    drivers: Any = None,
    rewards: Mapping[str | Term, float] | None = None,
    judge: Policy | str | Path | None = None,
    burn_in: int | None = None,
    max_cycles: int | None = None,
    actions: Literal["velocity", "grid"] | None = None,
    limits: Limits | Mapping[str, float] | Literal["scenario"] | None = "scenario",
    rules: Rules | str | None = "scenario",
    contact: bool | None = None,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    render_mode: str | None = None,
) -> SportsVectorEnv:
    """What `gymnasium.make_vec` calls. It also takes the arguments of `parallel_env`.

    Args:
        num_envs: The number of scenes.
        tensors: Whether it takes and gives torch tensors on its device, and not NumPy arrays.
    """
    batch = build_batch(**_without(locals(), "render_mode", "tensors"), joint=True, on_device=tensors)
    return SportsVectorEnv(batch, render_mode, tensors)


@with_env_arguments
def sb3_env(
    scenario: str | Path | Scenario = "basketball-attacker",
    num_envs: int = 1,
    *,
    replays: Replays | Play | str | Path | None = None,
    split: str | None = None,
    sport: str | None = None,
    controlled: str | Sequence[str] | None = None,
    drivers: Any = None,
    rewards: Mapping[str | Term, float] | None = None,
    judge: Policy | str | Path | None = None,
    burn_in: int | None = None,
    max_cycles: int | None = None,
    actions: Literal["velocity", "grid"] | None = None,
    limits: Limits | Mapping[str, float] | Literal["scenario"] | None = "scenario",
    rules: Rules | str | None = "scenario",
    contact: bool | None = None,
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    render_mode: str | None = None,
) -> Any:
    """Make a Stable-Baselines3 `VecEnv`. It also takes the arguments of `parallel_env`.

    Args:
        num_envs: The number of scenes. Each controlled agent of each scene is one of SB3's envs.
    """
    arguments = _without(locals(), "render_mode")
    require("stable_baselines3", "rl")
    from sportsim.environments.adapters.sb3 import SportsVecEnv

    return SportsVecEnv(build_batch(**arguments), render_mode)


def _without(arguments: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in names}
