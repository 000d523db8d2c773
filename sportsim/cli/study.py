"""`study`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sportsim.cli.shared import (
    Device,
    DriverOption,
    Json,
    Overwrite,
    ReplaysOption,
    RulesOption,
    Seed,
    load_sources,
    print_json,
    print_table,
    progress_bar,
)

app = typer.Typer(help="Run a blind human preference study.", no_args_is_help=True)
Folder = Annotated[Path, typer.Argument(help="A folder made by `study build`.")]


@app.command()
def build(
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(
            help="Policies, matchups, or `replay` for real play. The first meets each of the others."
        ),
    ],
    replays: ReplaysOption,
    out: Annotated[Path, typer.Option(help="The study's folder.")],
    preset: Annotated[
        str,
        typer.Option(help="zheng: one attacker moves on while the rest stand still. team: everyone moves."),
    ] = "zheng",
    cases: Annotated[
        int | None, typer.Option(min=1, max=1000, help="For each comparison. Default: 25.")
    ] = None,
    burn_in: Annotated[int | None, typer.Option(min=1, help="Frames given. Default: the preset's.")] = None,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Frames generated. Default: the preset's, or under rules the possession."),
    ] = None,
    drive: Annotated[
        list[str] | None, typer.Option(help="An agent or group that moves on. Default: the preset's.")
    ] = None,
    driver: DriverOption = None,
    rules: RulesOption = None,
    all_pairs: Annotated[bool, typer.Option("--all-pairs", help="Every source meets every other.")] = False,
    same_cases: Annotated[
        bool, typer.Option("--same-cases", help="Comparisons share their cases, so judges see clips again.")
    ] = False,
    checks: Annotated[int, typer.Option(min=0, max=100, help="Attention checks to mix in.")] = 0,
    split: Annotated[str | None, typer.Option(help="Default: test plays that no source trained on.")] = None,
    width: Annotated[int, typer.Option(help="Of the frame that clips are cut from, in pixels.")] = 960,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Draw cases by seed, and film pairs of clips that share a burn-in."""
    from sportsim.data.replays import load_replays
    from sportsim.study.building import build_study

    plays = load_replays(replays)
    loaded = load_sources(sources, driver, None, plays.sport.name)
    # A policy that stands alone is passed as it is, since the study says whom it drives.
    compared = [
        name if source.is_plain else source.drivers for name, source in zip(sources, loaded, strict=True)
    ]
    options: dict[str, Any] = context.params | {
        "sources": compared,
        "replays": plays,
    }  # they have the arguments' names
    del options["driver"]
    with progress_bar() as progress:
        study = build_study(**options, progress=progress)
    key = study.key
    minutes = len(key.pairs) * (key.burn_in + key.steps - 1) / key.hz / 60
    print(*key.notes, sep="\n")
    duration = f"{'at most ' * bool(rules)}{minutes:.1f} minutes"
    print(f"Wrote {out}: {len(key.pairs)} pairs, which take {duration} to watch once.")


@app.command()
def serve(
    study: Folder,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, only the invitation link lets anyone in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8765,
    invite_only: Annotated[
        bool, typer.Option("--invite-only", help="Ask for the invitation on loopback too, as behind a proxy.")
    ] = False,
) -> None:
    """Serve the judges' page until Ctrl+C."""
    from sportsim.study.web import serving

    serving.serve(study, host, port, invite_only, lambda link: print(f"Judges open {link}", flush=True))


@app.command()
def export(
    study: Folder,
    out: Annotated[Path, typer.Option(help="A folder for the clips and the sheet.")],
    forms: Annotated[int, typer.Option(min=2, max=1000, help="Orders of the questions; an even number.")] = 2,
    overwrite: Overwrite = False,
) -> None:
    """Write clips and a sheet for an outside survey platform."""
    from sportsim.study.survey import SHEET, export_survey

    with progress_bar() as progress:
        export_survey(study, out, forms=forms, overwrite=overwrite, progress=progress)
    print(f"Wrote {out}. Give each judge one of the {forms} forms in {SHEET}.")


@app.command()
def add(
    study: Folder,
    answers: Annotated[
        Path, typer.Argument(help="A CSV file with a row for each answer, or for each judge.")
    ],
    group: Annotated[
        str | None, typer.Option(help="expert or non-expert, where the file does not say.")
    ] = None,
    judge_column: Annotated[str | None, typer.Option(help="The column that tells judges apart.")] = None,
) -> None:
    """Read a survey platform's answers into the votes."""
    from sportsim.study.answers import add_answers

    added = add_answers(study, answers, group=group, judge_column=judge_column)
    print(
        f"Votes added: {added.votes}. Judges: {added.judges}. Already stored: {added.repeats}. Blank: {added.blanks}."
    )


@app.command()
def results(
    study: Folder,
    allowed_failures: Annotated[
        int, typer.Option(min=0, help="Attention checks that a judge may fail and still count.")
    ] = 0,
    out: Annotated[Path | None, typer.Option(help="Also write every vote to this CSV file.")] = None,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Print wins, ties and losses by group, with tests, intervals, agreement and side bias."""
    import msgspec

    from sportsim.study.results import study_results
    from sportsim.study.tables import save_votes, tables

    found = study_results(study, allowed_failures=allowed_failures)
    if out:
        save_votes(study, out, allowed_failures=allowed_failures, overwrite=overwrite)
    if as_json:
        return print_json(msgspec.to_builtins(found))
    print(*found.notes, sep="\n")
    if not found.groups:
        print("No votes count yet.")
    for title, lines in tables(found):
        print(f"\n{title}")
        print_table(lines)
