"""The zoo's measured results, kept in a `results.json` beside each policy."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sportsim._util.files import replace_file
from sportsim.data.replays import Replays
from sportsim.evaluation import socialvae
from sportsim.evaluation.protocols.evaluator import Progress
from sportsim.evaluation.results import Cell, Column, Table
from sportsim.evaluation.run import evaluate, protocols_of
from sportsim.evaluation.tally import Estimate, Tally
from sportsim.models.folder import read_manifest
from sportsim.models.hpn.policy import HpnPolicy
from sportsim.models.loading import load_policy
from sportsim.models.steered import Steered

RESULTS = "results.json"
# The rows of the papers' distribution tables, which cost several times as much as Table 1.
IN_DEPTH = ("gvrnnt-full", "gvrnnt-diag", "vrnn-template", "playmaker")
_PAIRED = ("nll", "best_l2", "conditional_l2", "step_0")  # kept group by group, for paired differences


class Scores(msgspec.Struct):
    weights: str  # hashes of what was scored
    replays: str
    notes: list[str]
    tables: dict[str, dict[str, Any]]  # as in a report's results.json
    groups: dict[
        str, dict[str, tuple[list[float], list[float]]]
    ]  # table to measure to the policy's sums and counts

    def table(self, key: str, name: str | None = None) -> Table:
        """One of the tables. The row `name`, the policy's own, supports paired differences."""
        saved = self.tables[key]
        table = Table(
            key,
            saved["title"],
            [Column(k, **column) for k, column in saved["columns"].items()],
            saved["note"],
        )
        for row, cells in saved["rows"].items():
            table.set(row, **{measure: _cell(value) for measure, value in cells.items()})
        for measure, (sums, counts) in self.groups.get(key, {}).items() if name else []:
            table.set(str(name), **{measure: Tally(np.array(sums), np.array(counts))})
        return table


def _cell(value: Any) -> Cell:
    return Estimate(**value) if isinstance(value, dict) else value


def policy_scores(folder: Path, replays: Replays, rescore: bool, progress: Progress) -> Scores:
    """Score a zoo policy under the protocols that suit it, unless that is done for these weights and replays."""
    weights, name = read_manifest(folder).weights_sha256, folder.name
    if not rescore and (saved := _saved(folder / RESULTS, weights, replays)):
        return saved
    policy = load_policy(folder)
    protocols = ["zheng"] if isinstance(policy, HpnPolicy) else ["yeh", "realism"]
    if policy.hz and np.isclose(policy.hz, socialvae.SHAPE.hz or 0, rtol=1e-3):
        protocols = ["socialvae"]
    if isinstance(policy, Steered):  # it was tuned away from forecasting
        protocols = ["realism"]
    options = {"baselines": False, "figures": name in IN_DEPTH, "progress": progress}
    return _measure({name: policy}, replays, protocols, weights, folder / RESULTS, **options)


def baseline_scores(file: Path, replays: Replays, rescore: bool, progress: Progress) -> Scores:
    saved = None if rescore else _saved(file, "", replays)
    return saved or _measure({}, replays, protocols_of(replays.sport), "", file, progress=progress)


def _saved(file: Path, weights: str, replays: Replays) -> Scores | None:
    saved = msgspec.json.decode(file.read_bytes(), type=Scores) if file.exists() else None
    return saved if saved and (saved.weights, saved.replays) == (weights, replays.digest) else None


def _measure(
    policies: dict, replays: Replays, protocols: list[str], weights: str, file: Path, **options: Any
) -> Scores:
    evaluation = evaluate(policies, replays, protocols, **options)
    groups = {
        key: {
            measure: (cell.sums.round(5).tolist(), cell.counts.tolist())
            for row in policies
            for measure, cell in table.rows.get(row, {}).items()
            if measure in _PAIRED and isinstance(cell, Tally)
        }
        for key, table in evaluation.tables.items()
    }
    scores = Scores(weights, replays.digest, evaluation.notes, evaluation.to_dict()["tables"], groups)
    replace_file(file, msgspec.json.encode(scores) + b"\n")
    return scores
