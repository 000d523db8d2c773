"""`zoo`: list the shipped policies, retrain them, and rewrite their cards."""

from pathlib import Path
from typing import Annotated

import typer

from sportsim.cli.shared import Json, Overwrite, ReplaysOption, Seed, print_json, print_table, progress_bar
from sportsim.cli.train import run_recipe

app = typer.Typer(help="List the shipped policies, or rebuild them.")
Names = Annotated[list[str] | None, typer.Argument(help="Zoo names. Default: all.")]


@app.callback(invoke_without_command=True)
def zoo(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand:
        return
    from sportsim.models.folder import read_manifest
    from sportsim.models.loading import ZOO, zoo_names
    from sportsim.training.zoo import card_text

    entries = []
    for name in zoo_names():
        manifest, description = read_manifest(ZOO / name), card_text(ZOO / name).description
        facts = {"sport": manifest.sport, "hz": manifest.hz, "parameters": manifest.parameters}
        entries.append({"name": name, **facts, "description": description, "folder": str(ZOO / name)})
    if json:
        print_json(entries)
    else:
        rows = [[str(e["name"]), f"{e['parameters']:,}", str(e["description"])] for e in entries]
        print_table([["Policy", "Parameters", ""], *rows], numbers=False)
        print(f"\nThe rules `velocity` and `still` need no weights. Recipes and cards are in {ZOO}")


@app.command()
def train(
    replays: ReplaysOption,
    out: Annotated[Path, typer.Option(help="A folder for the runs. Run the same command again to resume.")],
    names: Annotated[
        list[str] | None,
        typer.Argument(
            help="Recipes' names, or patterns such as 'soccer/*rnn*'. Default: the sport's policies."
        ),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Replaces each recipe's budget.")] = None,
    install: Annotated[
        bool, typer.Option("--install", help="Replace the zoo's weights with the new ones.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the runs that were made with other replays.")
    ] = False,
) -> None:
    """Train every zoo recipe in turn, skipping those that have finished on these replays."""
    from sportsim._util.outputs import open_output, writing_file
    from sportsim._util.records import locate
    from sportsim.data.replays import load_replays
    from sportsim.errors import SportsimError
    from sportsim.models.folder import MANIFEST, POLICY, install_policy
    from sportsim.models.loading import ZOO
    from sportsim.training.recipe import RECIPE, shipped_recipes
    from sportsim.training.rl.finetuning import FINETUNE
    from sportsim.training.zoo import finetune_again, replays_difference

    store = load_replays(replays)
    recipes = shipped_recipes(store.sport.name, names)
    finished = {
        name: replays_difference(out / name, file, store)
        for name, file in recipes.items()
        if locate(out / name, POLICY.name, MANIFEST).exists()
    }
    for name, difference in finished.items():
        if difference and not overwrite:
            raise SportsimError(
                f"{out / name} was trained on {difference}; choose another --out, or use --overwrite"
            )
    for name, file in recipes.items():
        if name in finished and not finished[name]:
            with open_output(out / name, POLICY):  # which finishes placing its files, if that was cut short
                print(f"{out / name} is already trained", flush=True)
        elif file.name == FINETUNE:
            print(f"Fine-tuning {out / name}", flush=True)
            finetune_again(file, store, out / name, steps, overwrite)
        else:
            run_recipe(file, store, out / name, steps, overwrite=overwrite)
        if install:
            install_policy(out / name, ZOO / name)
            if file.parent != ZOO / name:
                with writing_file(ZOO / name / RECIPE, overwrite=True) as draft:
                    draft.write_bytes(file.read_bytes())


@app.command()
def cards(
    replays: ReplaysOption,
    names: Names = None,
    docs: Annotated[Path | None, typer.Option(help="A folder of pages whose tables to rewrite too.")] = None,
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Score again where weights and replays are unchanged.")
    ] = False,
) -> None:
    """Score the zoo on the test split, and rewrite each policy's card."""
    from sportsim._util.files import replace_file
    from sportsim._util.outputs import regenerate
    from sportsim.data.replays import load_replays
    from sportsim.evaluation.report import cards
    from sportsim.evaluation.report.scores import baseline_scores, policy_scores
    from sportsim.models.folder import read_manifest
    from sportsim.models.loading import ZOO, zoo_names
    from sportsim.training.zoo import card_text

    store = load_replays(replays)
    with progress_bar() as show:
        scores = {"": baseline_scores(ZOO / store.sport.name / "baselines.json", store, rescore, show)}
        for name in names or [name for name in zoo_names() if name.startswith(f"{store.sport.name}/")]:
            folder, text, manifest = ZOO / name, card_text(ZOO / name), read_manifest(ZOO / name)
            found = scores[folder.name] = policy_scores(folder, store, rescore, show)
            card = cards.card(
                name, text.description, text.limits, manifest, found, scores[""], text.start_from
            )
            regenerate(folder / cards.CARD, card.encode())
            print(f"Wrote {folder / cards.CARD}", flush=True)
    tables = cards.merged(scores)
    for page in sorted(docs.glob("*.md")) if docs and not names else []:
        rewritten = cards.with_tables(page, tables | {"claims": cards.claims(tables)}, store.sport.name)
        if rewritten != page.read_text("utf-8"):
            replace_file(page, rewritten.encode())


@app.command()
def plays(
    out: Annotated[Path, typer.Option(help="The store to make.")],
    count: Annotated[int, typer.Option(min=1, max=100_000)] = 24,
    policy: Annotated[
        str, typer.Option(help="It sets the sport: try soccer/playmaker.")
    ] = "sportsim:basketball/playmaker",
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Make synthetic plays: a policy plays on from set opening formations."""
    from sportsim._util.outputs import check_folder
    from sportsim.data.store import STORE
    from sportsim.games.synthetic import synthetic_plays
    from sportsim.models.loading import load_policy

    check_folder(out, overwrite, STORE)
    synthetic_plays(load_policy(policy), count, seed).save(out, overwrite)
    print(f"Wrote {count} synthetic plays to {out}")
