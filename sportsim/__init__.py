"""A simulator and policy zoo for team sports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sportsim.environments.registry import register_scenarios
from sportsim.errors import SportsimError

if TYPE_CHECKING:
    from sportsim.data.export import export, to_table
    from sportsim.data.fetch.run import fetch
    from sportsim.data.importing.run import import_files
    from sportsim.data.replays import Replays, load_replays
    from sportsim.environments.actor import Actor
    from sportsim.environments.make import env, parallel_env, sb3_env
    from sportsim.environments.scenario import Scenario
    from sportsim.evaluation.report.write import write_report
    from sportsim.evaluation.run import evaluate
    from sportsim.models.folder import save_policy
    from sportsim.models.loading import load_policy
    from sportsim.models.module import ModulePolicy
    from sportsim.render.export import save_video
    from sportsim.rollouts import rollout
    from sportsim.sim.drivers.assignment import Handover
    from sportsim.sim.physics.movement import Limits
    from sportsim.sim.policy import Policy
    from sportsim.sim.rules import Rules
    from sportsim.sports import BallRules, Hoop, Sport, register_sport
    from sportsim.sports.markings import Marking, arc, both_ends, box
    from sportsim.study.building import build_study
    from sportsim.study.results import study_results
    from sportsim.training.imitation.run import train
    from sportsim.training.rl.experts import expert_transitions
    from sportsim.training.rl.finetuning import finetune

# Most of these need torch, which takes seconds to import, so each is imported when first used.
_HOMES = {
    **dict.fromkeys(["BallRules", "Hoop", "Sport", "register_sport"], "sports"),
    **dict.fromkeys(["Marking", "arc", "both_ends", "box"], "sports.markings"),
    "Scenario": "environments.scenario",
    "Actor": "environments.actor",
    "env": "environments.make",
    "parallel_env": "environments.make",
    "sb3_env": "environments.make",
    "finetune": "training.rl.finetuning",
    "expert_transitions": "training.rl.experts",
    "rollout": "rollouts",
    "write_report": "evaluation.report.write",
    "evaluate": "evaluation.run",
    "save_policy": "models.folder",
    "load_policy": "models.loading",
    "ModulePolicy": "models.module",
    "save_video": "render.export",
    "Handover": "sim.drivers.assignment",
    "Limits": "sim.physics.movement",
    "Policy": "sim.policy",
    "Rules": "sim.rules",
    "build_study": "study.building",
    "study_results": "study.results",
    "export": "data.export",
    "to_table": "data.export",
    "fetch": "data.fetch.run",
    "import_files": "data.importing.run",
    "Replays": "data.replays",
    "load_replays": "data.replays",
    "train": "training.imitation.run",
}
__all__ = ["SportsimError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sportsim' has no attribute {name!r}")
    return getattr(import_module(f"sportsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


register_scenarios()
