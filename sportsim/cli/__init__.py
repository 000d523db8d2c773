"""The command line. Commands import what they need when they run, so that `--help` does not wait for torch."""

import io
import sys

import typer

from sportsim._util.processes import leads
from sportsim.cli import (
    data,
    demo,
    evaluate,
    export,
    fetch,
    finetune,
    fit_rules,
    render,
    study,
    train,
    view,
    zoo,
)
from sportsim.errors import SportsimError

app = typer.Typer(
    help="Replay real team-sports plays, then let learned policies take over.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(fetch.fetch)
app.command("import")(data.import_)
app.command()(data.info)
app.command()(export.export)
app.add_typer(zoo.app, name="zoo")
app.command()(train.train)
app.command()(finetune.finetune)
app.command()(fit_rules.fit_rules)
app.command()(evaluate.evaluate)
app.command()(render.render)
app.command()(view.view)
app.add_typer(study.app, name="study")


def main() -> None:
    if not leads():  # under torchrun, the first process speaks for all
        sys.stdout = io.StringIO()
    try:
        app(prog_name="sportsim")
    except (SportsimError, OSError) as error:
        sys.exit(f"error: {' '.join(str(error).splitlines())}")
