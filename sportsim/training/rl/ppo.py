"""Stable-Baselines3's PPO, set up to learn a steering head."""

import time
from collections.abc import Callable
from typing import Any

import torch
from gymnasium import Space
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence

from sportsim.errors import SportsimError
from sportsim.models.steered import Head, Surroundings
from sportsim.training.checkpoint import CHECKPOINT_SECONDS

PPO_SETTINGS: dict[str, Any] = {
    "n_steps": 40,
    "batch_size": 512,
    "n_epochs": 5,
    "gamma": 0.95,
    "gae_lambda": 0.9,
    "learning_rate": 1e-3,
    "max_grad_norm": 1.0,
}


class SurroundingsExtractor(BaseFeaturesExtractor):
    def __init__(self, observation_space: Space, team_size: int) -> None:
        surroundings = Surroundings(team_size)
        super().__init__(observation_space, surroundings.size)
        self.surroundings = surroundings

    def forward(self, observations: Tensor) -> Tensor:
        return self.surroundings(observations)


class AnchoredPolicy(ActorCriticPolicy):
    """Reports minus its KL from the standard normal as its entropy, so PPO's entropy bonus is a KL penalty.

    Standard normal actions give the imitation policy, so this KL bounds the KL between the two policies.
    """

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        values, log_prob, _ = super().evaluate_actions(obs, actions)
        steers = self.action_dist.distribution
        assert isinstance(steers, Normal)
        return values, log_prob, -kl_divergence(steers, Normal(0.0, 1.0)).sum(-1)


def network_settings(team_size: int, width: int = 64) -> dict[str, Any]:
    """PPO's `policy_kwargs` for an actor shaped like a `Head`."""
    return {
        "features_extractor_class": SurroundingsExtractor,
        "features_extractor_kwargs": {"team_size": team_size},
        "net_arch": {"pi": [width, width], "vf": [width, width]},
    }


def steering_ppo(
    env: VecEnv, head: Head | None, team_size: int, width: int, anchor: float, **settings: Any
) -> PPO:
    """PPO whose actor starts as `head`, or as no steering at all."""
    network = network_settings(team_size, width)
    try:
        model = PPO(AnchoredPolicy, env, ent_coef=anchor, policy_kwargs=network, **PPO_SETTINGS | settings)
    except TypeError as error:
        raise SportsimError(
            f"bad `ppo` setting (`anchor` sets ent_coef, and policy_kwargs is ours): {error}"
        ) from error
    nn.init.zeros_(model.policy.get_parameter("action_net.weight"))
    if head is not None:
        copy_weights(list(head.parameters()), actor_parameters(model))
    return model


def actor_parameters(model: PPO) -> list[nn.Parameter]:
    """The actor's parameters, in the same order as a `Head`'s."""
    policy = model.policy
    return [policy.log_std, *policy.mlp_extractor.policy_net.parameters(), *policy.action_net.parameters()]


@torch.no_grad()
def copy_weights(sources: list[nn.Parameter], targets: list[nn.Parameter]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)


class WarmUpAndSave(BaseCallback):
    """Holds the actor still while the critic warms up, and saves now and then between updates."""

    model: PPO

    def __init__(self, warm_up: int, save: Callable[[], None], progress: Callable[[int], None]) -> None:
        super().__init__()
        self.warm_up, self.save, self.progress, self._saved = warm_up, save, progress, time.monotonic()

    def _on_rollout_start(self) -> None:
        self.progress(self.model.num_timesteps)
        if time.monotonic() - self._saved > CHECKPOINT_SECONDS:
            self.save()
            self._saved = time.monotonic()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        for parameter in actor_parameters(self.model):
            parameter.requires_grad_(self.model.num_timesteps > self.warm_up)

    def _on_training_end(self) -> None:
        self.model.policy.requires_grad_(True)
