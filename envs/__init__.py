"""Scenario files. Installed as `sportsim.scenarios`."""
