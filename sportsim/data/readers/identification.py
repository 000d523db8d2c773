"""Identifying a file's sport and coordinate system: the one that the evidence leaves, or else an error."""

from collections.abc import Iterable
from itertools import product

import numpy as np

from sportsim.data.readers import evidence
from sportsim.data.readers.coordinates import AXES, ORIGINS, SHARES, UNITS, CoordinateSystem
from sportsim.data.readers.evidence import MotionSample
from sportsim.data.readers.options import ImportOptions
from sportsim.errors import SportsimError
from sportsim.sports import SPORTS, Sport, get_sport

# These are on the scale of `evidence.misfit`, which is twice a negative log-likelihood.
CLEAR_LEAD = 4.0  # by which one system must beat every other
WORST_FIT = 14.0  # beyond which a system is taken only if it is stated
_OTHER_UNITS, _RARE, _FORMATS_OWN = 3.0, 6.5, -6.0  # added, for how seldom such a system is used
_YARD_FIELDS = {"soccer": [(120.0, 80.0)]}  # that are in wide use
_JUST_OUTSIDE = 0.02  # of the field's width: how far beyond a line players often stand
RATE_ADVICE = "the rate (--hz) is probably wrong"


def identify(
    sample: MotionSample,
    options: ImportOptions,
    usual: CoordinateSystem | None = None,
    rate_advice: str = RATE_ADVICE,
) -> CoordinateSystem:
    """The system that agrees with `options` and clearly explains the sample best.

    Args:
        sample: What the file holds.
        options: What the user stated.
        usual: The system that the file's format normally has. It also fixes the sport.
        rate_advice: What to tell the user if players move at an impossible speed.
    """
    sports = [usual.sport] if usual else _sports(sample, options)
    extent, misfits, costs = evidence.extent_of(sample.teams), {}, {}
    for system in (system for sport in sports for system in _systems(sport, options)):
        if evidence.fits_field(placed := system.convert(extent), system.sport):
            ball, teams = system.convert(sample.ball), system.convert(sample.teams)
            misfits[system] = evidence.misfit(teams, placed, sample.seconds, system.sport)
            aimlessness = evidence.aimlessness(ball, teams, system.sport)
            distortion = evidence.distortion(system.rescale(sample.swerves))
            costs[system] = misfits[system] + aimlessness + distortion + _rarity(system, options, usual)
    ranked = sorted(costs, key=costs.__getitem__)
    if ranked and not (usual or options.sport):
        _check_keepers(sample, ranked[0])

    def pace(system: CoordinateSystem) -> float:
        return evidence.pace(system.rescale(sample.velocities), system.sport)

    def leaders(systems: list[CoordinateSystem]) -> list[CoordinateSystem]:
        possible = [s for s in systems if evidence.fits_pace(pace(s), sample.seconds, s.sport)]
        return [s for s in possible if costs[s] < costs[possible[0]] + CLEAR_LEAD]

    def advice(systems: list[CoordinateSystem]) -> str:
        return " or ".join(_as_options(system, ranked, options) for system in systems[:4])

    (left, top), (right, bottom) = extent
    span = f"players span x {left:.4g} to {right:.4g} and y {top:.4g} to {bottom:.4g}"
    allowed = [system for system in ranked if _agrees(system, options)]
    plausible = [system for system in ranked if misfits[system] < WORST_FIT]
    insists = options.units and options.origin
    if not allowed or (plausible and not insists and not set(plausible) & set(allowed)):
        stated = {"units": options.units, "origin": options.origin, "long-axis": options.long_axis}
        given = "".join(f" --{name} {value}" for name, value in stated.items() if value)
        others = leaders(plausible)
        sport = sports[0]
        convert = (
            f"convert them to {sport.unit} from a corner of a field of {sport.length:g} by {sport.width:g}"
        )
        raise SportsimError(
            f"{span}, which does not fit a {' or '.join(s.name for s in sports)} field{given and ' with'}{given}; "
            + (f"try {advice(others)}" if others else convert)
        )
    best, rivals = allowed[0], leaders(allowed)
    if best not in rivals:
        others = [s for s in leaders(plausible) if s.units != best.units]
        raise SportsimError(
            f"at {sample.hz:.4g} Hz and in {best.units}, players' top tenth of speeds starts at {pace(best):.2g} m/s,"
            f" where about 4 is usual; {rate_advice}{f', or try {advice(others)}' if others else ''}"
        )
    if len(rivals) == 1 and not (options.units or options.field):
        rivals += [system for system in allowed if _may_be_yards(best, system, extent, sample.seconds)]
    if len(rivals) > 1:
        raise SportsimError(f"{span}, which can be read in several ways; say which: {advice(rivals)}")
    if _is_rare(best, options) or not (insists or best in plausible):
        raise SportsimError(f"{span}, which may be {best}; if it is, pass {advice([best])}")
    return best


def _may_be_yards(
    best: CoordinateSystem, other: CoordinateSystem, extent: np.ndarray, seconds: float
) -> bool:
    """Whether a long recording is too long and too wide for the field in metres, but fits it in yards."""
    return (
        seconds >= evidence.GAME_SECONDS
        and (best.units, other.units, other.field) == ("m", "yd", None)
        and (best.sport, best.origin, best.long_axis) == (other.sport, other.origin, other.long_axis)
        and bool((evidence.overshoots(best.convert(extent), best.sport) > _JUST_OUTSIDE).all())
        and bool((evidence.overshoots(other.convert(extent), best.sport) < 2 * _JUST_OUTSIDE).all())
    )


def _sports(sample: MotionSample, options: ImportOptions) -> list[Sport]:
    """The registered sports that have teams of this size. Some players may be off camera, or on the bench."""
    if options.sport:
        return [get_sport(options.sport)]
    counts = np.sort(np.isfinite(sample.teams[..., 0]).sum(-1))  # (S, 2) the smaller team first
    fewer, seen = np.quantile(counts, 0.75, axis=0, method="nearest")
    sizes = {sport.team_size for sport in SPORTS.values()}
    size = min((size for size in sizes if size >= seen), default=max(sizes))
    # Teams that are not both whole may be what a camera shows of larger ones.
    sports = [s for s in SPORTS.values() if s.team_size == size or (s.team_size > size and fewer < size)]
    sports.sort(key=lambda sport: sport.team_size)
    if seen < 0.8 * size and not np.ptp(counts, axis=0).any():  # a camera would show now more and now fewer
        raise SportsimError(
            f"has {seen} players a side throughout, which no registered sport has; add its sport with"
            f" `register_sport` or, if it is part of a game of {sports[0].name}, pass --sport {sports[0].name}"
        )
    return sports


def _check_keepers(sample: MotionSample, system: CoordinateSystem) -> None:
    """Two keepers are always over half the field apart, which tells soccer from American football."""
    places, sport = evidence.keeper_places(system.convert(sample.teams), system.sport), system.sport
    if len(places) == 2 and places[0][0] + places[1][0] > 0.5:
        raise SportsimError(
            f"has teams as large as {sport.name}'s, but no keepers near the goals, so it seems to be another sport;"
            " add that with `register_sport`, and name it as the `sport` of `import_files`"
        )


def _systems(sport: Sport, options: ImportOptions) -> Iterable[CoordinateSystem]:
    for units, origin, axis in product(UNITS, ORIGINS, AXES):
        field = None if units in SHARES else options.field
        if field and not options.units:  # then it is stated in the sport's own unit
            unit = CoordinateSystem(sport, units, origin).unit_length
            field = (field[0] / unit, field[1] / unit)
        for size in [field, *([] if field else _other_fields(sport, units, origin))]:
            yield CoordinateSystem(sport, units, origin, axis, size, options.flip_y)


def _other_fields(sport: Sport, units: str, origin: str) -> list[tuple[float, float]]:
    """Sizes that sources often give the field, which a user would have to state with `--field`."""
    if (units, origin) == ("yd", "corner") and sport.name in _YARD_FIELDS:
        return _YARD_FIELDS[sport.name]
    if units != sport.unit:
        return []
    tenths, by_length = (10.0 * sport.length, 10.0 * sport.width), (1.0, sport.width / sport.length)
    return [tenths, by_length] if origin == "corner" else [tenths]


def _agrees(system: CoordinateSystem, options: ImportOptions) -> bool:
    if options.units and system.field and not options.field:
        return False
    stated = {name: getattr(options, name) for name in ("units", "origin", "long_axis")}
    return all(value in (None, getattr(system, name)) for name, value in stated.items())


def _is_rare(system: CoordinateSystem, options: ImportOptions) -> bool:
    """Whether it differs too little from others, such as pixels or a larger field, to be taken unasked."""
    odd_units = system.units in ("yd", "in") and system.units != (options.units or system.sport.unit)
    odd_field = system.field is not None and not options.field
    return odd_units or odd_field or (system.origin == "target" and not options.origin)


def _rarity(system: CoordinateSystem, options: ImportOptions, usual: CoordinateSystem | None) -> float:
    if usual and (system.units, system.origin, system.long_axis) == (usual.units, usual.origin, "x"):
        return _FORMATS_OWN
    odd_percent = system.units == "percent" and system.origin != "corner"
    oddities = _is_rare(system, options) + odd_percent + (system.long_axis == "y")
    other_units = system.units != system.sport.unit or (system.field is not None and not options.field)
    return _OTHER_UNITS * other_units + _RARE * oddities


def _as_options(system: CoordinateSystem, fitting: list[CoordinateSystem], options: ImportOptions) -> str:
    """The options that leave only `system` of those that fit."""
    words = f"--units {system.units} --origin {system.origin}"
    if system.field:
        words += " --field {:.6g}x{:.6g}".format(*system.field)
    twins = (other for other in fitting if (other.units, other.origin) == (system.units, system.origin))
    if options.long_axis or any(twin.long_axis == "y" for twin in twins):
        words += f" --long-axis {system.long_axis}"
    return f"--sport {system.sport.name} {words}" if any(s.sport != system.sport for s in fitting) else words
