"""Making a study's folder from policies and plays."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from sportsim._util.files import expanded
from sportsim._util.outputs import check_folder, writing_folder
from sportsim._util.progress import Progress
from sportsim.data.replays import Replays, load_replays
from sportsim.data.windows import Windows
from sportsim.errors import SportsimError
from sportsim.evaluation.protocols.held_out import choose_plays
from sportsim.games.registry import get_rules
from sportsim.models.matchups import shared_hz
from sportsim.sim.rollouts.starts import WholePlays
from sportsim.sim.rules import Rules
from sportsim.study.cases import as_shown, candidates, continuations, draw_cases, scrambled
from sportsim.study.clips import Camera, make_alike, write_clip
from sportsim.study.folder import (
    CLIPS,
    FORMAT,
    KEY,
    REPLAY,
    SCRAMBLED,
    STUDY,
    VERSION,
    VOTES,
    Case,
    Pair,
    Study,
    StudyKey,
    encode_key,
    open_study,
)
from sportsim.study.presets import Design, design_of
from sportsim.study.sources import Matchups, StudySource, load_study_sources, playing_policies, with_ball
from sportsim.study.votes import Votes

_CHECK_STEPS = 40  # under rules, the most frames that an attention check runs on for


def build_study(
    sources: Sequence[StudySource],
    replays: Replays | str | Path,
    out: str | Path,
    *,
    preset: str = "zheng",
    cases: int | None = None,
    burn_in: int | None = None,
    steps: int | None = None,
    drive: Sequence[str] | None = None,
    rules: Rules | str | None = None,
    all_pairs: bool = False,
    same_cases: bool = False,
    checks: int = 0,
    split: str | None = None,
    width: int = 960,
    seed: int = 0,
    device: str = "cpu",
    overwrite: bool = False,
    progress: Progress = lambda *_: None,
) -> Study:
    """Draw cases by seed, and film pairs of clips that share a burn-in, for judges to compare blind.

    Args:
        sources: Two or more policies, matchups such as {"offense": "playmaker", "defense": "velocity"}, or
            "replay" for real play. The first is compared with each other one.
        replays: The plays, or their store's path or name.
        out: The study's folder.
        preset: "zheng", where one attacker moves on and the rest stand still, or "team", where all move. It
            gives the defaults of the next four.
        cases: How many cases each comparison has.
        burn_in: How many real frames open each clip.
        steps: How many frames follow them. Under rules, by default, the possession from the play's opening.
        drive: The agents or groups that move on. If all the players do, so does the ball.
        rules: Rules that every source plays under, such as "possession". Everyone must move on. So that no ending
            gives a source away, a case's clips all stop where the shortest of their possessions does.
        all_pairs: Whether every source is compared with every other.
        same_cases: Whether comparisons share their cases. A judge then sees some clips again, and may learn them.
        checks: How many attention checks to mix in.
        split: The split to draw from. The default is the test plays that no policy of any source was trained on.
        width: The width in pixels of the frame that clips are cut from.
        seed: The seed of the cases and of the policies' samples.
        device: The torch device that runs the policies.
        overwrite: Whether to replace a study in `out`. One that has votes is never replaced.
        progress: Called with a task's name, how many clips are done, and how many there are.
    """
    out, replays = expanded(out), load_replays(replays)
    check_folder(out, overwrite, STUDY)
    _check_no_votes(out)
    design = design_of(preset, cases=cases, burn_in=burn_in, steps=steps, drive=drive or None)
    sport, rules = replays.sport, get_rules(rules, replays.sport.name)
    movers = candidates(sport, design)
    if with_ball(movers, sport) == sport.select("all"):
        design = replace(design, drive=("all",))
    elif rules:
        raise SportsimError(
            "under rules nobody can be shown standing still; use --preset team, with no --drive"
        )
    matchups = load_study_sources(sources, sport, movers, bool(rules))
    names, hz = (
        list(matchups),
        shared_hz((d for m in matchups.values() for d in m.values()), sport, bool(rules)),
    )
    policies, whole = (
        playing_policies(matchups, sport, hz, design.burn_in, bool(rules)),
        bool(rules) and not steps,
    )
    if rules and whole:
        design = replace(design, steps=math.ceil(rules.clock * hz))
    camera = Camera(sport, hz, design.burn_in, width)

    comparisons = list(combinations(names, 2))[: None if all_pairs else len(names) - 1]
    pairs = _pairs(comparisons, design.cases, same_cases, checks)
    chosen, rng = choose_plays(replays, split, policies), np.random.default_rng(seed)
    windows, needed = _windows(chosen.replays, design, hz, whole), 1 + max(pair.case for pair in pairs)
    drawn = list(draw_cases(windows, design, needed, rng).items())
    if len(drawn) < needed:
        size, options = ("a possession", "") if whole else (f"{windows.length} frames", " or --steps")
        raise SportsimError(
            f"the study needs {needed} cases of {size}, and the plays have {len(drawn)} "
            f"(--split {chosen.split}); lower --cases{options}, or use more plays"
            + (", or share cases with --same-cases" if len(comparisons) > 1 and not same_cases else "")
        )
    notes = chosen.notes
    if (plays := len({case.play for _, case in drawn})) < needed:
        notes.append(f"The {needed} cases come from only {plays} plays, so they are not fully independent.")
    tracks = _tracks(pairs, matchups, windows, drawn, design.burn_in, rules, rng, device)
    generated = np.array([len(track) for track in tracks.values()]) - design.burn_in
    if rules:
        notes.append(
            "Under rules, a case's clips stop where the shortest of their possessions does: "
            f"{generated.min() / hz:.1f} to {generated.max() / hz:.1f} seconds after the burn-in."
        )

    key = StudyKey(
        FORMAT,
        VERSION,
        secret=secrets.token_hex(32),
        sport=sport.name,
        replays=chosen.replays.digest,
        preset=preset,
        seed=seed,
        hz=hz,
        burn_in=design.burn_in,
        steps=int(generated.max()),
        cases=[case for _, case in drawn],
        pairs=pairs,
        notes=notes,
    )
    with writing_folder(out, overwrite, STUDY) as draft:
        _write(Study(draft, key), tracks, camera, progress)
        _check_no_votes(out)
        (out / VOTES).unlink(missing_ok=True)  # it is empty, and belongs to the old key
    return Study(out.resolve(), key)


def _check_no_votes(out: Path) -> None:
    if (out / VOTES).exists():
        with Votes(open_study(out)) as votes:
            if count := len(votes.all()):
                raise SportsimError(
                    f"{out} holds {count} votes, which are never overwritten; choose another path"
                )


def _windows(replays: Replays, design: Design, hz: float, whole: bool) -> Windows:
    length = design.burn_in + design.steps
    if whole:
        return replace(WholePlays.of(replays, hz, design.burn_in), length=length)
    # Windows never overlap, or one case's opening would show how another really went on.
    return replays.windows(length, length, hz)


def _pairs(comparisons: list[tuple[str, str]], cases: int, same_cases: bool, checks: int) -> list[Pair]:
    """The questions, with clips named at random."""
    asked = [
        (case if same_cases else case * len(comparisons) + turn, sources, False)
        for turn, sources in enumerate(comparisons)
        for case in range(cases)
    ]
    used = len({case for case, *_ in asked})
    asked += [(used + check, (REPLAY, SCRAMBLED), True) for check in range(checks)]
    names = {(case, source): secrets.token_hex(8) for case, sources, _ in asked for source in sources}
    return [Pair(case, (a, b), (names[case, a], names[case, b]), check) for case, (a, b), check in asked]


def _tracks(
    pairs: list[Pair],
    matchups: Matchups,
    windows: Windows,
    drawn: list[tuple[int, Case]],
    burn_in: int,
    rules: Rules | None,
    rng: np.random.Generator,
    device: str,
) -> dict[str, np.ndarray]:
    """What each clip shows, by its name."""
    real = windows.read_truth(np.array([number for number, _ in drawn]), burn_in)
    made = {(case, REPLAY): track for case, track in enumerate(real)}
    for name, drivers in matchups.items():
        # Rules carry the ball in their own way, so under them real play is simulated too, or it would stand out.
        if name == REPLAY and not rules:
            continue
        own = sorted({pair.case for pair in pairs if name in pair.sources and not pair.check})
        seed = int(rng.integers(2**31))
        rolled = continuations(name, drivers, windows, [drawn[i] for i in own], burn_in, rules, seed, device)
        made |= {(case, name): track for case, track in zip(own, rolled, strict=True)}
    for case in (pair.case for pair in pairs if pair.check):
        leaps = scrambled(real[case], burn_in, windows.store.sport, rng)
        made[case, SCRAMBLED] = leaps[: burn_in + _CHECK_STEPS] if rules else leaps
    ends = [windows.length] * len(drawn)
    for (case, _), track in made.items():
        ends[case] = min(ends[case], len(track))
    return {
        clip: as_shown(
            made[pair.case, source][: ends[pair.case]],
            real[pair.case, : ends[pair.case]],
            drawn[pair.case][1],
            burn_in,
        )
        for pair in pairs
        for source, clip in zip(pair.sources, pair.clips, strict=True)
    }


def _write(study: Study, tracks: dict[str, np.ndarray], camera: Camera, progress: Progress) -> None:
    (study.path / CLIPS).mkdir()
    moving = {clip: study.key.cases[pair.case].moving for pair in study.key.pairs for clip in pair.clips}
    # In the order of their random names, so that the order of the files on disk says nothing.
    for done, clip in enumerate(sorted(tracks)):
        progress("filming", done, len(tracks))
        marked = moving[clip][0] if len(moving[clip]) == 1 else None
        write_clip(study.clip(clip), camera.pictures(tracks[clip], marked))
    make_alike([study.clip(clip) for clip in sorted(tracks)])
    (study.path / KEY).touch(0o600)
    (study.path / KEY).write_bytes(encode_key(study.key))
