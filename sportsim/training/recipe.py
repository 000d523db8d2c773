"""A recipe: which model to train, and how."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from sportsim._util.names import OURS, refuse_ambiguous
from sportsim._util.toml_files import Count, Share, read_toml
from sportsim.data.replays import Replays
from sportsim.errors import SportsimError
from sportsim.models.families import ModelSettings
from sportsim.models.loading import BASELINES, ZOO

RECIPE = "recipe.toml"
type Positive = Annotated[float, msgspec.Meta(gt=0)]
type Spread = Annotated[float, msgspec.Meta(ge=0, le=180)]


class Training(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The budget is `steps` or `minutes`, whichever runs out first."""

    steps: Annotated[int, msgspec.Meta(ge=0)] | None = None
    minutes: Positive | None = None
    batch: Count = 16  # windows a step, over all processes
    window: Count = 50  # frames of a window, at the model's rate
    given: Count = 10  # its first frames, which are seen but not predicted
    optimiser: Literal["adam", "soap"] = "adam"
    learning_rate: Positive = 2e-3
    schedule: Literal["linear", "exponential"] = "linear"  # a short warm-up then down to zero; or by epoch
    decay_per_epoch: Share = 0.999  # for "exponential"
    weight_decay: Share = 0.0
    max_gradient_norm: Positive = 1.0
    mirror: bool = True  # flip half the windows across the long axis
    shift: Spread = 0.0  # move each window by up to this much each way, in the sport's unit
    turn: Spread = 0.0  # turn it about the field's centre by up to this many degrees
    stretch: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0  # enlarge or shrink it by up to this share
    start_from: str | None = None  # a zoo name or folder whose weights to begin with; of any sport
    # In order, each with its share of the budget.
    stages: dict[str, Positive] = msgspec.field(default_factory=lambda: {"all": 1.0})
    validations: Count = 10  # a stage
    validation_windows: Count = 256
    compile: bool = False  # repays its half minute on runs of a few minutes or more
    rough_matmul: bool = False  # multiply matrices at lower precision, where the hardware is faster so
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        if self.steps is None and self.minutes is None:
            raise SportsimError("training needs a budget: set `steps` or `minutes`")
        if self.window <= self.given:
            raise SportsimError(f"`window` ({self.window}) must be longer than `given` ({self.given})")
        if not self.stages:
            raise SportsimError("`stages` must name at least one stage")


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    description: str = ""
    limits: str = ""  # for the policy's card
    sport: str = "basketball"
    hz: Positive | None = None  # the sport's by default
    benchmark: str | None = None  # train on this benchmark of the store, in its published split
    model: ModelSettings | None = None  # None when the policy is passed to `train`
    training: Training

    def plays_of(self, replays: Replays) -> Replays:
        if self.benchmark is None or replays.split_by == "publisher":
            return replays
        if self.benchmark not in replays.benchmarks:
            raise SportsimError(
                f"the recipe trains on the benchmark {self.benchmark!r}, which the store lacks"
            )
        return replays.benchmarks[self.benchmark]

    def with_budget(self, steps: int | None, minutes: float | None) -> Recipe:
        """The recipe with another budget, if one is given and the model takes steps at all."""
        if (steps is None and minutes is None) or self.training.steps == 0:
            return self
        return replace(self, training=replace(self.training, steps=steps, minutes=minutes))


def shipped_recipes(sport: str, patterns: list[str] | None = None) -> dict[str, Path]:
    """The files of a sport's recipes that match, by zoo name. By default, those that have a policy's folder."""
    folders = {f"{sport}/{file.parent.name}": file for file in sorted(ZOO.glob(f"{sport}/*/*.toml"))}
    every = {f"{sport}/{file.stem}": file for file in sorted(ZOO.glob(f"{sport}/*.toml"))} | folders
    chosen: dict[str, Path] = {}
    for pattern in patterns or folders:
        full = pattern if "/" in pattern else f"{sport}/{pattern}"
        if not (found := {name: file for name, file in every.items() if fnmatchcase(name, full)}):
            raise SportsimError(
                f"no {sport} recipe matches {pattern!r}; there are {', '.join(sorted(every))}"
            )
        chosen |= found
    return chosen


def load_recipe(source: str | Path | Recipe, sport: str = "basketball") -> Recipe:
    """A recipe from its file, a policy's folder or a zoo name."""
    return source if isinstance(source, Recipe) else read_toml(recipe_file(source, sport), Recipe)


def recipe_file(source: str | Path, sport: str) -> Path:
    name = str(source).removeprefix(OURS)
    shipped = [file for zoo in (ZOO, ZOO / sport) for file in (zoo / name / RECIPE, zoo / f"{name}.toml")]
    theirs = next(filter(Path.is_file, [Path(source), Path(source) / RECIPE]), None)
    is_name = isinstance(source, str) and Path(name).as_posix() == name and not Path(name).is_absolute()
    ours = next(filter(Path.is_file, shipped), None) if is_name else None
    if theirs and ours and name not in BASELINES:
        # A run that was started with this name, and is now resumed, differs at most in its budget.
        first, second = (read_toml(file, Recipe).with_budget(1, None) for file in (theirs, ours))
        if first != second:
            refuse_ambiguous(name, Path(source), ours, "the zoo's recipe")
    if found := ours or theirs:
        return found
    raise SportsimError(f"no recipe {str(source)!r}; give a TOML file, or a name from `sportsim zoo`")
