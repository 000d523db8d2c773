"""Fine-tuning with RL, and expert transitions."""
