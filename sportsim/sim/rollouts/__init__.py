"""Playing the simulator over windows of real plays, and what that gives."""
