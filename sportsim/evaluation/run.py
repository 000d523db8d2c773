"""Running protocols on policies: what `sportsim evaluate` does."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import torch

from sportsim._util.processes import launched
from sportsim._util.progress import Progress
from sportsim.data.coverage import Coverage
from sportsim.data.replays import Replays, load_replays
from sportsim.errors import SportsimError
from sportsim.evaluation import socialvae
from sportsim.evaluation.protocols import yeh, zheng
from sportsim.evaluation.protocols.evaluator import Evaluator, Shape
from sportsim.evaluation.protocols.held_out import choose_plays
from sportsim.evaluation.results import Evaluation
from sportsim.models.families import build
from sportsim.models.hpn.policy import HpnPolicy
from sportsim.models.linear import LinearSettings
from sportsim.models.loading import FIXED, load_policy, zoo_names
from sportsim.sim.devices import accelerator_on, checked_device
from sportsim.sim.policy import Policy
from sportsim.sports import BASKETBALL, Sport

SHAPES = {"yeh": yeh.SHAPE, "realism": yeh.SHAPE, "zheng": zheng.SHAPE, "socialvae": socialvae.SHAPE}
BASELINES = ("velocity", "still", "linear")
type Source = str | Path | Policy


def evaluate(
    policies: Source | Iterable[Source] | Mapping[str, Source],
    replays: Replays | str | Path,
    protocols: str | Sequence[str] | None = None,
    *,
    split: str | None = None,
    figures: bool = False,
    baselines: bool = True,
    seed: int = 0,
    max_windows: int | None = None,
    oversample: int | None = None,
    device: str | torch.device = "auto",
    progress: Progress = lambda task, done, total: None,
) -> Evaluation:
    """Score policies, beside the baselines, on the test split unless `split` names another.

    `figures` adds the rest of the papers' experiments, with pictures and videos, for a report. The default
    protocol is `yeh`; with `figures` it is every one that suits the policies.
    """
    replays, device = (
        load_replays(replays),
        accelerator_on(device).device if launched() else checked_device(device),
    )
    labels = _labelled(policies)
    named = {
        label: load_policy(source, sport=replays.sport.name)
        for label, source in labels.items()
        if source not in BASELINES
    }
    wanted = _protocols(protocols, named.values(), replays, figures)
    if max_windows is not None and max_windows < 1:
        raise SportsimError(f"max_windows must be at least 1, not {max_windows}")
    if oversample is not None and ("socialvae" not in wanted or oversample <= socialvae.SHAPE.samples):
        raise SportsimError(
            f"oversample is for the socialvae protocol, and must be over {socialvae.SHAPE.samples}"
        )
    evaluation = Evaluation({"sport": replays.sport.name, "seed": seed, "protocols": {}})

    for group in ["yeh", "realism"], ["zheng"], ["socialvae"]:
        group = [protocol for protocol in group if protocol in wanted]
        if not group:
            continue
        shape, source = SHAPES[group[0]], _benchmark(replays, evaluation) if "socialvae" in group else replays
        rows, notes = _baselines(labels, baselines, source, shape, split)
        rows |= named
        misfits = {
            label: reason for label, policy in rows.items() if (reason := _misfit(policy, source, shape))
        }
        chosen = choose_plays(source, split, {label: p for label, p in rows.items() if label not in misfits})
        notes = (
            chosen.notes + notes + [f"{group[0]} does not apply: {reason}." for reason in misfits.values()]
        )
        evaluation.notes += [note for note in notes if note not in evaluation.notes]
        bench = Evaluator(chosen.replays, shape, seed, max_windows, device, progress)
        rows = {chosen.row_name(label): policy for label, policy in rows.items()}
        if "socialvae" in group:
            evaluation.parts.append(table := socialvae.socialvae(bench, rows, oversample))
            if len(labels) > 1:
                evaluation.parts.append(table.differences(map(chosen.row_name, labels), ["ade", "fde"]))
        elif "zheng" in group:
            evaluation.parts += zheng.zheng(bench, rows, figures)
        else:
            evaluation.parts += yeh.yeh_and_realism(
                bench, rows, list(map(chosen.row_name, labels)), group, figures
            )
        evaluation.data["protocols"] |= dict.fromkeys(group, chosen.summary())
    return evaluation


def protocols_of(sport: Sport) -> list[str]:
    """The others are defined on a basketball court."""
    return list(SHAPES) if sport == BASKETBALL else ["yeh", "realism"]


def _labelled(policies: Source | Iterable[Source] | Mapping[str, Source]) -> dict[str, Source]:
    if isinstance(policies, Mapping):
        return dict(policies)
    labelled: dict[str, Source] = {}
    for source in [policies] if isinstance(policies, str | Path | Policy) else policies:
        label = source.name if isinstance(source, Policy) else str(source)
        if labelled.setdefault(label, source) != source:
            raise SportsimError(f"two policies are called {label}; pass a dict that names them")
    return labelled


def _protocols(
    asked: str | Sequence[str] | None, policies: Iterable[Policy], replays: Replays, figures: bool
) -> list[str]:
    policies, defined = list(policies), protocols_of(replays.sport)
    wanted = [asked] if isinstance(asked, str) else list(asked or ["yeh"])
    if figures and not asked:
        wanted += ["realism"] + ["zheng"] * any(isinstance(policy, HpnPolicy) for policy in policies)
        wanted += ["socialvae"] * any(not _misfit(policy, replays, socialvae.SHAPE) for policy in policies)
        wanted = [protocol for protocol in wanted if protocol in defined]
    if unknown := [protocol for protocol in wanted if protocol not in SHAPES]:
        raise SportsimError(f"unknown protocol {unknown[0]!r}; choose from {', '.join(SHAPES)}")
    if others := [protocol for protocol in wanted if protocol not in defined]:
        raise SportsimError(
            f"{others[0]} is a basketball protocol; {replays.sport.name} has {', '.join(defined)}"
        )
    for policy in policies:
        reasons = [_misfit(policy, replays, SHAPES[protocol]) for protocol in wanted]
        if all(reasons):
            raise SportsimError(f"{wanted[0]} does not apply: {reasons[0]}")
    return wanted


def _misfit(policy: Policy, replays: Replays, shape: Shape) -> str | None:
    try:
        policy.check_fit(replays.sport, shape.hz or replays.sport.hz, shape.given, [])
    except SportsimError as error:
        return str(error)
    return None


def _benchmark(replays: Replays, evaluation: Evaluation) -> Replays:
    """The published files that were imported with these plays, if there are any."""
    found = replays.benchmarks if len(replays) == len(replays.store.index) else {}
    if len(found) > 1:
        paths = " or ".join(str(benchmark.store.path) for benchmark in found.values())
        raise SportsimError(f"the store holds several benchmarks; pass one as --replays: {paths}")
    if not found and replays.split_by != "publisher":
        evaluation.notes.append(
            "These plays are not the published benchmark, so socialvae figures do not compare with papers'."
        )
    return next(iter(found.values()), replays)


def _baselines(
    labels: Mapping[str, Source], every: bool, replays: Replays, shape: Shape, split: str | None
) -> tuple[dict[str, Policy], list[str]]:
    """The rows of `every` baseline, or only of those among `labels`, and notes on them."""
    wanted = {name: name for name in BASELINES if every or labels.get(name) == name}
    wanted |= {label: str(source) for label, source in labels.items() if source in BASELINES}
    made, notes = {name: load_policy(name) for name in wanted.values() if name in FIXED}, []
    if "linear" in wanted.values():
        train = replays.split("train")
        fits = bool(len(train.windows(shape.given + shape.steps, hz=shape.hz)))
        if (split in ("train", "all") or not fits) and (shipped := _shipped_linear(replays, shape)):
            made["linear"] = shipped
            why = "the training split is being scored" if fits else "there are no training plays to fit it on"
            notes.append(f"linear is the zoo's, and was not refitted: {why}.")
        elif fits or "linear" in labels.values():
            made["linear"] = _fitted_linear(train, shape)
        else:
            notes.append("linear is left out: there are no training plays to fit it on.")
    return {label: made[name] for label, name in wanted.items() if name in made}, notes


def _shipped_linear(replays: Replays, shape: Shape) -> Policy | None:
    if f"{replays.sport.name}/linear" not in zoo_names():
        return None
    shipped = load_policy("linear", sport=replays.sport.name)
    return None if _misfit(shipped, replays, shape) else shipped


def _fitted_linear(train: Replays, shape: Shape) -> Policy:
    policy = build(LinearSettings(shape.given, shape.steps), train.sport, shape.hz)
    policy.prepare(train, seed=0)
    policy.label, policy.trained_on = "linear", Coverage.of(train)
    return policy.eval()
