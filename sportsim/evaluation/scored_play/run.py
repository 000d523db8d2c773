"""Choosing the plays and the rows for the `possession` protocol and for a scenario, and running them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sportsim.environments.scenario import Scenario
from sportsim.errors import SportsimError
from sportsim.evaluation.entries import Entry
from sportsim.evaluation.protocols.held_out import choose_for_rows
from sportsim.evaluation.protocols.matchups import Matchup
from sportsim.evaluation.results import Evaluation
from sportsim.evaluation.scored_play.possession import PlayEvaluator, possession
from sportsim.evaluation.scored_play.returns import Player, scenario_returns
from sportsim.evaluation.scored_play.whole_games import unselected
from sportsim.models.loading import by_agent
from sportsim.sim.rules import Rules


def add_possessions(
    evaluation: Evaluation,
    evaluator: PlayEvaluator,
    entries: Mapping[str, Entry],
    split: str | None,
    rules: Rules,
    ruled: bool,
    alone: bool,
) -> None:
    """If it is the only protocol, and so `alone`, an entry that cannot play is refused. Else its row is empty."""
    frames = evaluator.hz, evaluator.config.given
    matchups, policies, notes = {}, {}, []
    for label, entry in entries.items():
        matchup = Matchup.of(label, by_agent(entry), evaluator.sport, ruled)
        try:
            driver_map = matchup.driver_map(*frames)
        except SportsimError as error:
            if alone:
                raise SportsimError(f"possession does not apply: {error}") from error
            notes.append(f"possession does not apply: {error}.")
            continue
        matchups[label], policies[label] = matchup, driver_map.policies
        if driver_map.needs_replay[0]:
            notes.append(
                f"{label} replays some agents. They do not react, and a possession cannot outlast the recorded play."
            )
    if matchups:
        plays, selection = unselected(evaluator.replays, split)
        chosen, names = choose_for_rows(plays, split, policies)
        rows = {names.get(label, label): matchups.get(label) for label in entries}
        evaluation.parts += possession(replace(evaluator, replays=chosen.replays), rows, rules, ruled)
        settings = {"rules": ruled, "samples": evaluator.config.samples}
        evaluation.data["protocols"]["possession"] = chosen.summary() | settings
        notes = [*selection, *chosen.notes, *notes]
    evaluation.add_notes(notes)


def add_returns(
    evaluation: Evaluation,
    evaluator: PlayEvaluator,
    entries: Mapping[str, Entry],
    split: str | None,
    scenario: Scenario,
    rules: Any,
    baselines: bool,
) -> None:
    """`rules` are as `build_batch` takes them."""
    ruled = bool(scenario.rules if rules == "scenario" else rules)
    if baselines and not ruled:  # they cannot pass or shoot
        entries = {name: name for name in ("velocity", "still")[scenario.burn_in < 2 :]} | dict(entries)
    players = {
        label: Player.of(scenario, rules, by_agent(e), evaluator.sport) for label, e in entries.items()
    }
    policies = {label: player.policies(evaluator.replays) for label, player in players.items()}
    plays, notes = unselected(evaluator.replays, split) if ruled else (evaluator.replays, [])
    chosen, names = choose_for_rows(plays, split, policies)
    config = replace(evaluator.config, given=scenario.burn_in)
    table = scenario_returns(
        replace(evaluator, replays=chosen.replays, config=config), {names[k]: p for k, p in players.items()}
    )
    evaluation.parts.append(table)
    if len(players) > 1:
        evaluation.parts.append(table.differences(list(names.values())[::-1], ["return"]))
    evaluation.data["protocols"]["scenario"] = chosen.summary() | {"name": scenario.name}
    evaluation.add_notes([*notes, *chosen.notes])
