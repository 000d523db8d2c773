"""`evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sportsim._util.processes import leads
from sportsim.cli.shared import (
    Device,
    Json,
    Overwrite,
    ReplaysOption,
    Seed,
    print_json,
    print_table,
    progress_bar,
)

if TYPE_CHECKING:
    from sportsim.evaluation.results import Evaluation

_MOST_DIFFERENCES = 10  # rows printed; the files have them all


def evaluate(
    policies: Annotated[list[str], typer.Argument(help="Zoo names, baselines or policy folders.")],
    replays: ReplaysOption,
    protocol: Annotated[
        list[str] | None,
        typer.Option(
            help="yeh, zheng, socialvae or realism; repeat it for several. Default: yeh; with --out, all that apply."
        ),
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="train, validation, test or all. Default: unseen test plays.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the full report: HTML, JSON and CSV.")
    ] = None,
    max_windows: Annotated[
        int | None, typer.Option(min=1, help="Score only this many, evenly spaced.")
    ] = None,
    oversample: Annotated[
        int | None, typer.Option(help="socialvae: cluster this many samples to 20.")
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
    json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Score policies beside the baselines, on plays that they were not trained on."""
    from sportsim._util.outputs import check_folder
    from sportsim.evaluation import run
    from sportsim.evaluation.report import write as report

    if out and leads():
        check_folder(out, overwrite, report.REPORT_FOLDER)
    with progress_bar() as show:
        evaluation = run.evaluate(
            policies,
            replays,
            protocol,
            split=split,
            figures=out is not None,
            seed=seed,
            max_windows=max_windows,
            oversample=oversample,
            device=device,
            progress=show,
        )
    if json:
        print_json(evaluation.to_dict())
    else:
        print_evaluation(evaluation)
    if out and leads():
        page = report.write_report(evaluation, out, overwrite)
        print(f"Wrote {page}", file=sys.stderr if json else sys.stdout)


def print_evaluation(evaluation: Evaluation) -> None:
    print("\n".join(evaluation.notes))
    for key, table in evaluation.tables.items():
        if not key.endswith("-differences") or len(table.rows) <= _MOST_DIFFERENCES:
            print(f"\n{table.title}\n")
            print_table(table.text())
            print(f"\n{table.note}")
