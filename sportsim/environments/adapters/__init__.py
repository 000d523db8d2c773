"""Views of the simulator for RL libraries."""
