"""The report, its figures, and the zoo's cards."""
