"""A study's results and votes, laid out for people to read."""

from collections.abc import Iterator
from pathlib import Path

from sportsim._util.files import expanded
from sportsim._util.outputs import writing_file
from sportsim.errors import SportsimError
from sportsim.study.folder import Study, open_study
from sportsim.study.results import GroupResults, StudyResults, results_of
from sportsim.study.sheets import write_sheet
from sportsim.study.statistics import Interval
from sportsim.study.votes import Votes

type Lines = list[list[str]]
GROUP_NAMES = {"expert": "Experts", "non-expert": "Non-experts", "all": "All"}
NONE = "-"


def tables(results: StudyResults) -> Iterator[tuple[str, Lines]]:
    """Each table's title, then its heading and rows."""
    groups = {GROUP_NAMES[name]: group for name, group in results.groups.items()}
    if groups:
        yield "Preference, by the majority of judges on each case", _table_one(groups)
        yield "Significance", _significance(groups)
        yield "Agreement and side bias", _panels(groups)
    scores = [
        [score.source, name, f"{score.score:.2f}", _span(score.interval)]
        for name, group in groups.items()
        for score in group.bradley_terry
    ]
    if scores:
        yield "Bradley-Terry scores, in log-odds", [["Source", "Judges", "Score", "95% interval"], *scores]
    if results.judges:
        yield "Judges", _judges(results)


def _table_one(groups: dict[str, GroupResults]) -> Lines:
    lines = [["Comparison", *(text for name in groups for text in (f"{name} (W/T/L)", " (gain)"))]]
    by_group = [{(row.source, row.against): row for row in group.comparisons} for group in groups.values()]
    for sources in by_group[-1]:
        lines.append([" vs ".join(sources)])
        for row in (rows.get(sources) for rows in by_group):
            lines[-1] += [f"{row.wins}/{row.ties}/{row.losses}", f"{row.gain:.2f}"] if row else [NONE, NONE]
    return lines


def _significance(groups: dict[str, GroupResults]) -> Lines:
    rows = [
        [f"{row.source} vs {row.against}", name, _span(row.interval), f"{row.p:.2g}", f"{row.mean_vote:.2f}"]
        for name, group in groups.items()
        for row in group.comparisons
    ]
    return [["Comparison", "Judges", "Gain (95% interval)", "Sign test (p)", "Mean vote"], *rows]


def _panels(groups: dict[str, GroupResults]) -> Lines:
    lines = [["Judges", "Count", "Votes", "Agreement", "Alpha", "Chose left", " (95% interval)", " (p)"]]
    for name, group in groups.items():
        agreeing = [NONE if value is None else f"{value:.2f}" for value in (group.agreement, group.alpha)]
        bias = group.side_bias
        sides = [f"{bias.left_share:.2f}", _span(bias.interval), f"{bias.p:.2g}"] if bias else [NONE] * 3
        lines.append([name, str(group.judges), str(group.votes), *agreeing, *sides])
    return lines


def _judges(results: StudyResults) -> Lines:
    lines = [["Judge", "Group", "Voted on", "Answered", "Checks failed", "Counted"]]
    for judge in results.judges:
        # A terminal would obey the control characters in a name.
        name = "".join(letter if letter.isprintable() else " " for letter in judge.name[:40])
        progress = f"{judge.answered}/{results.pairs}", str(judge.checks_failed)
        counted = "yes" if judge.counted else "no"
        lines.append([f"{judge.number} {name}", judge.group, judge.origin, *progress, counted])
    return lines


def _span(interval: Interval) -> str:
    return "{:.2f} to {:.2f}".format(*interval)


def save_votes(
    study: Study | str | Path, out: str | Path, *, allowed_failures: int = 0, overwrite: bool = False
) -> None:
    """Write a CSV file with a row for each vote. It names the sources, so it is not for judges."""
    study, out = open_study(study), expanded(out)
    if out.suffix.lower() != ".csv":  # which also keeps it off the study's own files
        raise SportsimError(f"the votes are written as CSV; end {out} with .csv")
    with Votes(study) as database:
        votes, joined = database.all(), database.judges()
    judges = {judge.number: judge for judge in results_of(study, joined, votes, allowed_failures).judges}
    header = "judge name group origin counted case play check left right choice preferred seconds replays at comment"
    rows: list[tuple] = [tuple(header.split())]
    for vote in votes:
        judge, pair = judges[vote.judge], study.key.pairs[vote.pair]
        who = judge.number, judge.name, judge.group, judge.origin, judge.counted
        case = pair.case, study.key.cases[pair.case].play, pair.check
        sides = pair.sources[::-1] if vote.flipped else pair.sources
        answer = vote.choice, pair.sources[vote.sign < 0] if vote.sign else "", vote.seconds, vote.replays
        rows.append((*who, *case, *sides, *answer, vote.at, judge.comment))

    def has_our_header(file: Path) -> bool:
        with file.open("rb") as opened:
            return ",".join(rows[0]).encode() in opened.readline(1000)

    with writing_file(out, overwrite, has_our_header) as draft:
        write_sheet(draft, rows)
