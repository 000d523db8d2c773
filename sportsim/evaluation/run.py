"""Running protocols on policies: what `sportsim evaluate` does."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path

import torch

from sportsim._util.processes import launched
from sportsim._util.progress import Progress
from sportsim.data.coverage import Coverage
from sportsim.data.replays import Replays, load_replays
from sportsim.environments.scenario import Scenario, load_scenario
from sportsim.errors import SportsimError
from sportsim.evaluation.entries import Entries, Entry, labelled
from sportsim.evaluation.protocols import socialvae, yeh, zheng
from sportsim.evaluation.protocols.evaluator import REAL, Evaluator, ProtocolConfig, recorded_row
from sportsim.evaluation.protocols.held_out import choose_for_rows
from sportsim.evaluation.protocols.matchups import Entrant, Matchup
from sportsim.evaluation.results import Evaluation
from sportsim.evaluation.scored_play import possession
from sportsim.evaluation.scored_play.possession import PlayEvaluator
from sportsim.evaluation.scored_play.run import add_possessions, add_returns
from sportsim.games.references import usual_rules
from sportsim.games.registry import get_rules
from sportsim.models.families import build
from sportsim.models.linear import LinearSettings
from sportsim.models.loading import BASELINES, FIXED, load_policy, zoo_names
from sportsim.sim.devices import accelerator_on, checked_device
from sportsim.sim.policy import Policy
from sportsim.sim.rules import Rules
from sportsim.sports import Sport

# The protocols that score fixed windows. Those with one config share their rollouts.
PAPER_PROTOCOLS = {
    "yeh": yeh.CONFIG,
    "realism": yeh.CONFIG,
    "zheng": zheng.CONFIG,
    "socialvae": socialvae.CONFIG,
}
PROTOCOLS = (*PAPER_PROTOCOLS, "possession")
_MOST_SAMPLES = 1000


def evaluate(
    policies: Entries,
    replays: Replays | str | Path | None = None,
    protocols: str | Sequence[str] | None = None,
    *,
    scenario: str | Path | Scenario | None = None,
    rules: Rules | str | None = "auto",
    split: str | None = None,
    figures: bool = False,
    baselines: bool = True,
    seed: int = 0,
    samples: int | None = None,
    max_windows: int | None = None,
    oversample: int | None = None,
    device: str | torch.device = "auto",
    progress: Progress = lambda task, done, total: None,
) -> Evaluation:
    """Score policies beside the baselines, on plays that they were not trained on.

    Args:
        policies: One policy or several: zoo names, folders or `Policy` objects. A matchup, such as
            `{"offense": "playmaker", "defense": "gvrnnt-full"}`, goes wherever a policy does. A dict whose keys are
            not all agents and groups names its rows.
        replays: The plays, or their store's path or name. Only with a `scenario` may it be left out, to use its own.
        protocols: Any of "yeh", "realism", "zheng", "socialvae" and "possession". The default is none with a
            `scenario`, "possession" with `rules`, and otherwise "yeh" or, with `figures`, every one that suits the
            sport and the policies.
        scenario: A scenario, its name or its file. Each policy is scored by its return as the controlled agents.
        rules: For "possession" and a scenario: rules, their name or file, or None to play without. "auto" is the
            scenario's, or the sport's. The other protocols never use rules.
        split: Scores "train", "validation", "test" or "all" whole, and marks the policies that saw those plays.
            The default is the test split, less any play that a policy was trained on.
        figures: Adds the rest of the papers' experiments, with pictures and videos, for `write_report`.
        baselines: Whether "velocity", "still" and "linear" get rows too, where they make sense.
        seed: The seed of the samples.
        samples: For "possession" and a scenario, the possessions or episodes for each play. The default is 4.
        max_windows: Scores only this many windows or openings, evenly spaced, or this many episodes.
        oversample: For "socialvae", draws this many samples and clusters them to 20 forecasts.
        device: A torch device. "auto" is CUDA where there is one.
        progress: Called with a task's name, how many windows are done, and how many there are.
    """
    _check_counts(seed, samples, max_windows, oversample)
    task = None if scenario is None else load_scenario(scenario)
    if task:
        plays = task.plays(replays)
    elif replays is None:
        raise SportsimError("name the plays to score with --replays")
    else:
        plays = load_replays(replays)
    sport, device = plays.sport, accelerator_on(device).device if launched() else checked_device(device)
    entries = {
        label: entry
        if isinstance(entry, Mapping) or entry in BASELINES
        else load_policy(entry, sport=sport.name)
        for label, entry in labelled(policies, sport).items()
    }
    asked = [protocols] if isinstance(protocols, str) else list(protocols or [])
    if not (asked or task) and rules not in ("auto", None):
        asked = ["possession"]
    game = (None if rules == "auto" else get_rules(rules, sport.name)) or usual_rules(sport)
    wanted = asked or ([] if task else _default_protocols(entries, sport, figures))
    _check_protocols(wanted, sport, game)
    if not (task or "possession" in wanted) and (samples or rules not in ("auto", None)):
        raise SportsimError("`rules` and `samples` are for the possession protocol and for scenarios")
    if not entries and (task or "possession" in asked):
        raise SportsimError("name a policy to score")
    if oversample is not None and ("socialvae" not in wanted or oversample <= socialvae.CONFIG.samples):
        raise SportsimError(
            f"oversample is for the socialvae protocol, and must be over {socialvae.CONFIG.samples}"
        )

    evaluation = Evaluation({"sport": sport.name, "seed": seed, "protocols": {}})
    if papers := [protocol for protocol in wanted if protocol in PAPER_PROTOCOLS]:
        if not (task or "possession" in asked):
            _check_each_has_a_protocol(entries, papers, sport)
        for group in ["yeh", "realism"], ["zheng"], ["socialvae"]:
            if group := [protocol for protocol in group if protocol in papers]:
                source = _benchmark(plays, evaluation) if "socialvae" in group else plays
                evaluator = Evaluator(source, PAPER_PROTOCOLS[group[0]], seed, max_windows, device, progress)
                _add_paper(evaluation, evaluator, entries, group, split, figures, baselines, oversample)

    config = replace(possession.CONFIG, samples=samples or possession.CONFIG.samples)
    whole_plays = PlayEvaluator(plays, config, seed, max_windows, device, progress)
    if game and "possession" in wanted:
        players = entries if asked else {label: e for label, e in entries.items() if e not in BASELINES}
        try:
            add_possessions(
                evaluation, whole_plays, players, split, game, rules is not None, asked == ["possession"]
            )
        except SportsimError as error:
            if asked:
                raise
            evaluation.add_notes([f"possession is left out: {error}."])
    if task:
        own = "scenario" if rules == "auto" else rules
        add_returns(evaluation, whole_plays, entries, split, task, own, baselines)
    return evaluation


def paper_protocols(sport: Sport) -> list[str]:
    return [name for name, config in PAPER_PROTOCOLS.items() if config.sport in (None, sport.name)]


def _add_paper(
    evaluation: Evaluation,
    evaluator: Evaluator,
    entries: Mapping[str, Entry],
    group: list[str],
    split: str | None,
    figures: bool,
    baselines: bool,
    oversample: int | None,
) -> None:
    """Run one of the papers' protocols, or a `group` that shares its rollouts."""
    config, sport = evaluator.config, evaluator.sport
    made, notes = _baselines(entries, baselines, evaluator.replays, config, split)
    rows: dict[str, Entrant] = {**made, **_entrants(entries, sport)}
    misfits = {label: why for label, entrant in rows.items() if (why := _misfit(group[0], entrant, sport))}
    parts = {
        label: entrant.driver_map(evaluator.hz, config.given).policies
        if isinstance(entrant, Matchup)
        else [entrant]
        for label, entrant in rows.items()
        if label not in misfits
    }
    chosen, names = choose_for_rows(evaluator.replays, split, parts)
    evaluation.add_notes([*chosen.notes, *notes])
    evaluation.add_notes(f"{group[0]} does not apply: {why}." for why in misfits.values())
    if (kind := recorded_row(chosen.replays)) != REAL and (figures or {"realism", "zheng"} & set(group)):
        evaluation.add_notes(
            [f"These plays are {kind}, and so is whatever the papers' protocols label `{REAL}`."]
        )
    evaluator = replace(evaluator, replays=chosen.replays)
    rows = {names.get(label, label): entrant for label, entrant in rows.items()}
    featured = [names.get(label, label) for label in entries]
    if "socialvae" in group:
        evaluation.parts.append(table := socialvae.socialvae(evaluator, rows, oversample))
        if len(entries) > 1:
            evaluation.parts.append(table.differences(featured, ["ade", "fde"]))
    elif "zheng" in group:
        single = {row: entrant for row, entrant in rows.items() if isinstance(entrant, Policy)}
        evaluation.parts += zheng.zheng(evaluator, single, figures)
    else:
        evaluation.parts += yeh.yeh_and_realism(evaluator, rows, featured, group, figures)
    evaluation.data["protocols"] |= dict.fromkeys(group, chosen.summary())


def _entrants(entries: Mapping[str, Entry], sport: Sport) -> dict[str, Entrant]:
    """The entries that are not baselines, ready to play without rules."""
    return {
        label: Matchup.of(label, entry, sport) if isinstance(entry, Mapping) else load_policy(entry)
        for label, entry in entries.items()
        if entry not in BASELINES
    }


def _misfit(protocol: str, entrant: Entrant, sport: Sport) -> str | None:
    if protocol == "zheng" and isinstance(entrant, Matchup):
        return f"{entrant.name} is a matchup, and only one attacker is generated"
    return PAPER_PROTOCOLS[protocol].misfit(entrant, sport)


def _default_protocols(entries: Mapping[str, Entry], sport: Sport, figures: bool) -> list[str]:
    if not figures:
        return ["yeh"]
    entrants = _entrants(entries, sport).values()
    wanted = ["yeh", "realism"]
    wanted += ["zheng"] * any(isinstance(one, Policy) and one.predicts_grid_actions for one in entrants)
    wanted += ["socialvae"] * any(not _misfit("socialvae", one, sport) for one in entrants)
    return [name for name in wanted if name in paper_protocols(sport)] + ["possession"] * bool(
        usual_rules(sport)
    )


def _check_counts(seed: int, samples: int | None, max_windows: int | None, oversample: int | None) -> None:
    counts = {"seed": seed, "samples": samples, "max_windows": max_windows, "oversample": oversample}
    for name, value in counts.items():
        least = 0 if name == "seed" else 1
        if (value is not None or name == "seed") and not (
            isinstance(value, Integral) and least <= value < 2**63
        ):
            raise SportsimError(
                f"{name} must be a whole number, at least {least} and under 2**63, not {value!r}"
            )
    if samples and samples > _MOST_SAMPLES:
        raise SportsimError(f"samples must be at most {_MOST_SAMPLES:,}, not {samples:,}")


def _check_protocols(wanted: list[str], sport: Sport, rules: Rules | None) -> None:
    defined = paper_protocols(sport) + ["possession"] * bool(rules)
    for protocol in wanted:
        if protocol not in PROTOCOLS:
            raise SportsimError(f"unknown protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
        if protocol not in defined:
            config = PAPER_PROTOCOLS.get(protocol)
            why = f"is a {config.sport} protocol" if config else "needs a sport with rules"
            raise SportsimError(f"{protocol} {why}; {sport.name} has {', '.join(defined)}")


def _check_each_has_a_protocol(entries: Mapping[str, Entry], protocols: list[str], sport: Sport) -> None:
    for entrant in _entrants(entries, sport).values():
        reasons = [_misfit(protocol, entrant, sport) for protocol in protocols]
        if all(reasons):
            raise SportsimError(f"{protocols[0]} does not apply: {reasons[0]}")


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
    labels: Mapping[str, Entry],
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
