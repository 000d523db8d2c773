"""From votes to Table 1 of Zheng et al., and the checks that go with it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct

from sportsim.study import statistics
from sportsim.study.folder import Study, open_study
from sportsim.study.statistics import Interval
from sportsim.study.votes import Judge, Vote, Votes


class Comparison(Struct):
    """The cases that `source` won, tied and lost, each by the majority of its judges."""

    source: str
    against: str
    wins: int
    ties: int
    losses: int
    gain: float  # (wins - losses) / cases
    interval: Interval
    p: float
    mean_vote: float  # of every vote, counted as 1, 0 or -1
    votes: int


class SideBias(Struct):
    left: int
    right: int
    left_share: float
    interval: Interval
    p: float


class Score(Struct):
    source: str
    score: float
    interval: Interval


class GroupResults(Struct):
    judges: int
    votes: int
    comparisons: list[Comparison]
    agreement: float | None
    alpha: float | None
    side_bias: SideBias | None
    bradley_terry: list[Score]  # best first; empty with fewer than three sources


class JudgeResults(Struct):
    number: int
    name: str
    group: str
    origin: str
    answered: int
    checks_failed: int
    counted: bool
    comment: str


class StudyResults(Struct):
    pairs: int
    groups: dict[str, GroupResults]  # "expert", "non-expert" and "all", if they have votes that count
    judges: list[JudgeResults]  # those who voted
    notes: list[str]


def study_results(study: Study | str | Path, *, allowed_failures: int = 0) -> StudyResults:
    """Wins, ties and losses for each group of judges, with tests, intervals, agreement and side bias.

    Args:
        study: The study, or its folder.
        allowed_failures: How many attention checks a judge may fail and still count.
    """
    study = open_study(study)
    with Votes(study) as database:
        votes, judges = database.all(), database.judges()
    return results_of(study, judges, votes, allowed_failures)


def results_of(
    study: Study, judges: Sequence[Judge], votes: Sequence[Vote], allowed_failures: int
) -> StudyResults:
    checks = set(study.checks)
    answered = Counter(vote.judge for vote in votes)
    failed = Counter(vote.judge for vote in votes if vote.pair in checks and vote.sign < 1)
    panel = [
        JudgeResults(n, name, group, origin, answered[n], failed[n], failed[n] <= allowed_failures, comment)
        for n, origin, _, name, group, _, comment in judges
        if answered[n]
    ]
    groups = {}
    for name in ("expert", "non-expert", "all"):
        members = {judge.number for judge in panel if judge.counted and name in (judge.group, "all")}
        if counted := [vote for vote in votes if vote.judge in members and vote.pair not in checks]:
            groups[name] = _group_results(study, counted)
    return StudyResults(len(study.key.pairs), groups, panel, study.key.notes)


def _group_results(study: Study, votes: list[Vote]) -> GroupResults:
    signs = defaultdict(list)
    for vote in votes:
        signs[vote.pair].append(vote.sign)
    comparisons = [
        _comparison(sources, judged)
        for sources, pairs in study.comparisons.items()
        if (judged := [signs[pair] for pair in pairs if pair in signs])
    ]
    return GroupResults(
        len({vote.judge for vote in votes}),
        len(votes),
        comparisons,
        *statistics.agreement(list(signs.values())),
        _side_bias(votes),
        _scores(study, signs),
    )


def _comparison(sources: tuple[str, str], cases: list[list[int]]) -> Comparison:
    majorities = [int(np.sign(sum(signs))) for signs in cases]
    wins, ties, losses = (majorities.count(outcome) for outcome in (1, 0, -1))
    votes = sum(map(len, cases))
    return Comparison(
        *sources,
        wins,
        ties,
        losses,
        gain=(wins - losses) / len(cases),
        interval=statistics.gain_interval(wins, ties, losses),
        p=statistics.sign_test(wins, losses),
        mean_vote=sum(map(sum, cases)) / votes,
        votes=votes,
    )


def _side_bias(votes: list[Vote]) -> SideBias | None:
    left, right = (sum(vote.choice == side for vote in votes) for side in ("left", "right"))
    if not (decided := left + right):
        return None
    interval = statistics.share_interval(left, decided)
    return SideBias(left, right, left / decided, interval, statistics.sign_test(left, right))


def _scores(study: Study, signs: dict[int, list[int]]) -> list[Score]:
    pairs = {number: study.key.pairs[number] for number in signs}
    sources = sorted({source for pair in pairs.values() for source in pair.sources})
    if len(sources) < 3:
        return []
    cases = {case: i for i, case in enumerate(sorted({pair.case for pair in pairs.values()}))}
    wins = np.zeros((len(cases), len(sources), len(sources)))
    for number, pair in pairs.items():
        first, second = map(sources.index, pair.sources)
        count, lead = len(signs[number]), sum(signs[number])
        wins[cases[pair.case], [first, second], [second, first]] = (count + lead) / 2, (count - lead) / 2
    if (fitted := statistics.bradley_terry(wins)) is None:
        return []
    rows = zip(sources, fitted[0].tolist(), fitted[1].tolist(), strict=True)
    return sorted((Score(name, score, tuple(span)) for name, score, span in rows), key=lambda s: -s.score)
