"""The `view` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sportsim.cli.shared import Device, DriverOption, RulesOption, Seed, load_sources
from sportsim.errors import SportsimError

if TYPE_CHECKING:
    from sportsim.data.replays import Replays
    from sportsim.viewer.panel import Panel


def view(
    policies: Annotated[
        list[str] | None,
        typer.Argument(
            help="One, or two side by side: a policy, a matchup, or `replay`. Default: Playmaker."
        ),
    ] = None,
    replays: Annotated[
        str | None, typer.Option(help="A store made by `import`. Default: the bundled synthetic plays.")
    ] = None,
    play: Annotated[int | None, typer.Option(min=0, help="The number of the first play to show.")] = None,
    split: Annotated[str, typer.Option(help="train, validation, test or all.")] = "all",
    drive: Annotated[
        list[str] | None, typer.Option(help="An agent or group for the policies. Default: all they can.")
    ] = None,
    driver: DriverOption = None,
    rules: RulesOption = None,
    burn_in: Annotated[int, typer.Option(min=1, help="Frames replayed first.")] = 10,
    futures: Annotated[int, typer.Option(min=1, max=100, help="How many futures the F key draws.")] = 16,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for pictures and clips.")] = Path(),
    width: Annotated[int, typer.Option(min=640, max=4096, help="Of the window and what it saves.")] = 1280,
    seed: Seed = 0,
    device: Device = "cpu",
) -> None:
    """Watch policies take over plays in a window, and change what happens."""
    from sportsim.viewer.display import require_display

    require_display()

    from sportsim.sim.devices import checked_device
    from sportsim.viewer.app import App
    from sportsim.viewer.saving import check_folder
    from sportsim.viewer.session import Session

    checked_device(device)
    check_folder(out)
    store, panels = load_panels(policies or [], replays, tuple(drive or ()), device, driver, rules)
    session = Session(store, panels, play=play, split=split, burn_in=burn_in, seed=seed, futures=futures)
    App(session, out, width).run()


def load_panels(
    names: list[str],
    replays: str | None,
    drive: tuple[str, ...],
    device: str,
    driver: list[str] | None = None,
    rules: str | None = None,
) -> tuple[Replays, list[Panel]]:
    """The policies default to the Playmaker of the replays' sport, and the replays to the policies' sport."""
    from sportsim._util.names import OURS
    from sportsim.data.replays import load_replays
    from sportsim.games.registry import get_rules
    from sportsim.models.loading import zoo_names
    from sportsim.models.matchups import policies_in
    from sportsim.viewer.panel import Panel

    store = None if replays is None else load_replays(replays)
    sport = store.sport.name if store is not None else "basketball"
    if not names and (drive or not driver):
        if f"{sport}/playmaker" not in zoo_names():
            raise SportsimError(
                f"the zoo has no {sport}/playmaker; name a policy, such as velocity, or `replay`"
            )
        names = [f"{OURS}{sport}/playmaker"]
    sources = load_sources(names or ["replay"], driver, drive, sport)
    if store is None:
        policies = policies_in(driver for source in sources for driver in source.drivers.values())
        sport = next((policy.sport.name for policy in policies if policy.sport), sport)
        store = load_replays(f"{OURS}demo-{sport}")
    game = get_rules(rules, sport)
    return store, [Panel.of(one.title, one.drivers, store.sport, game, device) for one in sources]
