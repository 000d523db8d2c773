"""Table 2 of Zheng et al. (2016): how often a hierarchical policy names the right action and goal."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from sportsim.data.windows import resample
from sportsim.evaluation.protocols.evaluator import Evaluator
from sportsim.evaluation.results import Column, Table
from sportsim.games.basketball import grid_labels as labels
from sportsim.games.basketball.grids import LOOK_AHEAD, box_of, cell_of, likeliest_action
from sportsim.models.hpn.policy import HpnPolicy
from sportsim.sim.devices import checked_device
from sportsim.sim.policy import Clip, Policy
from sportsim.sim.simulator import ready
from sportsim.sports import Sport

RULES = {
    "stay put": labels.stay_put,
    "repeat last action": labels.repeat_last_action,
    "quarter of last step": labels.quarter_of_last_step,
}
_BLOCK = 16


def accuracy(predicted: np.ndarray | Tensor, true: np.ndarray | Tensor) -> np.ndarray:
    """100 where (..., 2) actions agree on both axes, else 0."""
    return 100.0 * (torch.as_tensor(predicted) == torch.as_tensor(true)).all(-1).cpu().numpy()


def _guesses(
    clip: Clip, policies: Mapping[str, HpnPolicy], sport: Sport
) -> Iterator[tuple[str, dict[str, Tensor]]]:
    """Each row's guesses for the attackers of a 25 Hz clip, in the form of the labels."""
    offense = sport.select("offense")
    tracks = clip.positions[:, :, offense]
    for row, rule in RULES.items():
        action = rule(tracks)
        here = {"macro": box_of(cell_of(tracks[:, :-1:LOOK_AHEAD]), sport)} if row == "stay put" else {}
        yield row, {"micro": action[..., None, :], "attention": action} | here
    for row, policy in policies.items():
        shown = policy.predict(clip[:-1:LOOK_AHEAD], offense)
        guesses = {"micro": likeliest_action(shown["micro"])}
        if "macro" in shown:
            guesses["macro"] = shown["macro"].flatten(-2).argmax(-1)
        if policy.settings.variant == "aux":  # the others' attention is never meant to match these labels
            guesses["attention"] = likeliest_action(shown["attention"])
        yield row, guesses


@torch.no_grad()
def accuracy_table(bench: Evaluator, policies: Mapping[str, Policy]) -> Table:
    sport, given, device = bench.sport, bench.shape.given, checked_device(bench.device)
    steps = [Column(f"step_{i}", f"Δ = {i}", "%", 1) for i in range(LOOK_AHEAD)]
    table = Table(
        "zheng",
        "Look-ahead accuracy (Zheng et al., Table 2)",
        [*steps, Column("macro", "Macro goal", "%", 1), Column("attention", "Attention", "%", 1)],
        f"{bench.describe()} Every attacker's 25 Hz actions after the given frames, among 17 x 17. "
        "The first three rows are trivial rules.",
    )
    networks = {row: ready(p, device) for row, p in policies.items() if isinstance(p, HpnPolicy)}
    windows, offense = bench.windows, sport.select("offense")
    for first, numbers in bench.rounds(_BLOCK):
        plays, starts = windows.locate(numbers)
        frames = LOOK_AHEAD * (windows.length - 1) + 1
        clip = Clip.of(
            resample(windows.store, windows.rows[plays], LOOK_AHEAD * starts, frames, LOOK_AHEAD * bench.hz),
            device,
        )
        tracks, present = clip.positions[:, :, offense], clip.present[:, :, offense]
        micro, macro = labels.micro_labels(tracks), labels.macro_labels(tracks, present, sport)
        attention, counted = labels.attention_labels(tracks, present), labels.labelled(present).cpu().numpy()
        for row, guesses in _guesses(clip, networks, sport):
            hits = dict(
                zip(
                    [c.key for c in steps], np.moveaxis(accuracy(guesses["micro"], micro), -1, 0), strict=True
                )
            )
            if "macro" in guesses:
                hits["macro"] = accuracy(guesses["macro"][..., None], macro[..., None])
            if "attention" in guesses:
                hits["attention"] = accuracy(guesses["attention"], attention)
            bench.tally(
                table,
                row,
                plays,
                **{k: np.where(counted, v, np.nan)[:, given - 1 :] for k, v in hits.items()},
            )
        bench.progress("look-ahead accuracy", first + len(plays), len(bench.numbers))
    for row in policies:
        table.set(row)
    return table
