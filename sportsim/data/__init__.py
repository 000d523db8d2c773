"""Replays: reading, cutting, storing and exporting them. Nothing here imports torch."""
