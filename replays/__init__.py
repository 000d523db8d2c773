"""Bundled synthetic plays. Installed as `sportsim.bundled`."""
