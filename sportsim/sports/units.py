"""Units of length."""

METRES = {"m": 1.0, "cm": 0.01, "ft": 0.3048, "yd": 0.9144}  # the length of each unit
