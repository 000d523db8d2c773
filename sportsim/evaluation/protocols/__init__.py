"""The protocols, and the evaluator that runs their rollouts."""
