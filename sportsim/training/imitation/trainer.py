"""The optimisation loop, the same for every model."""

import copy
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast
from pytorch_optimizer import SOAP
from torch import Tensor

from sportsim.errors import SportsimError
from sportsim.sim.policy import Policy
from sportsim.training.imitation.batches import Batches
from sportsim.training.recipe import Training

_WARM_UP = 0.03  # of a stage
_OPTIMISERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "adam": torch.optim.AdamW,
    # Preconditioning costs the cube of an axis's length, so very long axes go without.
    "soap": partial(SOAP, max_precondition_dim=400),
}


@dataclass
class RunState:
    """How far a run has got."""

    step: int = 0
    seconds: float = 0.0
    stage: int = 0
    validations: int = 0  # in this stage
    best_loss: float | None = None  # in this stage
    best_weights: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Update:
    """What one step reports."""

    step: int
    done: float  # the share of the budget used
    stage: str
    train: dict[str, float]
    validation: dict[str, float] | None


class Trainer:
    """Runs the stages in turn. Each ends on the weights that did best on validation."""

    def __init__(
        self, policy: Policy, batches: Batches, training: Training, accelerator: Accelerator
    ) -> None:
        self.policy = policy.to(accelerator.device)
        self.batches, self.training, self.accelerator = batches, training, accelerator
        self.state = RunState()
        self._sync_weights()
        self.optimiser: torch.optim.Optimizer | None = None
        self._resumed_optimiser: dict[str, Any] | None = None

    def state_dict(self) -> dict[str, Any]:
        optimiser = self.optimiser.state_dict() if self.optimiser else None
        return {"position": asdict(self.state), "weights": self.policy.state_dict(), "optimiser": optimiser}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.state = RunState(**state["position"])
        self.policy.load_state_dict(state["weights"])
        self._resumed_optimiser = state["optimiser"]

    def run(self) -> Iterator[Update]:
        """Train, yielding after each step. `state_dict` may be saved at any yield."""
        if self.training.steps == 0:
            return
        stages, at = self.training.stages, self.state
        edges = [sum(list(stages.values())[:i]) / sum(stages.values()) for i in range(len(stages) + 1)]
        for name in stages:
            self.policy.stage_modules(name)  # an unknown stage fails now, not hours in
        for number, name in list(enumerate(stages))[at.stage :]:
            if number != at.stage:
                at.stage, at.validations, at.best_loss = number, 0, None
            yield from self._run_stage(name, edges[number], edges[number + 1])
            self.policy.load_state_dict(at.best_weights)
        self.policy.requires_grad_(True).eval()

    def _run_stage(self, stage: str, begin: float, end: float) -> Iterator[Update]:
        at, training = self.state, self.training
        self._set_learning(stage)
        self.optimiser = self._new_optimiser()
        while at.validations < training.validations:
            started = time.perf_counter()
            rate = self._learning_rate(max(0.0, self._done() - begin) / (end - begin))
            losses = self._step(self.optimiser, stage, rate)
            at.step += 1
            at.seconds += time.perf_counter() - started
            done = self._done()
            due = int((done - begin) / (end - begin) * training.validations + 1e-9)
            validation = None
            if due > at.validations:
                at.validations = due
                validation = self._validate(stage)
            yield Update(at.step, min(done, 1.0), stage, losses | {"learning_rate": rate}, validation)

    def _step(self, optimiser: torch.optim.Optimizer, stage: str, rate: float) -> dict[str, float]:
        clip, noise = self.batches.for_step(self.state.step)
        self.policy.training_progress = self._done()
        losses = self.policy.loss(clip, self.training.given, noise, stage)
        self.policy.training_progress = 1.0
        optimiser.zero_grad()
        self.accelerator.backward(losses["loss"])
        learning = [p for p in self.policy.parameters() if p.grad is not None]
        if self.accelerator.num_processes > 1:
            # DistributedDataParallel needs a fixed set of learning weights, and ours changes with the stage.
            for parameter in learning:
                parameter.grad = self.accelerator.reduce(parameter.grad, "mean")
        if not torch.nn.utils.clip_grad_norm_(learning, self.training.max_gradient_norm).isfinite():
            raise SportsimError(f"training diverged at step {self.state.step}; lower `learning_rate`")
        for group in optimiser.param_groups:
            group["lr"] = rate
        optimiser.step()
        return {name: self.accelerator.reduce(loss.detach(), "mean").item() for name, loss in losses.items()}

    @torch.no_grad()
    def _validate(self, stage: str) -> dict[str, float]:
        self._sync_weights()
        self.policy.eval()
        values = defaultdict(list)
        with torch.compiler.set_stance("force_eager"):  # too brief to repay compiling for its shapes
            for clip, noise in self.batches.for_validation():
                for name, value in self.policy.loss(clip, self.training.given, noise, stage).items():
                    values[name].append(value.item())
        means = {name: sum(found) / len(found) for name, found in values.items()}
        at = self.state
        if at.best_loss is None or math.isnan(at.best_loss) or means["loss"] < at.best_loss:
            at.best_loss, at.best_weights = means["loss"], copy.deepcopy(self.policy.state_dict())
        self._set_learning(stage)
        return means

    def _sync_weights(self) -> None:
        """Copy the first process's weights and buffers to all, since a user's model may start differently in each."""
        broadcast(self.policy.state_dict())

    def _set_learning(self, stage: str) -> None:
        # Frozen parts go to eval mode too, or their batch norm statistics would drift.
        self.policy.requires_grad_(False).eval()
        for module in self.policy.stage_modules(stage):
            module.requires_grad_(True).train()

    def _new_optimiser(self) -> torch.optim.Optimizer:
        learning = [p for p in self.policy.parameters() if p.requires_grad]
        kind = _OPTIMISERS[self.training.optimiser]
        optimiser = kind(learning, self.training.learning_rate, weight_decay=self.training.weight_decay)
        if self._resumed_optimiser:
            optimiser.load_state_dict(self._resumed_optimiser)
            self._resumed_optimiser = None
        return optimiser

    def _done(self) -> float:
        """The share of the budget that is used."""
        steps, minutes = self.training.steps, self.training.minutes
        by_steps = self.state.step / steps if steps else 0.0
        if minutes is None:
            return by_steps
        # Every process must reach the same decisions, though their clocks differ.
        seconds = torch.tensor(self.state.seconds, device=self.accelerator.device)
        return max(by_steps, self.accelerator.reduce(seconds, "mean").item() / 60 / minutes)

    def _learning_rate(self, through_stage: float) -> float:
        training = self.training
        if training.schedule == "exponential":
            epochs = self.state.step // self.batches.steps_an_epoch
            return training.learning_rate * training.decay_per_epoch**epochs
        return training.learning_rate * max(0.01, min(through_stage / _WARM_UP, 1 - through_stage))
