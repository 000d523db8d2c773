"""The one error that sportsim raises on purpose."""


class SportsimError(ValueError):
    """Bad input, with a message fit to show on one line."""
