"""Fine-tuning an imitation policy on a scenario's reward, into a policy folder."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import torch
from torch.utils.tensorboard import SummaryWriter

from sportsim._util.extras import require
from sportsim._util.files import expanded
from sportsim._util.toml_files import Count
from sportsim.data.coverage import Coverage
from sportsim.data.replays import Replays
from sportsim.environments.building import build_batch
from sportsim.environments.scenario import load_scenario
from sportsim.errors import SportsimError
from sportsim.games.rewards import term_name
from sportsim.models.folder import History, weights_of
from sportsim.models.loading import PolicySource, load_policy
from sportsim.models.steered import with_heads
from sportsim.sim.noise import mixed
from sportsim.sim.physics.movement import Limits
from sportsim.sim.policy import Policy
from sportsim.sports import GROUPS
from sportsim.training.checkpoint import CHECKPOINT, load_checkpoint, save_checkpoint
from sportsim.training.run_folder import CURVES, Run, locked_run_folder

if TYPE_CHECKING:
    from stable_baselines3 import PPO

FINETUNE = "finetune.toml"
_STEPS, _WARM_UP, _ANCHOR, _NUM_ENVS = 100_000, 5_120, 0.2, 64
type Whole = Annotated[int, msgspec.Meta(ge=0)]


class Finetuning(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A run's settings, which it keeps in its folder. `finetune` explains them."""

    description: str = ""
    caveats: str = ""
    scenario: str
    policy: str
    steps: Whole = _STEPS
    warm_up: Whole | None = None
    anchor: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = _ANCHOR
    num_envs: Count = _NUM_ENVS
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    env: dict[str, Any] = msgspec.field(default_factory=dict)  # with functions and policies by name
    ppo: dict[str, Any] = msgspec.field(default_factory=dict)


def finetune(
    scenario: str | Path,
    policy: PolicySource,
    out: str | Path,
    *,
    replays: Replays | str | Path | None = None,
    steps: int = _STEPS,
    warm_up: int | None = None,
    anchor: float = _ANCHOR,
    num_envs: int = _NUM_ENVS,
    seed: int = 0,
    controlled: str | Sequence[str] | None = None,
    drivers: Mapping[str, Any] | PolicySource | None = None,
    rewards: Mapping[str | Callable, float] | None = None,
    judge: PolicySource | None = None,
    burn_in: int | None = None,
    max_cycles: int | None = None,
    actions: Literal["velocity", "grid"] | None = None,
    limits: Limits | Literal["scenario"] | None = "scenario",
    device: str | torch.device = "auto",
    compile: bool | None = None,
    bfloat16: bool = False,
    ppo: Mapping[str, Any] | None = None,
    callback: Any = None,
    description: str = "",
    caveats: str = "",
    overwrite: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> "PPO":  # noqa: UP037  (quoted, so that inspect.signature works without Stable-Baselines3)
    """Fine-tune a policy with PPO on the training split, and save it. Returns Stable-Baselines3's model.

    Args:
        scenario: A scenario's name or file. It gives the defaults of `controlled` to `limits`.
        policy: The trained policy to start from: a zoo name, a folder or a `Policy`.
        out: The run's folder, which ends up as a policy. The same run, left unfinished there, is resumed.
        replays: The plays that episodes start from, or their store's path or name. It is needed unless the
            scenario's file names them. "demo-basketball" and "demo-soccer" are bundled synthetic plays.
        steps: How many steps of one agent to train for, rounded up to whole batches.
        warm_up: The first steps, which train the critic alone. The default is 5,120, or half of a shorter run.
        anchor: The weight of the KL divergence from the imitation policy. 0 lets it drift freely.
        num_envs: How many scenes are stepped at once.
        seed: The seed of the episodes and of PPO.
        controlled: The agents or groups that learn.
        drivers: A policy or "replay" for other agents or groups. These add to the scenario's.
        rewards: The weight of each reward, by its name or as a function of your own.
        judge: The policy that scores the "likelihood" reward.
        burn_in: How many real frames open each episode.
        max_cycles: The most steps in an episode.
        actions: The env's kind of action. PPO's own actions are the policy's noise, whichever it is.
        limits: Limits on speed and acceleration. None means no limits.
        device: A torch device. "auto" is CUDA where there is one. It may change when a run resumes.
        compile: Whether to use `torch.compile` on the env's step. None leaves the choice to the env.
        bfloat16: Whether the env runs its policies in bfloat16.
        ppo: Arguments for Stable-Baselines3's `PPO`, which replace our defaults.
        callback: A callback, a list of them or a function, as `PPO.learn` takes.
        description: What the policy is, for its card in the zoo.
        caveats: Its limits, for that card.
        overwrite: Whether to replace a finished run in `out`, or an unfinished one with other settings.
        progress: Called with the steps done and the steps in all.
    """
    require("stable_baselines3", "rl")
    from stable_baselines3.common.logger import configure
    from stable_baselines3.common.vec_env import VecMonitor

    from sportsim.environments.adapters.sb3 import SportsVecEnv
    from sportsim.training.rl import ppo as steering

    out, chosen = expanded(out), load_scenario(scenario)
    start = load_policy(policy, sport=chosen.sport)
    changes = {
        "controlled": controlled,
        "drivers": drivers,
        "rewards": rewards,
        "judge": judge,
        "burn_in": burn_in,
    }
    changes |= {"max_cycles": max_cycles, "actions": actions, "bfloat16": bfloat16 or None}
    given: dict[str, Any] = {name: value for name, value in changes.items() if value is not None}
    given |= {} if limits == "scenario" else {"limits": limits}
    settings = {
        "description": description,
        "caveats": caveats,
        "scenario": str(scenario),
        "policy": start.name,
    }
    numbers = {"steps": steps, "warm_up": warm_up, "anchor": anchor, "num_envs": num_envs, "seed": seed}
    try:
        run = msgspec.convert(
            settings | numbers | {"env": _recorded(given), "ppo": _recorded(ppo or {})}, Finetuning
        )
    except msgspec.ValidationError as error:
        raise SportsimError(f"bad fine-tuning setting: {error}") from error
    base = start.without_fine_tuning()
    if base.sport is None or base.hz is None:
        raise SportsimError(f"{start.name} is a fixed rule; start from a trained policy, such as playmaker")
    if chosen.rules:
        raise SportsimError(
            "finetune steers moves and not ball choices; train on this scenario with sportsim.sb3_env"
        )
    if replays is None and chosen.replays is None:
        raise SportsimError(
            f"name the plays to train on with --replays: a store, or demo-{chosen.sport} for a few synthetic ones"
        )
    train = chosen.plays(replays).split("train")
    if not len(train):
        raise SportsimError("the replays have no play in their training split")
    # Pass the name if possible: other agents that the scenario gives this policy then share its forward pass.
    steered = policy if base is start else base
    batched = build_batch(
        chosen, num_envs, replays=train, steered=steered, device=device, compile=compile, **given
    )
    groups = list(dict.fromkeys(GROUPS[kind] for kind in batched.sport.types[batched.controlled]))
    tuned, head = with_heads(start, groups)
    identity = hashlib.sha256(
        msgspec.json.encode([run, chosen, train.digest]) + weights_of(start)
    ).hexdigest()

    options = {"seed": seed, "device": batched.simulator.device, **(ppo or {})}
    env, width = VecMonitor(SportsVecEnv(batched)), tuned.head_settings.width
    model = steering.steering_ppo(env, head, batched.sport.team_size, width, run.anchor, **options)

    this = Run(out / FINETUNE, run, identity, train.digest)
    with locked_run_folder(this, overwrite) as folder:
        file = out / CHECKPOINT
        saved: dict[str, Any] = load_checkpoint(file) if file.exists() else {"steps": 0, "seconds": 0}
        model.set_random_seed(mixed(seed, saved["steps"]))  # so that a resumed run gets new episodes
        if "weights" in saved:
            model.policy.load_state_dict(saved["weights"])
            model.policy.optimizer.load_state_dict(saved["optimiser"])
        model.num_timesteps, began = saved["steps"], time.monotonic() - saved["seconds"]
        # TensorBoard drops the points from this step on that an earlier or a killed run logged.
        SummaryWriter(out / CURVES, purge_step=saved["steps"] + 1).close()
        model.set_logger(configure(str(out / CURVES), ["tensorboard"]))

        def save() -> None:
            state = {"weights": model.policy.state_dict(), "optimiser": model.policy.optimizer.state_dict()}
            at = this.stamp | {"steps": model.num_timesteps, "seconds": time.monotonic() - began}
            save_checkpoint(state | at, file)

        warm_up = min(_WARM_UP, steps // 2) if warm_up is None else warm_up
        schedule = steering.WarmUpAndSave(warm_up, save, lambda done: progress(done, steps))
        theirs = model._init_callback(callback)
        model.learn(max(0, steps - saved["steps"]), [schedule, theirs], reset_num_timesteps=False)
        for group in groups:
            steering.copy_weights(steering.actor_parameters(model), list(tuned.heads[group].parameters()))
        tuned.trained_on = Coverage.of(train) | (start.trained_on or Coverage())
        history = History.of(train, model.num_timesteps, time.monotonic() - began, model.device.type)
        folder.finish(tuned, history)
    return model


def _recorded(value: Any) -> Any:
    """An argument as TOML can hold it."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, Mapping):
        named = {term_name(key): _recorded(item) for key, item in value.items()}
        return {name: named[name] for name in sorted(named) if (name, named[name]) != ("drivers", {})}
    if isinstance(value, list | tuple):
        return [_recorded(item) for item in value]
    if isinstance(value, Policy):
        return value.name
    if value is None or isinstance(value, int | float):
        return False if value is None else value
    return term_name(value) if callable(value) else str(value)
