"""The simulation that a session is waiting for, run immediately or on background threads."""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from sportsim.viewer.playthrough import Playthrough
from sportsim.viewer.session import SampledFutures, Session

FUTURE_SECONDS = 2.5
_STEERING_LEAD = 0.06  # seconds by which simulation runs ahead of the playhead while a player is steered
_BATCH = 4  # frames per job when the playhead has jumped ahead


@dataclass(frozen=True)
class NewFrames:
    version: int
    playthroughs: tuple[Playthrough, ...]


type Job = Callable[[], NewFrames | SampledFutures]  # uses only immutable values, so it can run on any thread


def step_job(session: Session) -> Job | None:
    version, playthroughs, direction = session.version, session.playthroughs, session.direction
    ahead = session.ready - session.at
    if session.finished:
        return None
    waits_for_keys = not session.playing or ahead > _STEERING_LEAD * session.hz * session.speed
    if session.keyboard_player is not None and waits_for_keys:
        return None

    def job() -> NewFrames:
        stepped = playthroughs
        for _ in range(_BATCH if ahead < -1 else 1):
            stepped = tuple(one if one.finished else one.stepped(direction) for one in stepped)
        return NewFrames(version, stepped)

    return job


def futures_job(session: Session) -> Job | None:
    """Futures start at the playhead while paused. In play they are kept until the playhead has passed them."""
    version, playthroughs, frame = session.version, session.playthroughs, session.frame
    is_open = any(playthrough.is_open_at(frame) for playthrough in playthroughs)
    if "futures" not in session.layers or session.keyboard_player is not None or not is_open:
        return None
    if (futures := current_futures(session)) and (session.playing or futures.frame == frame):
        return None
    steps, count = _future_steps(session), session.future_count

    def job() -> SampledFutures:
        each = (
            one.sample_futures(frame, steps, count) if one.is_open_at(frame) else None for one in playthroughs
        )
        return SampledFutures(version, frame, tuple(each))

    return job


def current_futures(session: Session) -> SampledFutures | None:
    futures = session.futures
    if futures is None or futures.version != session.version or "futures" not in session.layers:
        return None
    return futures if 0 <= session.frame - futures.frame <= _future_steps(session) else None


def accept(session: Session, result: NewFrames | SampledFutures) -> None:
    if result.version == session.version:
        if isinstance(result, SampledFutures):
            session.futures = result
        else:
            session.playthroughs = result.playthroughs


def simulate_now(session: Session) -> None:
    """Simulate, on this thread, everything that the picture at the playhead needs."""
    # The curve between two frames depends on the one after them.
    while session.ready < session.at + 2 and (job := step_job(session)):
        accept(session, job())
    if job := futures_job(session):
        accept(session, job())


def _future_steps(session: Session) -> int:
    return math.ceil(FUTURE_SECONDS * session.hz)


class Workers:
    """Runs the jobs on threads, so that a slow policy holds up neither the drawing nor the keys."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(2)
        self._running: dict[object, Future[NewFrames | SampledFutures]] = {}

    def serve(self, session: Session) -> None:
        """Give the session the results of finished jobs, and start the next ones."""
        for kind in step_job, futures_job:
            if kind in self._running and self._running[kind].done():
                accept(session, self._running.pop(kind).result())
            if kind not in self._running and (job := kind(session)):
                self._running[kind] = self._pool.submit(job)

    def close(self) -> None:
        self._pool.shutdown()
