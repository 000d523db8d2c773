"""Playmaker: one policy for the ten players and the ball. docs/playmaker.md explains the design."""
