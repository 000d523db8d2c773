"""Turning tracking files into plays. `formats` chooses the reader for a file."""
