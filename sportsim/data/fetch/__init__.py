"""Downloading public data sets into the cache."""
