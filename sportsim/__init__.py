"""A simulator and policy zoo for team sports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sportsim.adapters.registry import register_scenarios
from sportsim.errors import SportsimError

if TYPE_CHECKING:
    from sportsim.api import rollout
    from sportsim.evaluation.report import write_report
    from sportsim.evaluation.run import evaluate
    from sportsim.makers import Actor, env, parallel_env, sb3_env
    from sportsim.models.folder import save_policy
    from sportsim.models.loading import load_policy
    from sportsim.models.module import ModulePolicy
    from sportsim.render.export import save_video
    from sportsim.sim.drivers import Handover
    from sportsim.sim.dynamics import Limits
    from sportsim.sim.policy import Policy
    from sportsim.study.building import build_study
    from sportsim.study.results import study_results
    from sportsim.tracking.exporting import export, to_table
    from sportsim.tracking.fetching import fetch
    from sportsim.tracking.importing import import_files
    from sportsim.tracking.replays import Replays, load_replays
    from sportsim.training.experts import expert_transitions
    from sportsim.training.finetuning import finetune
    from sportsim.training.run import train

# Most of these need torch, which takes seconds to import, so each is imported when first used.
_HOMES = {
    "Actor": "makers",
    "env": "makers",
    "parallel_env": "makers",
    "sb3_env": "makers",
    "finetune": "training.finetuning",
    "expert_transitions": "training.experts",
    "rollout": "api",
    "write_report": "evaluation.report",
    "evaluate": "evaluation.run",
    "save_policy": "models.folder",
    "load_policy": "models.loading",
    "ModulePolicy": "models.module",
    "save_video": "render.export",
    "Handover": "sim.drivers",
    "Limits": "sim.dynamics",
    "Policy": "sim.policy",
    "build_study": "study.building",
    "study_results": "study.results",
    "export": "tracking.exporting",
    "to_table": "tracking.exporting",
    "fetch": "tracking.fetching",
    "import_files": "tracking.importing",
    "Replays": "tracking.replays",
    "load_replays": "tracking.replays",
    "train": "training.run",
}
__all__ = ["SportsimError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sportsim' has no attribute {name!r}")
    return getattr(import_module(f"sportsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


register_scenarios()
