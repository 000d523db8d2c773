"""The `render` command."""

from pathlib import Path
from typing import Annotated

import typer

from sportsim.cli.shared import (
    Device,
    DriverOption,
    Overwrite,
    ReplaysOption,
    RulesOption,
    Seed,
    load_sources,
)
from sportsim.errors import SportsimError


def render(
    replays: ReplaysOption,
    out: Annotated[Path, typer.Option(help="An .mp4, .gif or .png file.")],
    policy: Annotated[
        str | None,
        typer.Argument(
            help="A zoo name, a baseline, a policy folder, a matchup, or `replay` for the real play."
        ),
    ] = None,
    play: Annotated[
        int | None, typer.Option(min=0, help="Its number in the store. Default: a test play, by seed.")
    ] = None,
    drive: Annotated[
        list[str] | None, typer.Option(help="An agent or group for the policy. Default: all it can.")
    ] = None,
    driver: DriverOption = None,
    rules: RulesOption = None,
    pass_to: Annotated[
        str | None, typer.Option(help="What if the ball were passed to this agent, such as offense_3?")
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option(help="Send an agent through points, such as offense_1=20,10:8,25.")
    ] = None,
    burn_in: Annotated[int, typer.Option(min=1, help="Frames replayed first.")] = 10,
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="Frames generated. Default: 40, or under rules the whole possession."),
    ] = None,
    samples: Annotated[int, typer.Option(min=1, max=1000, help="Futures, shown one after another.")] = 1,
    width: Annotated[int, typer.Option(help="In pixels.")] = 1280,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Film a policy taking over a play, with the real play as a ghost, or playing a possession under rules."""
    import math

    import numpy as np

    from sportsim import rollouts as api
    from sportsim.data.replays import load_replays
    from sportsim.data.windows import frames_at
    from sportsim.games.registry import get_rules
    from sportsim.models.matchups import shared_hz
    from sportsim.render.export import check_target, save_video
    from sportsim.sim.drivers.paths import path_through

    if not policy and not driver:
        raise SportsimError("name a policy or `replay`, or give drivers with --driver")
    check_target(out, overwrite)
    store = load_replays(replays)
    sport, game = store.sport, get_rules(rules, store.sport.name)
    title, drivers, _ = load_sources([policy or "replay"], driver, drive, sport.name)[0]
    hz, whole = shared_hz(drivers.values(), sport, bool(game)), game and not steps
    room = frames_at(store.store, store.rows, hz) - burn_in
    if play is None:
        # Prefer plays that are long enough and, among those, test plays.
        held_out = store.column("split").to_numpy(zero_copy_only=False) == "test"
        merit = 2 * np.minimum(room, steps or 40) + held_out
        play = int(np.random.default_rng(seed).choice(np.flatnonzero(merit == merit.max())))
    if play >= len(store):
        raise SportsimError(f"there is no play {play}; they are numbered from 0 to {len(store) - 1}")
    steps = steps or max(1, int(min(40, room[play]) if drivers else room[play]))
    if room[play] < steps:
        raise SportsimError(
            f"play {play} has {room[play] + burn_in} frames, too few for {burn_in} given and {steps} more"
        )

    chosen = store[[play]]
    for agent, points in map(_parse_path, path or []):
        if len(index := sport.select(agent)) != 1:
            raise SportsimError(f"--path moves one agent, and {agent} is a group")
        start = chosen.windows(burn_in, hz=hz).read(np.array([0]))[0, -1, index[0]]
        if np.isnan(start).any():
            raise SportsimError(f"{agent} is absent at the end of play {play}'s burn-in, so has no path")
        frames = math.ceil(game.clock * hz) if game and whole else steps  # he waits at the path's end
        drivers[agent] = path_through(start, np.array(points), steps).take(range(frames), 0, mode="clip")
    result = api.rollout(
        chosen,
        drivers,
        pass_to=pass_to,
        burn_in=burn_in,
        steps=None if whole else steps,
        rules=game,
        samples=samples,
        hz=hz,
        windows=[0],
        seed=seed,
        device=device,
    )
    title += f": a pass to {pass_to}" if pass_to else ""
    save_video(
        (result.scene(0, sample, title) for sample in range(samples)), out, width=width, overwrite=overwrite
    )
    print(f"Wrote {out}: play {play} of the {chosen.column('split')[0]} split ({chosen[0].describe()})")
    for sample in range(samples) if game else []:
        outcome = result.game_record(0, sample).outcome
        print(
            ": ".join(outcome.words) if outcome else "The possession was still going when the frames ran out"
        )


def _parse_path(text: str) -> tuple[str, list[tuple[float, float]]]:
    try:
        agent, points = text.split("=")
        return agent.strip(), [
            (float(x), float(y)) for x, y in (point.split(",") for point in points.split(":"))
        ]
    except ValueError as error:
        raise SportsimError(f"--path must look like offense_1=20,10:8,25, not {text!r}") from error
