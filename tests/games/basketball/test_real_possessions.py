"""The fitted rules, against games and shots that they were not fitted to. `pytest -s` prints the figures."""

from itertools import pairwise, product

import gymnasium
import msgspec
import numpy as np
import pytest
import torch
from play_by_play import logged_shots

import sportsim
from sportsim.games.basketball import shots
from sportsim.games.basketball.fitted import SHIPPED
from sportsim.games.basketball.rules import Possession
from sportsim.sim.rollouts.starts import Starts
from sportsim.sim.state import of_agent
from sportsim.training.rules import logs, run, turnovers
from sportsim.training.rules.shots import read_shot_log

SAMPLES = 8


@pytest.fixture(scope="module")
def events(data):
    return logs.read_events(data / "play-by-play")


@pytest.fixture(scope="module")
def held_out(games, events):
    return run.logged_whole_games(games.split("test"), events)


def test_the_shipped_numbers_are_the_fit_to_the_training_games(data, games):
    files = data / "shots" / "shot-log-2014-15.csv.gz", data / "shots" / "shot-chart-2015-16.csv.gz"
    fitted = run.fit_rules(games, data / "season-play-by-play" / "events.tar.xz", *files)
    torch.testing.assert_close(
        *({k: v for k, v in msgspec.to_builtins(f).items() if k != "format"} for f in (fitted, SHIPPED)),
        rtol=0.02,
        atol=0.002,
    )


def test_shots_go_in_as_often_as_in_the_log(data):
    distance, defender, touch, made = read_shot_log(data / "shots" / "shot-log-2014-15.csv.gz", held_out=True)
    chance = shots.chance_of_scoring(distance, defender, touch).numpy()
    print(f"\nBrier score {np.square(chance - made).mean():.4f}, of a constant {made.var():.4f}")
    for (near, far), (tight, loose) in product(pairwise([0, 5, 15, 22, 28]), pairwise([0, 2, 4, 6, 99])):
        cell = ((distance >= near) & (distance < far) & (defender >= tight) & (defender < loose)).numpy()
        said, scored = chance[cell].mean(), made[cell].mean()
        print(
            f"{near}-{far} ft, defender {tight}-{loose}: {cell.sum()} shots, {said:.1%} against {scored:.1%}"
        )
        assert abs(said - scored) < 0.04 or cell.sum() < 500


def test_the_line_is_where_the_shot_chart_has_it(data):
    file = data / "shots" / "shot-chart-2015-16.csv.gz"
    chart = logs.read_columns(file, logs.read_file(file), "LOC_X LOC_Y", "SHOT_TYPE")
    places = torch.tensor(np.stack([chart["LOC_Y"], chart["LOC_X"] + 25], -1))
    three = shots.is_three(places, shots.hoop_distance(places)).numpy()
    assert np.mean(three == (chart["SHOT_TYPE"] == "3PT Field Goal")) > 0.995


def test_expert_actions_play_out_the_real_possessions(data, held_out):
    """Everyone is controlled, and does what `info["expert_action"]` says until the real play ends."""
    real = sportsim.rollout(held_out, "replay", steps=None)
    plays = np.repeat(real.plays, SAMPLES)
    settings = {"replays": held_out, "controlled": ["offense", "defense"]}
    env = gymnasium.make_vec("sportsim/BasketballPossession-v0", len(plays), **settings)
    _, infos = env.reset(seed=0, options={"play": plays})
    going, lost, points = np.ones(len(plays), bool), np.zeros(len(plays), bool), np.zeros(len(plays))
    shooter, clock, moved = np.full(len(plays), -1), np.zeros(len(plays)), []
    while going.any():
        _, rewards, terminated, truncated, infos = env.step(infos["expert_action"])
        state = env.batch.state
        lost, points = lost | (going & infos["turnover"]), points + going * rewards
        shooter = np.where(going & infos["shot"], state.ball.shooter, shooter)
        clock = np.where(going, state.t, clock)
        moved.append((state.positions - state.script.truth[state.row])[going, 1:].norm(dim=-1).flatten())
        going &= ~(terminated | truncated) & (10 + clock < np.repeat(real.lengths, SAMPLES))

    # The official log names the real shooter.
    logged, same = {game: logged_shots(data, game) for game in held_out.games}, []
    for scene in np.flatnonzero(shooter > 0):
        play = held_out[plays[scene]]
        at = play.clock[min(4 * (9 + int(clock[scene])), len(play) - 1)]
        near = [s for s in logged[play.game_id] if (s.period, s.team) == (play.period, play.offense_team)]
        if near := [s for s in near if 0 <= at - s.clock <= 6.5]:
            same.append(max(near, key=lambda s: s.clock).player == play.player_ids[shooter[scene]])
    really_shot = np.repeat((real.ball.shooter[:, 0, 10:] > 0).any(-1), SAMPLES)
    seen = real.ball.shooter[:, 0, 10:]
    first = np.repeat(seen[np.arange(len(seen)), (seen > 0).argmax(-1)], SAMPLES)
    same_as_seen = (shooter == first)[really_shot & (shooter > 0)].mean()
    ended, moved = lost | (shooter > 0), torch.cat(moved)
    print(
        f"\n{len(real)} possessions, of which {really_shot.mean():.1%} really end in a shot that can be seen"
    )
    print(f"The shooter seen in the tracking: {same_as_seen:.1%}. The logged one: {np.mean(same):.1%}")
    print(f"Points a shot: {points[shooter > 0].mean():.3f}")
    print(
        f"Points: {points[really_shot].mean():.3f} in those, {points[ended].mean():.3f} in all that the rules end"
    )
    print(
        f"Turnovers: {lost[really_shot].mean():.1%} of those, {lost.mean():.1%} of all, {lost[ended].mean():.1%}"
    )
    print(
        f"Limits and contact move players by {moved.mean():.3f} ft, and {(moved > 1).float().mean():.2%} over 1 ft"
    )
    assert same_as_seen > 0.9 and np.mean(same) > 0.9
    assert abs(points[really_shot].mean() - 0.93) < 0.07
    assert abs(lost[really_shot].mean() - 0.135) < 0.03 and abs(lost.mean() - 0.135) < 0.03
    assert moved.mean() < 0.1


def test_no_speed_of_the_holder_is_punished_at_twice_its_real_rate(held_out, events):
    """A real turnover is shared among the speeds of the last second of its play."""
    source = Starts(held_out, 6.25, 10)
    plays = np.flatnonzero(source.lengths > 10)
    moves, played = turnovers.replayed_moves(SHIPPED, source, plays)
    speeds = torch.stack([of_agent(move.velocities, move.game.target).norm(dim=-1) for move in moves], 1)
    chances = torch.stack([sum(Possession().turnover_chances(move)).clamp(max=1) for move in moves], 1)
    last = played & (played.flip(1).cumsum(1).flip(1) <= 6)
    kinds = turnovers.logged_turnovers(held_out, events)[plays]
    real = last / last.sum(1, keepdim=True) * torch.from_numpy(~np.isin(kinds, ["", "shot_clock"]))[:, None]
    print()
    for slow, fast in pairwise([0, 4, 8, 12, 16, 99]):
        band = played & (speeds >= slow) & (speeds < fast)
        said, found = chances[band].sum(), real[band].sum()
        print(
            f"{slow}-{fast} ft/s, {band.sum() / 6.25:.0f} s: {said:.1f} turnovers, against {found:.1f} real ones"
        )
        assert said < 2 * found
