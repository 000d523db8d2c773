"""Fine-tune Playmaker's attacker to get open, and film him."""

import sportsim

STEPS = 640  # enough to see it run; the default is 100,000, with 64 envs

model = sportsim.finetune(
    "basketball-attacker",
    "playmaker",
    "open-man",
    replays="demo-basketball",  # a few synthetic plays; name a store of real ones for a real run
    steps=STEPS,
    warm_up=0,
    num_envs=16,
    ppo={"batch_size": 320},
)
print(f"Trained {type(model).__name__} for {model.num_timesteps} steps")

result = sportsim.rollout("demo-basketball", {"all": "playmaker", "offense_0": "open-man"}, windows=[0])
sportsim.save_video(result.scene(), "open-man.png")
