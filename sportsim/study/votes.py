"""The votes database. A change is on disk by the time the call that makes it returns."""

import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from sportsim.errors import SportsimError
from sportsim.study.folder import VOTES, Choice, Group, Study

VERSION = 1
APPLICATION = int.from_bytes(b"spsv")
PAGE, SURVEY = "page", "survey"  # where a judge voted
_TABLES = (
    "CREATE TABLE study (id TEXT NOT NULL)",
    """CREATE TABLE judges (
        number INTEGER PRIMARY KEY, origin TEXT NOT NULL, token TEXT NOT NULL, name TEXT NOT NULL,
        "group" TEXT NOT NULL, seat INTEGER NOT NULL, comment TEXT NOT NULL DEFAULT '', UNIQUE (origin, token))""",
    """CREATE TABLE votes (
        judge INTEGER NOT NULL REFERENCES judges, pair INTEGER NOT NULL, flipped INTEGER NOT NULL,
        choice TEXT NOT NULL CHECK (choice IN ('left', 'tie', 'right')), seconds REPLAY, replays INTEGER,
        at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')), PRIMARY KEY (judge, pair))""",
)


class Judge(NamedTuple):
    number: int
    origin: str
    token: str  # the page's secret for this judge, or a survey's id
    name: str
    group: Group
    seat: int  # how many of the same group and origin joined before
    comment: str


class Vote(NamedTuple):
    judge: int
    pair: int
    flipped: bool
    choice: Choice
    seconds: float | None = None
    replays: int | None = None
    at: str | None = None  # set when it is stored

    @property
    def sign(self) -> int:
        """1 for the pair's first source, -1 for its second, and 0 for a tie."""
        return {"left": 1, "tie": 0, "right": -1}[self.choice] * (-1 if self.flipped else 1)


class Votes:
    """One connection to the database in a study's folder, which threads may share."""

    def __init__(self, study: Study) -> None:
        self.file, self._lock = study.path / VOTES, threading.RLock()
        if not self.file.exists():
            self.file.touch(0o600)
        self._db = sqlite3.connect(self.file, timeout=30, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(study.code("votes"))
        except BaseException:
            self._db.close()
            raise

    def _prepare(self, study_id: str) -> None:
        # The default journal keeps every vote in the one file, and EXTRA flushes its removal too.
        self._run("PRAGMA synchronous = EXTRA")
        with self.together():
            if not self._run("SELECT 1 FROM sqlite_master"):
                stamps = f"PRAGMA application_id = {APPLICATION}", f"PRAGMA user_version = {VERSION}"
                for statement in (*_TABLES, *stamps):
                    self._run(statement)
                self._run("INSERT INTO study VALUES (?)", (study_id,))
        if self._run("PRAGMA application_id") != [(APPLICATION,)]:
            raise SportsimError(f"{self.file} is another program's database")
        if (found := self._run("PRAGMA user_version")[0][0]) > VERSION:
            raise SportsimError(
                f"{self.file} has format version {found}, newer than {VERSION}; upgrade sportsim"
            )
        if self._run("SELECT id FROM study") != [(study_id,)]:
            raise SportsimError(f"{self.file} holds the votes of another study")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def together(self) -> Iterator[None]:
        """Keep all the changes made in the block, or none."""
        with self._lock:
            self._run("BEGIN IMMEDIATE")
            try:
                yield
                self._run("COMMIT")
            finally:
                self._db.rollback()  # does nothing after a commit

    def join(self, name: str, group: Group, survey_id: str | None = None) -> Judge:
        origin, token = (PAGE, secrets.token_urlsafe(24)) if survey_id is None else (SURVEY, survey_id)
        self._run(
            """INSERT INTO judges (origin, token, name, "group", seat)
            SELECT ?, ?, ?, ?, count(*) FROM judges WHERE origin = ? AND "group" = ?""",
            (origin, token, name, group, origin, group),
        )
        judge = self.judge(token, origin)
        assert judge is not None
        return judge

    def judge(self, token: str, origin: str = PAGE) -> Judge | None:
        rows = self._run("SELECT * FROM judges WHERE origin = ? AND token = ?", (origin, token))
        return Judge(*rows[0]) if rows else None

    def judges(self) -> list[Judge]:
        return [Judge(*row) for row in self._run("SELECT * FROM judges ORDER BY number")]

    def headcount(self) -> int:
        return self._run("SELECT count(*) FROM judges WHERE origin = ?", (PAGE,))[0][0]

    def comment(self, judge: Judge, text: str) -> None:
        self._run("UPDATE judges SET comment = ? WHERE number = ?", (text, judge.number))

    def cast(self, vote: Vote) -> None:
        """Store a vote, unless that judge has already voted on that pair."""
        self._run(
            """INSERT INTO votes (judge, pair, flipped, choice, seconds, replays) VALUES (?, ?, ?, ?, ?, ?)
            ON CONFLICT (judge, pair) DO NOTHING""",
            vote[:-1],
        )

    def of(self, judge: Judge) -> dict[int, Vote]:
        """A judge's votes, by pair."""
        rows = self._run("SELECT * FROM votes WHERE judge = ?", (judge.number,))
        return {row[1]: Vote(*row) for row in rows}

    def all(self) -> list[Vote]:
        return [Vote(*row) for row in self._run("SELECT * FROM votes ORDER BY judge, rowid")]

    def _run(self, statement: str, values: Iterable[object] = ()) -> list[tuple]:
        try:
            with self._lock:
                return self._db.execute(statement, tuple(values)).fetchall()
        except sqlite3.DatabaseError as error:
            raise SportsimError(f"{self.file}: {error}") from error
