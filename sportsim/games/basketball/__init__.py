"""Basketball's rules. Lengths are in feet."""
