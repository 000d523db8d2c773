"""Running protocols on policies: what `sportsim evaluate` does."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path

import torch

from sportsim._util.names import OURS
from sportsim._util.processes import launched
from sportsim._util.progress import Progress
from sportsim.data.coverage import Coverage
from sportsim.data.replays import Replays, load_replays
from sportsim.errors import SportsimError
from sportsim.evaluation.protocols import socialvae, yeh, zheng
from sportsim.evaluation.protocols.evaluator import Evaluator, ProtocolConfig
from sportsim.evaluation.protocols.held_out import choose_plays
from sportsim.evaluation.results import Evaluation
from sportsim.models.families import build
from sportsim.models.linear import LinearSettings
from sportsim.models.loading import BASELINES, FIXED, PolicySource, label_of, load_policy, zoo_names
from sportsim.sim.devices import accelerator_on, checked_device
from sportsim.sim.policy import Policy
from sportsim.sports import Sport

PROTOCOLS = {"yeh": yeh.CONFIG, "realism": yeh.CONFIG, "zheng": zheng.CONFIG, "socialvae": socialvae.CONFIG}


def evaluate(
    policies: PolicySource | Iterable[PolicySource] | Mapping[str, PolicySource],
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
    """Score policies beside the baselines, on plays that they were not trained on.

    Args:
        policies: One policy or several: zoo names, folders or `Policy` objects. A dict also names their rows.
        replays: The plays, or their store's path or name.
        protocols: Any of "yeh", "realism", "zheng" and "socialvae". The default is "yeh" or, with `figures`,
            every one that suits the sport and the policies.
        split: Scores "train", "validation", "test" or "all" whole, and marks the policies that saw those plays.
            The default is the test split, less any play that a policy was trained on.
        figures: Adds the rest of the papers' experiments, with pictures and videos, for `write_report`.
        baselines: Whether "velocity", "still" and "linear" get rows too.
        seed: The seed of the samples.
        max_windows: Scores only this many windows, evenly spaced.
        oversample: For "socialvae", draws this many samples and clusters them to 20 forecasts.
        device: A torch device. "auto" is CUDA where there is one.
        progress: Called with a task's name, how many windows are done, and how many there are.
    """
    for name, value, least in (
        ("seed", seed, 0),
        ("max_windows", max_windows, 1),
        ("oversample", oversample, 1),
    ):
        if (value is not None or name == "seed") and not (
            isinstance(value, Integral) and least <= value < 2**63
        ):
            raise SportsimError(
                f"{name} must be a whole number, at least {least} and under 2**63, not {value!r}"
            )
    replays, device = (
        load_replays(replays),
        accelerator_on(device).device if launched() else checked_device(device),
    )
    labels = _labelled(policies)
    labels |= {label: name for label, source in labels.items() for name in BASELINES if source == OURS + name}
    named = {
        label: load_policy(source, sport=replays.sport.name)
        for label, source in labels.items()
        if source not in BASELINES
    }
    wanted = _protocols(protocols, list(named.values()), replays.sport, figures)
    if oversample is not None and ("socialvae" not in wanted or oversample <= socialvae.CONFIG.samples):
        raise SportsimError(
            f"oversample is for the socialvae protocol, and must be over {socialvae.CONFIG.samples}"
        )
    evaluation = Evaluation({"sport": replays.sport.name, "seed": seed, "protocols": {}})

    for group in ["yeh", "realism"], ["zheng"], ["socialvae"]:
        group = [protocol for protocol in group if protocol in wanted]
        if not group:
            continue
        config, source = (
            PROTOCOLS[group[0]],
            _benchmark(replays, evaluation) if "socialvae" in group else replays,
        )
        rows, notes = _baselines(labels, baselines, source, config, split)
        rows |= named
        misfits = {label: reason for label, p in rows.items() if (reason := config.misfit(p, source.sport))}
        chosen = choose_plays(source, split, {label: p for label, p in rows.items() if label not in misfits})
        notes = [*chosen.notes, *notes, *(f"{group[0]} does not apply: {why}." for why in misfits.values())]
        evaluation.notes += [note for note in notes if note not in evaluation.notes]
        evaluator = Evaluator(chosen.replays, config, seed, max_windows, device, progress)
        rows = {chosen.row_name(label): policy for label, policy in rows.items()}
        featured = [chosen.row_name(label) for label in labels]
        if "socialvae" in group:
            evaluation.parts.append(table := socialvae.socialvae(evaluator, rows, oversample))
            if len(labels) > 1:
                evaluation.parts.append(table.differences(featured, ["ade", "fde"]))
        elif "zheng" in group:
            evaluation.parts += zheng.zheng(evaluator, rows, figures)
        else:
            evaluation.parts += yeh.yeh_and_realism(evaluator, rows, featured, group, figures)
        evaluation.data["protocols"] |= dict.fromkeys(group, chosen.summary())
    return evaluation


def protocols_of(sport: Sport) -> list[str]:
    return [name for name, config in PROTOCOLS.items() if config.sport in (None, sport.name)]


def _labelled(
    policies: PolicySource | Iterable[PolicySource] | Mapping[str, PolicySource],
) -> dict[str, PolicySource]:
    if isinstance(policies, Mapping):
        return dict(policies)
    labelled: dict[str, PolicySource] = {}
    for source in [policies] if isinstance(policies, str | Path | Policy) else policies:
        label = source.name if isinstance(source, Policy) else label_of(source)
        if labelled.setdefault(label, source) != source:
            raise SportsimError(f"two policies are called {label}; pass a dict that names them")
    return labelled


def _protocols(
    asked: str | Sequence[str] | None, policies: list[Policy], sport: Sport, figures: bool
) -> list[str]:
    defined = protocols_of(sport)
    wanted = [asked] if isinstance(asked, str) else list(asked or ["yeh"])
    if figures and not asked:
        wanted += ["realism"] + ["zheng"] * any(policy.predicts_grid_actions for policy in policies)
        wanted += ["socialvae"] * any(not socialvae.CONFIG.misfit(policy, sport) for policy in policies)
        wanted = [protocol for protocol in wanted if protocol in defined]
    if unknown := [protocol for protocol in wanted if protocol not in PROTOCOLS]:
        raise SportsimError(f"unknown protocol {unknown[0]!r}; choose from {', '.join(PROTOCOLS)}")
    if others := [protocol for protocol in wanted if protocol not in defined]:
        its_sport = PROTOCOLS[others[0]].sport
        raise SportsimError(f"{others[0]} is a {its_sport} protocol; {sport.name} has {', '.join(defined)}")
    for policy in policies:
        reasons = [PROTOCOLS[protocol].misfit(policy, sport) for protocol in wanted]
        if all(reasons):
            raise SportsimError(f"{wanted[0]} does not apply: {reasons[0]}")
    return wanted


def _benchmark(replays: Replays, evaluation: Evaluation) -> Replays:
    """The published benchmark that was imported with these plays or, if there is none, the plays."""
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
    labels: Mapping[str, PolicySource],
    every: bool,
    replays: Replays,
    config: ProtocolConfig,
    split: str | None,
) -> tuple[dict[str, Policy], list[str]]:
    """The baselines by row, and notes on them: all three if `every`, else only those that `labels` names."""
    wanted = {name: name for name in BASELINES if every or labels.get(name) == name}
    wanted |= {label: str(source) for label, source in labels.items() if source in BASELINES}
    made, notes = {name: load_policy(name) for name in wanted.values() if name in FIXED}, []
    if "linear" in wanted.values():
        train = replays.split("train")
        fits = bool(len(train.windows(config.given + config.steps, hz=config.hz)))
        if (split in ("train", "all") or not fits) and (shipped := _shipped_linear(replays, config)):
            made["linear"] = shipped
            why = "the training split is being scored" if fits else "there are no training plays to fit it on"
            notes.append(f"linear is the zoo's, and was not refitted: {why}.")
        elif fits or "linear" in labels.values():
            made["linear"] = _fitted_linear(train, config)
        else:
            notes.append("linear is left out: there are no training plays to fit it on.")
    return {label: made[name] for label, name in wanted.items() if name in made}, notes


def _shipped_linear(replays: Replays, config: ProtocolConfig) -> Policy | None:
    if f"{replays.sport.name}/linear" not in zoo_names():
        return None
    shipped = load_policy("linear", sport=replays.sport.name)
    return None if config.misfit(shipped, replays.sport) else shipped


def _fitted_linear(train: Replays, config: ProtocolConfig) -> Policy:
    policy = build(LinearSettings(config.given, config.steps), train.sport, config.hz)
    policy.prepare(train, seed=0)
    policy.label, policy.trained_on = "linear", Coverage.of(train)
    return policy.eval()
