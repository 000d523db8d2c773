"""Fitting the numbers in basketball's rules to logs and tracking."""
