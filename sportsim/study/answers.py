"""Reading a survey platform's answers into the votes."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from sportsim._util.files import expanded
from sportsim.data.splits import canonical_id
from sportsim.errors import SportsimError
from sportsim.study.folder import Choice, Group, Study, open_study
from sportsim.study.sheets import read_sheet
from sportsim.study.survey import ITEM, items
from sportsim.study.votes import SURVEY, Judge, Vote, Votes

JUDGE_COLUMNS = ("judge", "participant", "participantid", "workerid", "respondentid", "responseid")
CHOICES: dict[str, Choice] = {"left": "left", "tie": "tie", "right": "right"}
JUDGE_GROUPS: dict[str, Group] = {"expert": "expert", "nonexpert": "non-expert"}


class Answer(NamedTuple):
    line: int
    judge: str
    group: str
    item: str
    choice: str


class Added(NamedTuple):
    votes: int
    judges: int
    repeats: int  # already stored, and counted once
    blanks: int


def add_answers(
    study: Study | str | Path, file: str | Path, *, group: str | None = None, judge_column: str | None = None
) -> Added:
    """Add a survey platform's answers to a study's votes: all of them or, on any error, none.

    Args:
        study: The study, or its folder.
        file: A CSV file with a row for each answer, or with a row for each judge and a column for each item.
        group: "expert" or "non-expert", for any judge whose group the file omits.
        judge_column: The column that tells judges apart. By default, the usual platforms' names are known.
    """
    study, file = open_study(study), expanded(file)
    trials = {item: trial for trial, item in items(study).items()}
    answers = list(_answers(file, (_plain(judge_column),) if judge_column else JUDGE_COLUMNS))
    given = [answer for answer in answers if answer.choice]
    if not given:
        raise SportsimError(f"{file} holds no answers")
    known: dict[str, tuple[Judge, dict[int, Vote]]] = {}
    new = 0
    with Votes(study) as votes, votes.together():
        for answer in given:
            where = f"{file}, line {answer.line}"
            if answer.item not in trials:
                raise SportsimError(f"{where}: {answer.item[:40]!r} is not an item of this study")
            if not (judge_id := canonical_id(" ".join(normalize("NFKC", answer.judge).split()))):
                raise SportsimError(f"{where}: the judge is missing")
            if judge_id not in known:
                judge = votes.judge(judge_id, SURVEY)
                judge = judge or votes.join(answer.judge, _group(answer.group or group, where), judge_id)
                known[judge_id] = judge, votes.of(judge)
            judge, earlier = known[judge_id]
            if answer.group and _group(answer.group, where) != judge.group:
                raise SportsimError(f"{where}: judge {answer.judge!r} is already in the group {judge.group}")
            vote = Vote(judge.number, *trials[answer.item], _one_of(CHOICES, answer.choice, "answer", where))
            if vote.pair not in earlier:
                votes.cast(vote)
                earlier[vote.pair], new = vote, new + 1
            elif earlier[vote.pair].sign != vote.sign:
                raise SportsimError(
                    f"{where}: judge {answer.judge!r} already answered that pair differently; "
                    "remove the answer, or give a different person a different id"
                )
    return Added(new, len(known), len(given) - new, len(answers) - len(given))


def _answers(file: Path, judge_columns: tuple[str, ...]) -> Iterator[Answer]:
    """From a row for each answer, or from a row for each judge with a column for each item."""

    def is_header(cells: list[str]) -> bool:
        names = set(map(_plain, cells))
        return bool(names & set(judge_columns)) and ({"item", "choice"} <= names or any(map(_item, cells)))

    sheet = read_sheet(file, is_header)
    if not sheet:
        raise SportsimError(
            f"{file} needs a header with judge, item and choice, or with judge and the items' ids; "
            "--judge-column names another column for the judge"
        )
    (_, header), *rows = sheet
    names = [_plain(cell) for cell in header]
    judge = next(name for name in judge_columns if name in names)
    for name in (judge, "group", "item", "choice"):
        if names.count(name) > 1:
            raise SportsimError(f"{file} has more than one {name} column")
    # Qualtrics writes three rows of headings, and the last is its own.
    headings = [i + 1 for i, (_, cells) in enumerate(rows[:2]) if cells[0].startswith('{"ImportId"')]
    rows = rows[max(headings, default=0) :]
    columns = [_item(cell) for cell in header]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise SportsimError(f"{file}, line {line}: there are more cells than the header has")
        row = dict(zip(names, cells, strict=False))
        who = line, row.get(judge, ""), row.get("group", "")
        if {"item", "choice"} <= set(names):
            yield Answer(*who, _item(row.get("item", "")) or row.get("item", ""), row.get("choice", ""))
            continue
        for heading, item, cell in zip(header, columns, cells, strict=False):
            if item and cell:  # the items of other forms are empty, and nobody skipped them
                yield Answer(*who, item, cell)
            elif cell.casefold() in CHOICES:
                raise SportsimError(
                    f"{file}, line {line}: the column {heading[:40]!r} holds an answer but names no item; "
                    "put the item's id in its heading, or remove it"
                )


def _plain(text: str) -> str:
    """Without letter case, spaces, punctuation, or Mechanical Turk's prefixes."""
    return re.sub(r"^(input|answer)\.|[\W_]", "", text.casefold())


def _item(text: str) -> str | None:
    found = re.search(ITEM, text.casefold())
    return found[0] if found else None


def _group(text: str | None, where: str) -> Group:
    if not text:
        raise SportsimError(f"{where}: the judge's group is missing; add a group column, or pass --group")
    return _one_of(JUDGE_GROUPS, text, "group", where)


def _one_of[T](known: Mapping[str, T], text: str, what: str, where: str) -> T:
    if _plain(text) not in known:
        raise SportsimError(
            f"{where}: the {what} {text[:40]!r} is not one of {', '.join(map(str, known.values()))}"
        )
    return known[_plain(text)]
