"""Making a study's folder from policies and plays."""

import secrets
from collections.abc import Sequence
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
from sportsim.models.loading import PolicySource, load_policy
from sportsim.sim.policy import Policy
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
from sportsim.study.presets import design_of
from sportsim.study.votes import Votes


def build_study(
    sources: Sequence[PolicySource],
    replays: Replays | str | Path,
    out: str | Path,
    *,
    preset: str = "zheng",
    cases: int | None = None,
    burn_in: int | None = None,
    steps: int | None = None,
    drive: Sequence[str] | None = None,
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
        sources: Two or more policies, or "replay" for real play. The first is compared with each other one.
        replays: The plays, or their store's path or name.
        out: The study's folder.
        preset: "zheng", where one attacker moves on and the rest stand still, or "team", where all move. It
            gives the defaults of the next four.
        cases: How many cases each comparison has.
        burn_in: How many real frames open each clip.
        steps: How many frames follow them.
        drive: The agents or groups that move on.
        all_pairs: Whether every source is compared with every other.
        same_cases: Whether comparisons share their cases. A judge then sees some clips again, and may learn them.
        checks: How many attention checks to mix in.
        split: The split to draw from. The default is the test plays that no source was trained on.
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
    sport, (names, policies) = replays.sport, _load(sources, replays.sport.name)
    hz = next((policy.hz for policy in policies.values() if policy.hz), sport.hz)
    for policy in policies.values():
        policy.check_fit(sport, hz, design.burn_in, candidates(sport, design))
    camera = Camera(sport, hz, design.burn_in, width)

    comparisons = list(combinations(names, 2))[: None if all_pairs else len(names) - 1]
    pairs = _pairs(comparisons, design.cases, same_cases, checks)
    chosen, rng = choose_plays(replays, split, policies), np.random.default_rng(seed)
    length = design.burn_in + design.steps
    # Windows never overlap, or one case's opening would show how another really went on.
    windows, needed = chosen.replays.windows(length, length, hz), 1 + max(pair.case for pair in pairs)
    drawn = list(draw_cases(windows, design, needed, rng).items())
    if len(drawn) < needed:
        raise SportsimError(
            f"the study needs {needed} cases of {length} frames, and the plays have {len(drawn)} "
            f"(--split {chosen.split}); lower --cases or --steps, or use more plays"
            + (", or share cases with --same-cases" if len(comparisons) > 1 and not same_cases else "")
        )
    notes = chosen.notes
    if (plays := len({case.play for _, case in drawn})) < needed:
        notes.append(f"The {needed} cases come from only {plays} plays, so they are not fully independent.")
    tracks = _tracks(pairs, policies, windows, drawn, design.burn_in, rng, device)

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
        steps=design.steps,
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


def _load(sources: Sequence[PolicySource], sport: str) -> tuple[list[str], dict[str, Policy]]:
    """Every source's name, and the policies among them."""
    loaded = [None if source == REPLAY else load_policy(source, sport=sport) for source in sources]
    names = [REPLAY if policy is None else policy.name for policy in loaded]
    if len(names) < 2 or len(set(names)) < len(names):
        raise SportsimError(
            f"a study needs two or more sources, each named once; it was given {', '.join(names)}"
        )
    return names, {name: policy for name, policy in zip(names, loaded, strict=True) if policy is not None}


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
    policies: dict[str, Policy],
    windows: Windows,
    drawn: list[tuple[int, Case]],
    burn_in: int,
    rng: np.random.Generator,
    device: str,
) -> dict[str, np.ndarray]:
    """What each clip shows, by its name."""
    real = windows.read_truth(np.array([number for number, _ in drawn]), burn_in)
    made = {(case, REPLAY): track for case, track in enumerate(real)}
    for name, policy in policies.items():
        own = sorted({pair.case for pair in pairs if name in pair.sources})
        seed = int(rng.integers(2**31))
        rolled = continuations(policy, windows, [drawn[i] for i in own], burn_in, seed, device)
        made |= {(case, name): track for case, track in zip(own, rolled, strict=True)}
    for case in (pair.case for pair in pairs if pair.check):
        made[case, SCRAMBLED] = scrambled(real[case], burn_in, windows.store.sport, rng)
    return {
        clip: as_shown(made[pair.case, source], real[pair.case], drawn[pair.case][1], burn_in)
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
