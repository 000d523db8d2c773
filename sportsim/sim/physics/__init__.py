"""How agents move: limits, contact, and the flight of the ball."""
