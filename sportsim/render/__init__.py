"""Drawing plays, on screen and to files."""

import os

# pygame's greeting would land in the middle of a command's JSON.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
