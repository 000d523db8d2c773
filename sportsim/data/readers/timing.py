"""When each row of a table happened, and at what rate."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sportsim.data.readers.limits import check_rate
from sportsim.data.readers.tables.table import InputTable
from sportsim.errors import SportsimError

RATE_SLACK = 0.03  # by which a stated rate may differ from that of the times
PERIOD_BREAK = 60.0  # seconds put between periods, whose own times may each start from zero
COARSEST_TICK = 1.001  # seconds: a clock may be rounded to whole ones
_CLOCK_TIME = r"^(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>\d+(?:[.,]\d+)?)$"


def read_times(table: InputTable, name: str) -> np.ndarray:
    """(R,) from numbers, durations, dates with times, or text such as 12:03.4. All but numbers give seconds."""
    column = table.column(name)
    if pa.types.is_temporal(column.type):
        return _seconds(column)
    try:
        return table.numbers(name)
    except SportsimError as cause:
        try:
            text = pc.utf8_trim_whitespace(column.cast(pa.string()))
            parts = pc.extract_regex(text, _CLOCK_TIME)
            if parts.null_count > text.null_count:
                zoned = pc.any(pc.match_substring_regex(text, r":\d\d(\.\d+)?(Z|[+-][\d:]+)$")).as_py()
                return _seconds(text.cast(pa.timestamp("ns", "UTC" if zoned else None)))
        except pa.ArrowException as error:
            raise SportsimError(f"{cause}, or times such as 12:03.4 or 2024-01-31 15:00:03.4") from error
    fields = InputTable(
        list("hms"), table.rows, lambda part: pc.replace_substring(pc.struct_field(parts, part), ",", ".")
    )
    return 3600 * np.nan_to_num(fields.numbers("h")) + 60 * fields.numbers("m") + fields.numbers("s")


def _seconds(column: pa.ChunkedArray) -> np.ndarray:
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}.get(getattr(column.type, "unit", ""), np.nan)
    ticks = column.cast(pa.int64() if column.type.bit_width == 64 else pa.int32())
    return pc.subtract(ticks, pc.min(ticks)).cast(pa.float64(), safe=False).to_numpy() / per_second


def unrounded(clock: np.ndarray, time: np.ndarray, hz: float) -> np.ndarray:
    """(N,) a clock that ticks less often than frames come, made to fall at every frame while it runs.

    A reading that lasts longer than its tick is left as it is: there the clock has stopped.
    """
    first = np.flatnonzero(np.diff(clock, prepend=np.nan) != 0)
    drop = -np.diff(clock[first], append=np.nan)
    ticks = (drop > 0) & (drop < COARSEST_TICK)
    if not ticks.any() or np.quantile(drop[ticks], 0.75) < 1.1 / hz:
        return clock
    counts = np.diff(first, append=len(clock))
    held = time[first + counts - 1] - time[first] + 1 / hz
    tick = np.where(ticks, drop, np.minimum(held, drop[ticks].max()))
    # A reading that is cut short by the start of tracking was shown for some time before it.
    whole = np.maximum(held, tick)
    since = time - np.repeat(time[first] + held - whole, counts)
    return clock - since * np.repeat(tick / whole * (held < tick + 1.5 / hz), counts)


def timeline(
    period: np.ndarray,
    frame: np.ndarray | None,
    time: np.ndarray | None,
    hz: float | None,
    as_frames: str = "",
) -> tuple[np.ndarray, float]:
    """(N,) rising seconds and the rate, from the distinct frames of a clip in order.

    Times, in seconds or milliseconds, are used where they tell frames apart. Otherwise frames are counted at `hz`.
    `as_frames` is the option that would read the times as frame numbers.
    """
    within = np.diff(period) == 0
    if not within.any():
        return PERIOD_BREAK * np.arange(len(period)), hz or 1.0
    steps = np.full(len(within), np.nan) if time is None else np.diff(time)
    known = within & np.isfinite(steps)
    if known.sum() > within.sum() / 2 and (steps[known] > 0).mean() > 0.95:
        counts_frames = np.median(steps[known]) == 1
        steps = steps / (1000 if np.median(steps[known]) > 2 else 1)
        usual = np.quantile(steps[known], 0.5, method="lower")
        # The mean, because times may be rounded.
        found = 1 / steps[known & (steps > usual / 2) & (steps < usual * 1.6)].mean()
        found = float(round(found) if abs(round(found) / found - 1) < 5e-4 else round(found, 4))
        if hz and abs(found / hz - 1) > RATE_SLACK:
            advice = f"if they count frames, pass {as_frames}" if counts_frames else f"pass --hz {found:g}"
            raise SportsimError(f"its times step at {found:.4g} Hz, not at the {hz:g} Hz stated; {advice}")
        hz = hz or found
    elif frame is None:
        raise SportsimError("its times do not tell one frame from the next")
    elif hz is None:
        raise SportsimError("has frame numbers, but no times that tell its rate; give the rate with --hz")
    else:
        steps[:] = np.nan
    check_rate(hz)
    if frame is not None:  # it also bridges any times that are blank
        counted = np.diff(frame) / np.quantile(np.diff(frame)[within], 0.5, method="lower") / hz
        steps = np.where(np.isfinite(steps), steps, counted)
    return np.append(0, np.cumsum(np.where(within & (steps > 0), steps, PERIOD_BREAK))), hz
