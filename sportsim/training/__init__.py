"""Training by imitation, and fine-tuning with RL."""
