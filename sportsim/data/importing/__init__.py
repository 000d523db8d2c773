"""Importing tracking files into a replay store."""
