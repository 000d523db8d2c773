"""The zoo's measured results, kept in a `results.json` beside each policy."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sportsim._util.outputs import check_regenerable, regenerate
from sportsim._util.progress import Progress
from sportsim.data.replays import Replays
from sportsim.evaluation.protocols import socialvae
from sportsim.evaluation.results import Column, ResultTable
from sportsim.evaluation.run import evaluate, paper_protocols
from sportsim.evaluation.tally import Estimate, Tally
from sportsim.models.folder import read_manifest
from sportsim.models.loading import load_policy

RESULTS = "results.json"
# Only these policies get the papers' distribution tables, which cost several times as much as Table 1.
IN_DEPTH = ("gvrnnt-full", "gvrnnt-diag", "vrnn-template", "playmaker")
_PAIRED = ("nll", "best_l2", "conditional_l2", "step_0")  # kept group by group, for paired differences


class Scores(msgspec.Struct):
    weights: str  # hashes of what was scored
    replays: str
    notes: list[str]
    tables: dict[str, dict[str, Any]]  # as in a report's results.json
    groups: dict[str, dict[str, tuple[list[float], list[float]]]]  # by table and measure: sums and counts

    def table(self, key: str, name: str | None = None) -> ResultTable:
        """One of the tables. The row `name`, the policy's own, supports paired differences."""
        saved = self.tables[key]
        columns = [Column(measure, **column) for measure, column in saved["columns"].items()]
        table = ResultTable(key, saved["title"], columns, saved["note"])
        for row, cells in saved["rows"].items():
            table.set(row, **{k: Estimate(**v) if isinstance(v, dict) else v for k, v in cells.items()})
        for measure, (sums, counts) in self.groups.get(key, {}).items() if name else []:
            table.set(str(name), **{measure: Tally(np.array(sums), np.array(counts))})
        return table


def policy_scores(folder: Path, replays: Replays, rescore: bool, progress: Progress) -> Scores:
    """Score a zoo policy under the protocols that suit it, unless that is done for these weights and replays."""
    weights, name = read_manifest(folder).weights_sha256, folder.name
    if not rescore and (saved := _saved(folder / RESULTS, weights, replays)):
        return saved
    policy = load_policy(folder)
    protocols = ["zheng"] if policy.predicts_grid_actions else ["yeh", "realism"]
    if policy.hz and np.isclose(policy.hz, socialvae.CONFIG.hz or 0, rtol=1e-3):
        protocols = ["socialvae"]
    if policy.without_fine_tuning() is not policy:  # it was tuned for a reward, not to forecast
        protocols = ["realism"]
    options = {"baselines": False, "figures": name in IN_DEPTH, "progress": progress}
    return _measure({name: policy}, replays, protocols, weights, folder / RESULTS, **options)


def baseline_scores(file: Path, replays: Replays, rescore: bool, progress: Progress) -> Scores:
    saved = None if rescore else _saved(file, "", replays)
    return saved or _measure({}, replays, paper_protocols(replays.sport), "", file, progress=progress)


def _saved(file: Path, weights: str, replays: Replays) -> Scores | None:
    saved = msgspec.json.decode(file.read_bytes(), type=Scores) if file.exists() else None
    return saved if saved and (saved.weights, saved.replays) == (weights, replays.digest) else None


def _measure(
    policies: dict, replays: Replays, protocols: list[str], weights: str, file: Path, **options: Any
) -> Scores:
    check_regenerable(file)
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
    regenerate(file, msgspec.json.encode(scores) + b"\n")
    return scores
