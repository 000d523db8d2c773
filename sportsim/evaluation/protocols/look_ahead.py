"""Table 2 of Zheng et al. (2016): how often a policy names the right action and goal."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from sportsim.data.windows import resample
from sportsim.evaluation.accuracy import accuracy
from sportsim.evaluation.protocols.evaluator import Evaluator
from sportsim.evaluation.results import Column, ResultTable
from sportsim.games.basketball import grid_labels as labels
from sportsim.games.basketball.grids import LOOK_AHEAD, box_of, cell_of
from sportsim.sim.devices import checked_device
from sportsim.sim.drivers.policy_driver import ready
from sportsim.sim.policy import Clip, Policy
from sportsim.sports import Sport

_TRIVIAL = {
    "stay put": labels.stay_put,
    "repeat last action": labels.repeat_last_action,
    "quarter of last step": labels.quarter_of_last_step,
}
_WINDOWS_A_BATCH = 16


@torch.no_grad()
def accuracy_table(evaluator: Evaluator, policies: Mapping[str, Policy]) -> ResultTable:
    sport, given, device = evaluator.sport, evaluator.config.given, checked_device(evaluator.device)
    columns = [Column(f"step_{i}", f"Δ = {i}", "%", 1) for i in range(LOOK_AHEAD)]
    columns += [Column("macro", "Macro goal", "%", 1), Column("attention", "Attention", "%", 1)]
    note = (
        f"{evaluator.describe()} Every attacker's 25 Hz actions after the given frames, among 17 x 17. "
        "The first three rows are trivial rules."
    )
    table = ResultTable("zheng", "Look-ahead accuracy (Zheng et al., Table 2)", columns, note)
    able = {row: ready(policy, device) for row, policy in policies.items() if policy.predicts_grid_actions}
    windows, offense = evaluator.windows, sport.select("offense")
    frames, hz = LOOK_AHEAD * (windows.length - 1) + 1, LOOK_AHEAD * evaluator.hz
    for first, numbers in evaluator.batches(_WINDOWS_A_BATCH):
        plays, starts = windows.locate(numbers)
        clip = Clip.of(resample(windows.store, windows.rows[plays], LOOK_AHEAD * starts, frames, hz), device)
        tracks, present = clip.positions[:, :, offense], clip.present[:, :, offense]
        micro, macro = labels.micro_labels(tracks), labels.macro_labels(tracks, present, sport)
        attention, counted = labels.attention_labels(tracks, present), labels.labelled(present).cpu().numpy()
        predictions = _trivial_predictions(tracks, sport)
        shown = Clip.of(windows.read(numbers, given=given)[:, :-1], device)
        predictions |= {row: p.likeliest_grid_actions(shown, offense) for row, p in able.items()}
        for row, predicted in predictions.items():
            right = accuracy(predicted["micro"], micro)
            hits = {f"step_{i}": right[..., i] for i in range(LOOK_AHEAD)}
            if "macro" in predicted:
                hits["macro"] = accuracy(predicted["macro"][..., None], macro[..., None])
            if "attention" in predicted:
                hits["attention"] = accuracy(predicted["attention"], attention)
            hits = {key: np.where(counted, values, np.nan)[:, given - 1 :] for key, values in hits.items()}
            evaluator.tally(table, row, plays, hits)
        evaluator.progress("look-ahead accuracy", first + len(plays), len(evaluator.numbers))
    for row in policies:
        table.set(row)
    return table


def _trivial_predictions(tracks: Tensor, sport: Sport) -> dict[str, dict[str, Tensor]]:
    """Each trivial rule's predictions for 25 Hz tracks, in the form of `Policy.likeliest_grid_actions`."""
    actions = {row: rule(tracks) for row, rule in _TRIVIAL.items()}
    predictions = {
        row: {"micro": action[..., None, :], "attention": action} for row, action in actions.items()
    }
    predictions["stay put"]["macro"] = box_of(cell_of(tracks[:, :-1:LOOK_AHEAD]), sport)
    return predictions
