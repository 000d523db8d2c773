"""The type of the callback by which a long job reports its progress."""

from collections.abc import Callable

type Progress = Callable[[str, int, int], None]  # the task, how much is done, how much there is
