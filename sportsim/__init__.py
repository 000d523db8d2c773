"""A simulator and policy zoo for team sports."""
