"""The judges' page, and its server."""
