"""The imitation trainer."""
