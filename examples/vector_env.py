"""Step many scenes at once, as torch tensors, with a reward of your own."""

import gymnasium

import sportsim  # noqa: F401  (registers the envs)


def near_the_ball(move):
    return -(move.positions - move.positions[:, :1]).norm(dim=-1)  # (scenes, agents), in feet


envs = gymnasium.make_vec(
    "sportsim/BasketballDefender-v0", num_envs=32, tensors=True, rewards={"guarding": 1, near_the_ball: 0.01}
)
observations, infos = envs.reset(seed=0)
for _ in range(20):
    to_the_ball = observations[:, 11:13]
    observations, rewards, terminations, truncations, infos = envs.step(to_the_ball.clamp(-0.3, 0.3))
print(
    f"Guarding {infos['reward_guarding'].mean():.3f}, near the ball {infos['reward_near_the_ball'].mean():.3f}"
)
