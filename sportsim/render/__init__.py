"""Drawing plays, on screen and to files."""
