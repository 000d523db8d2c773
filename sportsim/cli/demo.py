"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer

from sportsim.cli.evaluate import print_evaluation
from sportsim.cli.shared import Overwrite, progress_bar

_FILMED = "basketball/playmaker"
_WINDOWS = 3


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the video.")] = Path("demo"),
    overwrite: Overwrite = False,
) -> None:
    """Roll the zoo out on the bundled synthetic plays, print the table and write a video."""
    from itertools import count

    from sportsim import rollouts as api
    from sportsim._util.names import OURS
    from sportsim.data.replays import load_replays
    from sportsim.evaluation.run import evaluate
    from sportsim.models.loading import load_policy, zoo_names
    from sportsim.render.export import check_target, save_video

    # The demo may well be run twice, so an earlier video is kept and this one takes the next name.
    names = (out / (f"demo-{number}.mp4" if number > 1 else "demo.mp4") for number in count(1))
    video = next(name for name in names if overwrite or not name.exists())
    check_target(video, overwrite)
    replays = load_replays("sportsim:demo-basketball")
    zoo = map(
        load_policy,
        (OURS + name for name in zoo_names() if name.startswith("basketball/") and "linear" not in name),
    )
    print("These plays are synthetic, so the figures show the tools and say little about real games.")
    with progress_bar() as show:
        policies = [policy for policy in zoo if policy.hz == replays.sport.hz]
        evaluation = evaluate(policies, replays, "yeh", split="all", max_windows=_WINDOWS, progress=show)
    print_evaluation(evaluation)
    result = api.rollout(replays, {"all": OURS + _FILMED}, windows=[1])
    save_video(result.scene(title=_FILMED), video, overwrite=overwrite)
    print(f"\nWrote {video}")
