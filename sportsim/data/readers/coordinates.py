"""How a source's coordinates lie on the field. Data that fits no reading of them, or several, is refused."""

from dataclasses import dataclass

import numpy as np

from sportsim.data.readers.options import ORIGINS, SHARES, UNITS, ImportOptions
from sportsim.errors import SportsimError
from sportsim.sports import BASKETBALL, Sport
from sportsim.sports.units import METRES

MARGIN = 0.12  # of the field's width: how far beyond the lines all but the odd position lies
LEAST_SPREAD = 1 / 3  # of the field's width
# The speed that players pass a tenth of the time, in m/s. It is near 4 in a game of either sport, but a clip
# may be all standing or all running.
CLIP_PACE, GAME_PACE = (0.8, 8.5), (1.9, 6.5)
GAME_SECONDS = 180
PACE_SECONDS = 0.2  # speeds are measured over this long, so that jitter does not count


@dataclass(frozen=True)
class MotionSample:
    """What the players do, in the source's coordinates."""

    points: np.ndarray  # (R, 2)
    velocities: np.ndarray  # (S, 2) per second
    seconds: float
    hz: float


@dataclass(frozen=True)
class CoordinateSystem:
    units: str
    origin: str
    scale: np.ndarray  # (2,)
    offset: np.ndarray  # (2,)
    height_scale: float

    @classmethod
    def of(cls, sport: Sport, units: str, origin: str, options: ImportOptions) -> CoordinateSystem:
        """A field of another size is stretched to the sport's, so that lines and goals keep their places."""
        own = METRES.get(units, METRES[sport.unit]) / METRES[sport.unit]
        if units in SHARES:
            field = np.full(2, SHARES[units])
        elif options.field:
            field = np.array(options.field) / (1 if options.units else own)
        else:
            field = sport.size.astype(float) / own
        scale, offset = sport.size / field, sport.size * (0.5 if origin == "centre" else 0.0)
        if options.flip_y:
            scale[1], offset[1] = -scale[1], sport.width - offset[1]
        return cls(units, origin, scale, offset, own)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return (points * self.scale + self.offset).astype(np.float32)


def find_coordinate_system(motion: MotionSample, sport: Sport, options: ImportOptions) -> CoordinateSystem:
    """The stated units and origin if the data fits them; for those not stated, the one choice that fits."""
    extent = np.quantile(motion.points, [0.005, 0.995], axis=0, method="nearest")
    every = [CoordinateSystem.of(sport, units, origin, options) for units in UNITS for origin in ORIGINS]
    within = [p for p in every if _fits_field(p(extent), sport)]
    fitting = [p for p in within if _fits_pace(_pace(motion, p, sport), motion)]

    def as_stated(systems: list[CoordinateSystem]) -> list[CoordinateSystem]:
        return [p for p in systems if options.units in (None, p.units) and options.origin in (None, p.origin)]

    # Yards differ too little from metres to be told from them, so they are never guessed.
    allowed = [p for p in as_stated(fitting) if p.units != "yd" or options.units]
    usual = [p for p in as_stated(within) if p.units == (options.units or sport.unit)]
    chosen = [p for p in allowed if p.units == usual[0].units] if usual else allowed
    if len(chosen) == 1:
        return chosen[0]
    (left, top), (right, bottom) = extent
    span = f"players span x {left:.4g} to {right:.4g} and y {top:.4g} to {bottom:.4g}"
    if chosen:
        raise SportsimError(f"{span}, which can be read in several ways; say which: {_choices(chosen)}")
    others = [p for p in fitting if p.units != "yd"] or fitting
    if usual:
        pace = _pace(motion, usual[0], sport)
        raise SportsimError(
            f"at {motion.hz:.4g} Hz and in {usual[0].units}, players' top tenth of speeds starts at {pace:.2g} m/s,"
            f" where about 4 is usual; the rate (--hz) is probably wrong{_choices(others, ', or try ')}"
        )
    stated = "".join(
        f" --{name} {value}" for name in ("units", "origin") if (value := getattr(options, name))
    )
    raise SportsimError(
        f"{span}, which does not fit a {sport.name} field{f' with{stated}' if stated else ''}; "
        + (
            _choices(others, "try ")
            or "check --units, --origin, --field and --hz, and that x runs lengthwise"
        )
    )


def check_feet(positions: np.ndarray) -> None:
    """For the formats that are always in feet on a basketball court: refuse (T, K, 2) positions that cannot be."""
    margin = MARGIN * BASKETBALL.width
    astray = ((positions < -margin) | (positions > BASKETBALL.size + margin)).any(-1)
    if astray.mean() > 0.25 or np.fmax.reduce(positions[..., 1], axis=None) < LEAST_SPREAD * BASKETBALL.width:
        raise SportsimError("is not in feet from a corner of a 94 by 50 court, as its format must be")


def _choices(systems: list[CoordinateSystem], lead: str = "") -> str:
    listed = " or ".join(f"--units {p.units} --origin {p.origin}" for p in systems)
    return listed and lead + listed


def _fits_field(extent: np.ndarray, sport: Sport) -> bool:
    margin = MARGIN * sport.width
    inside = (extent > -margin).all() and (extent < sport.size + margin).all()
    return bool(inside and np.ptp(extent[:, 1]) >= LEAST_SPREAD * sport.width)


def _pace(motion: MotionSample, system: CoordinateSystem, sport: Sport) -> float:
    if not len(motion.velocities):
        return np.nan
    speeds = np.linalg.norm(motion.velocities * system.scale, axis=-1)
    return float(np.quantile(speeds, 0.9)) * METRES[sport.unit]


def _fits_pace(pace: float, motion: MotionSample) -> bool:
    slowest, fastest = GAME_PACE if motion.seconds >= GAME_SECONDS else CLIP_PACE
    return not (pace < slowest or pace > fastest)
