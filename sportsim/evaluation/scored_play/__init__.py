"""Scoring how well a policy plays: whole possessions, and the returns of scenarios."""
