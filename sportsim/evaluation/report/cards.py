"""The zoo's cards, and the tables in the docs, written from measured results."""

import re
from collections.abc import Mapping
from pathlib import Path

from sportsim.evaluation.report.scores import Scores
from sportsim.evaluation.results import Column, ResultTable
from sportsim.evaluation.tally import Estimate
from sportsim.models.folder import Manifest

CARD = "card.md"
_BLOCK = re.compile(r"(<!-- table: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SOURCES = {
    "sportvu": "raw SportVU logs of 2015-16 NBA games",
    "scoring": "the NBA Scoring set of Xu, Hayet and Karamouzas (2022)",
    "metrica": "Metrica Sports' tracking",
    "statsperform": "Stats Perform's tracking",
    "table": "tables of tracking",
}
# What a card says of the terms of its data, and the sources that it is said of.
_TERMS = {
    "The tracking data is publicly posted, but comes with no grant from the NBA or STATS.": {
        "sportvu",
        "scoring",
    },
    "docs/soccer.md credits the tracking data, and gives its terms.": {"metrica", "statsperform"},
}
# Rows are sorted by the first of these that their name starts with, which gives the papers' order.
_ORDER = ["real", "gap", "stay", "repeat", "quarter", "velocity", "still", "linear", "rnn", "grnn-", "grnnt"]
_ORDER += ["vrnn", "gvrnn-", "gvrnnt", "cnn", "gru-cnn", "hpn-cc", "hpn-stack", "hpn-aux", "hpn", ""]
# Each is a claim, and the table, measure and two rows that test it. The first row should do better.
_CLAIMS = [
    ("Graphs beat orderings", "yeh", "gvrnnt-full", "vrnn-template"),
    ("Graphs beat orderings", "yeh", "grnnt-full", "rnn-template"),
    ("Roles beat a random order", "yeh", "vrnn-template", "vrnn-random"),
    ("Types help", "yeh", "gvrnnt-full", "gvrnn-full"),
    ("Types help", "yeh", "grnnt-full", "grnn-full"),
    ("Variational helps", "yeh", "gvrnnt-full", "grnnt-full"),
    ("Variational helps", "yeh", "vrnn-template", "rnn-template"),
    ("Edges help", "yeh", "gvrnnt-full", "gvrnnt-diag"),
    ("Memory helps", "zheng", "gru-cnn", "cnn"),
    ("Macro goals help", "zheng", "hpn", "gru-cnn"),
    ("Attention beats concatenation", "zheng", "hpn", "hpn-cc"),
]
_TESTS = {"yeh": {"best_l2": -1, "nll": -1}, "zheng": {"step_0": 1}}  # each measure, and the sign of better


def markdown(table: ResultTable) -> str:
    heading, *rows = table.text()
    lines = [heading, ["---", *["---:"] * len(table.columns)], *rows]
    note = f"\n{table.note}\n" if table.note else ""
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + note


def card(
    name: str,
    description: str,
    limits: str,
    manifest: Manifest,
    scores: Scores,
    baselines: Scores,
    start_from: str | None = None,
) -> str:
    history = manifest.history
    assert history is not None
    sources = " and ".join(_SOURCES.get(source, source) for source in history.sources)
    budget = f"{history.steps:,} steps, {history.minutes:g} minutes on {history.device}"
    budget = budget if history.steps else "one closed-form fit"
    budget += f", starting from the weights of `{start_from}`" if start_from else ""
    minutes = history.data_minutes
    amount = f"{minutes:g} minutes" if minutes < 60 else f"{minutes / 60:.1f} hours"
    games = "" if history.split_by == "possession" else f" of {history.games} games"  # some have no id
    terms = " ".join(text for text, covered in _TERMS.items() if covered & set(history.sources))
    tables = merged({"": baselines, name.split("/")[1]: scores})
    results = "".join(f"\n### {tables[key].title}\n\n{markdown(tables[key])}" for key in scores.tables)
    return f"""# {name}

{description}

| | |
| --- | --- |
| Data | {history.plays:,} plays ({amount}){games}, from {sources} |
| Budget | {budget}; see `{"finetune" if manifest.heads else "recipe"}.toml` |
| Parameters | {manifest.parameters:,} |
| Rate | {manifest.hz:.3g} Hz |

{terms}

## Limits

{limits}

## Results

Written by `make cards`. {" ".join(scores.notes)}
{results}"""


def merged(scores: Mapping[str, Scores]) -> dict[str, ResultTable]:
    """Each kind of table, with the rows of all those policies."""
    tables: dict[str, ResultTable] = {}
    for name, found in scores.items():
        for key in found.tables:
            table = found.table(key, name)
            rows = tables[key].rows if key in tables else {}
            both = rows | table.rows
            tables[key] = table
            table.rows = {row: both[row] for row in sorted(both, key=_rank)}
    return tables


def _rank(row: str) -> tuple[int, str]:
    return next(place for place, start in enumerate(_ORDER) if row.startswith(start)), row


def claims(tables: Mapping[str, ResultTable]) -> ResultTable:
    labels = {"claim": "Claim", "measure": "Measure", "gap": "Difference", "verdict": "Here"}
    note = "A verdict needs the paired 95% interval to exclude 0."
    result = ResultTable("claims", "The papers' claims", [Column(*pair) for pair in labels.items()], note)
    for claim, key, first, second in _CLAIMS:
        if key not in tables or not {first, second} <= set(tables[key].rows):
            continue
        for column in (c for c in tables[key].columns if c.key in _TESTS[key]):
            gap = tables[key].difference(first, second, column.key)
            assert isinstance(gap, Estimate) and gap.low is not None and gap.high is not None
            better = gap.value * _TESTS[key][column.key] > 0
            verdict = "unclear" if gap.low * gap.high <= 0 else "holds" if better else "reversed"
            # Row names must differ, and Markdown ignores the padding.
            row = f"{first} - {second}" + " " * (column.key == "nll")
            result.set(row, claim=claim, measure=column.heading, gap=gap, verdict=verdict)
    return result


def with_tables(page: Path, tables: Mapping[str, ResultTable], sport: str) -> str:
    """The page's text, with that sport's `<!-- table: SPORT/KEY -->` blocks rewritten."""
    tables = {f"{sport}/{key}": table for key, table in tables.items()}
    return _BLOCK.sub(
        lambda m: m[1] + markdown(tables[m[2]]) + m[3] if m[2] in tables else m[0], page.read_text("utf-8")
    )
