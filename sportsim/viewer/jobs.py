"""The simulating that a session is waiting for, done at once or beside the drawing."""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from sportsim.viewer.session import Fan, Session
from sportsim.viewer.takes import Take

FAN_SECONDS = 2.5
_STEERING_LEAD = 0.06  # seconds before it is shown that a steered frame is asked for
_BATCH = 4  # frames to a job, while catching up with a playhead that has jumped


@dataclass(frozen=True)
class Stepped:
    version: int
    takes: tuple[Take, ...]


type Job = Callable[[], Stepped | Fan]  # reads nothing that can change while it runs


def step_job(session: Session) -> Job | None:
    version, takes, direction = session.version, session.takes, session.direction
    ahead = session.ready - session.at
    if session.ready == session.real.last:
        return None
    if session.pilot is not None and (
        not session.playing or ahead > _STEERING_LEAD * session.hz * session.speed
    ):
        return None

    def job() -> Stepped:
        stepped = takes
        for _ in range(_BATCH if ahead < -1 else 1):
            stepped = tuple(take if take.finished else take.stepped(direction) for take in stepped)
        return Stepped(version, stepped)

    return job


def fan_job(session: Session) -> Job | None:
    """A fan spreads from the playhead while paused. In play it stays, until the playhead has run through it."""
    version, takes, frame, count = session.version, session.takes, session.frame, session.futures
    if "fan" not in session.layers or session.pilot is not None or frame == session.real.last:
        return None
    if (fan := current_fan(session)) and (session.playing or fan.frame == frame):
        return None
    steps = _fan_steps(session)
    return lambda: Fan(
        version,
        frame,
        tuple(take.futures(frame, steps, count) if take.side.policy else None for take in takes),
    )


def current_fan(session: Session) -> Fan | None:
    """The fan to draw, if any."""
    fan = session.fan
    if fan is None or fan.version != session.version or "fan" not in session.layers:
        return None
    return fan if 0 <= session.frame - fan.frame <= _fan_steps(session) else None


def accept(session: Session, result: Stepped | Fan) -> None:
    if result.version == session.version:
        if isinstance(result, Fan):
            session.fan = result
        else:
            session.takes = result.takes


def settle(session: Session) -> None:
    """Simulate, here and now, all that the picture at the playhead needs."""
    # The curve between two frames depends on the one after them.
    while session.ready < session.at + 2 and (job := step_job(session)):
        accept(session, job())
    if job := fan_job(session):
        accept(session, job())


def _fan_steps(session: Session) -> int:
    return math.ceil(FAN_SECONDS * session.hz)


class Workers:
    """Runs the jobs on threads, so that a slow policy holds up neither the drawing nor the keys."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(2)
        self._running: dict[object, Future[Stepped | Fan]] = {}

    def serve(self, session: Session) -> None:
        """Hand over what is done, and start what is next."""
        for kind in step_job, fan_job:
            if kind in self._running and self._running[kind].done():
                accept(session, self._running.pop(kind).result())
            if kind not in self._running and (job := kind(session)):
                self._running[kind] = self._pool.submit(job)

    def close(self) -> None:
        self._pool.shutdown()
