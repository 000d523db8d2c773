"""How long jobs say how far they are."""

from collections.abc import Callable

type Progress = Callable[[str, int, int], None]  # the task, how much is done, how much there is
