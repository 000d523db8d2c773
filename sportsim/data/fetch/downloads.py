"""Downloading a file whole or not at all."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import pooch

from sportsim._util.files import replacing
from sportsim._util.progress import Progress
from sportsim.data.readers.limits import MAX_BYTES
from sportsim.errors import SportsimError

PAUSES = (1.0, 4.0, 15.0)  # seconds before each further try
TIMEOUT = 30  # seconds of silence
_WORTH_RETRYING = (408, 429, *range(500, 600))


class Unreachable(SportsimError):
    """The host, not just one of its files, is out of reach."""


def download(url: str, path: Path, progress: Progress) -> None:
    """Fetch `url` unless `path` is there already. SPORTSIM_MIRROR takes the place of `https:/`."""
    if mirror := os.environ.get("SPORTSIM_MIRROR"):
        url = f"{mirror.rstrip('/')}/{url.removeprefix('https://')}"
    pauses = list(PAUSES)
    while not path.is_file():
        try:
            with replacing(path) as draft:
                meter = _Meter(path.name, progress)
                pooch.HTTPDownloader(meter, chunk_size=1 << 16, timeout=TIMEOUT)(url, str(draft), None)
        except OSError as error:
            if not hasattr(error, "response"):  # the disk's, not the network's
                raise
            status = getattr(error.response, "status_code", None)
            if status and status not in _WORTH_RETRYING:
                raise SportsimError(f"{url}: the host answered {status}") from error
            if not pauses:
                cause = f"the host answered {status}" if status else type(error).__name__
                raise Unreachable(f"{url}: gave up after {len(PAUSES) + 1} tries ({cause})") from error
            time.sleep(pauses.pop(0))


@dataclass
class _Meter:
    """What pooch needs of a progress bar. It also holds a download to the limit on size."""

    name: str
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, count: int) -> None:
        self.done += count
        if max(self.done, self.total) > MAX_BYTES:
            raise SportsimError(f"{self.name}: is larger than the limit of {MAX_BYTES:,} bytes")
        self.progress(self.name, self.done, max(self.total, self.done))

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        pass
