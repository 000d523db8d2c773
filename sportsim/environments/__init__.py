"""The batched env, its scenarios, and its forms for RL libraries."""
