"""Fine-tuning an imitation policy on a scenario's reward, into a policy folder."""

import hashlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from sportsim._util.extras import require
from sportsim._util.files import expanded
from sportsim._util.toml_files import Count
from sportsim.data.coverage import Coverage
from sportsim.data.replays import Replays
from sportsim.environments import make as makers
from sportsim.environments.scenario import load_scenario
from sportsim.errors import SportsimError
from sportsim.games.rewards import term_name
from sportsim.models.folder import History, weights_of, write_policy
from sportsim.models.loading import load_policy
from sportsim.models.steered import with_heads
from sportsim.sim.noise import mixed
from sportsim.sim.policy import Policy
from sportsim.sports import GROUPS
from sportsim.training.checkpoint import CHECKPOINT, load_checkpoint, save_checkpoint
from sportsim.training.run_folder import CURVES, claimed

if TYPE_CHECKING:
    from stable_baselines3 import PPO

FINETUNE = "finetune.toml"
_WARM_UP = 5_120  # steps by default, or half of a shorter run
type Whole = Annotated[int, msgspec.Meta(ge=0)]


class Finetuning(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A run's settings, which it keeps in its folder."""

    description: str = ""
    caveats: str = ""  # for the policy's card
    scenario: str
    policy: str
    steps: Whole = 100_000  # of one agent, rounded up to whole batches
    warm_up: Whole | None = None  # the first steps, which train the critic alone; see `_WARM_UP`
    # The weight of the KL from the imitation policy.
    anchor: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = 0.2
    num_envs: Count = 64
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    # The other arguments, with functions and policies by name.
    env: dict[str, Any] = msgspec.field(default_factory=dict)
    ppo: dict[str, Any] = msgspec.field(default_factory=dict)


def finetune(
    scenario: str | Path,
    policy: str | Path | Policy,
    out: str | Path,
    *,
    replays: Replays | str | Path | None = None,
    callback: Any = None,
    ppo: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **settings: Any,
) -> PPO:
    """Fine-tune `policy` with PPO on the training split, save it in `out`, and give the SB3 model.

    `settings` are those of `Finetuning`, and any argument of an env. `callback` and `ppo` go to SB3.
    An unfinished run in `out` is resumed.
    """
    require("stable_baselines3", "rl")
    from stable_baselines3.common.logger import configure
    from stable_baselines3.common.vec_env import VecMonitor

    from sportsim.environments.adapters.sb3 import SportsVecEnv
    from sportsim.training.rl import ppo as steering

    out, chosen = expanded(out), load_scenario(scenario)
    start = load_policy(policy, sport=chosen.sport)
    env_settings = {
        name: value for name, value in settings.items() if name not in Finetuning.__struct_fields__
    }
    # Where and how the steps are computed may change when a run resumes.
    task = {name: value for name, value in env_settings.items() if name not in ("device", "compile")}
    run = _run_settings(
        str(scenario), start.name, settings | {"env": _recorded(task), "ppo": _recorded(ppo or {})}
    )
    base = start.without_fine_tuning()
    if base.sport is None or base.hz is None:
        raise SportsimError(f"{start.name} is a fixed rule; start from a trained policy, such as playmaker")
    if chosen.rules:
        raise SportsimError(
            "no zoo policy makes a holder's choices; train on this scenario with sportsim.sb3_env"
        )
    train = chosen.plays(replays).split("train")
    if not len(train):
        raise SportsimError("the replays have no play in their training split")
    # By name where it can be, so that one pass also serves the agents that the scenario gives the same policy.
    steered = policy if base is start else base
    arena = makers.arena(chosen, run.num_envs, replays=train, steered=steered, **env_settings)
    groups = list(dict.fromkeys(GROUPS[kind] for kind in arena.sport.types[arena.controlled]))
    tuned, head = with_heads(start, groups)
    identity = hashlib.sha256(
        msgspec.json.encode([run, chosen, train.digest]) + weights_of(start)
    ).hexdigest()

    options = {"seed": run.seed, "device": arena.simulator.device, **(ppo or {})}
    env, width = VecMonitor(SportsVecEnv(arena)), tuned.head_settings.width
    model = steering.steering_ppo(env, head, arena.sport.team_size, width, run.anchor, **options)

    with claimed(out / FINETUNE, run, identity, overwrite):
        saved: dict[str, Any] = (
            load_checkpoint(out / CHECKPOINT) if (out / CHECKPOINT).exists() else {"steps": 0, "seconds": 0}
        )
        model.set_random_seed(
            mixed(run.seed, saved["steps"])
        )  # a resumed run must not replay its first episodes
        if "weights" in saved:
            model.policy.load_state_dict(saved["weights"])
            model.policy.optimizer.load_state_dict(saved["optimiser"])
        model.num_timesteps, began = saved["steps"], time.monotonic() - saved["seconds"]
        model.set_logger(configure(str(out / CURVES), ["tensorboard"]))

        def save() -> None:
            state = {"weights": model.policy.state_dict(), "optimiser": model.policy.optimizer.state_dict()}
            at = {"identity": identity, "steps": model.num_timesteps, "seconds": time.monotonic() - began}
            save_checkpoint(state | at, out / CHECKPOINT)

        warm_up = min(_WARM_UP, run.steps // 2) if run.warm_up is None else run.warm_up
        schedule = steering.Schedule(warm_up, save, lambda done: progress(done, run.steps))
        theirs = model._init_callback(callback)  # a callback, a list of them or a function, as `learn` takes
        model.learn(max(0, run.steps - saved["steps"]), [schedule, theirs], reset_num_timesteps=False)
        for group in groups:
            steering.copy_weights(steering.actor_parameters(model), list(tuned.heads[group].parameters()))
        tuned.trained_on = Coverage.of(train) | (start.trained_on or Coverage())
        history = History.of(train, model.num_timesteps, time.monotonic() - began, model.device.type)
        write_policy(tuned, out, history)
        (out / CHECKPOINT).unlink(missing_ok=True)
    return model


def _run_settings(scenario: str, policy: str, settings: Mapping[str, Any]) -> Finetuning:
    ours = {name: value for name, value in settings.items() if name in Finetuning.__struct_fields__}
    try:
        return msgspec.convert({"scenario": scenario, "policy": policy, **ours}, Finetuning)
    except msgspec.ValidationError as error:
        raise SportsimError(f"bad fine-tuning setting: {error}") from error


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
