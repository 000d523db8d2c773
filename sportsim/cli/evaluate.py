"""`evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sportsim._util.processes import leads
from sportsim.cli.shared import (
    Device,
    DriverOption,
    Json,
    Overwrite,
    RulesOption,
    Seed,
    parse_drivers,
    print_json,
    print_table,
    progress_bar,
)
from sportsim.errors import SportsimError

if TYPE_CHECKING:
    from sportsim.evaluation.results import Evaluation

_MOST_DIFFERENCES = 10  # rows printed; the files have them all


def evaluate(
    policies: Annotated[
        list[str] | None, typer.Argument(help="Zoo names, baselines or policy folders. Each gets a row.")
    ] = None,
    replays: Annotated[
        str | None,
        typer.Option(
            help="A store, a set from `fetch`, demo-basketball or demo-soccer. A scenario has a default."
        ),
    ] = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(
            help="yeh, zheng, socialvae, realism or possession; repeat it for several. "
            "Default: yeh; with --out, all that apply."
        ),
    ] = None,
    driver: DriverOption = None,
    scenario: Annotated[
        str | None, typer.Option(help="A scenario's name or file: score each policy by its return there.")
    ] = None,
    rules: RulesOption = None,
    no_rules: Annotated[
        bool,
        typer.Option("--no-rules", help="Play possessions without rules, and read shots from positions."),
    ] = False,
    samples: Annotated[
        int | None, typer.Option(min=1, help="possession and --scenario: tries at each play. Default: 4.")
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

    drivers = parse_drivers(driver)
    if not (policies or drivers):
        raise SportsimError("name a policy to score, or a matchup with --driver")
    if policies and "all" in drivers:
        raise SportsimError("a policy already drives all the agents that --driver does not name")
    if rules and no_rules:
        raise SportsimError("give --rules or --no-rules, not both")
    if no_rules and not (protocol or scenario or out):
        protocol = ["possession"]
    if out and leads():
        check_folder(out, overwrite, report.REPORT_FOLDER)
    with progress_bar() as show:
        evaluation = run.evaluate(
            [{"all": policy, **drivers} for policy in policies or []] or [drivers],
            replays,
            protocol,
            scenario=scenario,
            rules=None if no_rules else rules or "auto",
            split=split,
            figures=out is not None,
            seed=seed,
            samples=samples,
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
