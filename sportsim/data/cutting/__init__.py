"""Cutting recordings into possessions."""
