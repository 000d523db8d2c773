"""The policies, and their loading and saving."""
