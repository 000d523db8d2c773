"""What is particular to the game of soccer."""
