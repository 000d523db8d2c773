import numpy as np
import pytest
from play_by_play import found_shots, logged_shots, matched

from sportsim import SportsimError, import_files, load_replays


@pytest.fixture(scope="module")
def whole(games):
    return games[games.column("hz").to_numpy() == 25]


def test_logged_shots_lie_in_possessions_of_the_right_team(data, whole):
    right = []
    for game in whole.games:
        plays = whole.select(game=game)
        for shot in logged_shots(data, game):
            teams = [p.offense_team for p in plays.select(period=shot.period, clock=shot.clock + 5)]
            right.append(shot.team in teams[:1] if teams else np.nan)
    covered, correct = np.mean(~np.isnan(right)), np.nanmean(right)
    print(f"{len(right)} shots: {covered:.1%} in a possession, {correct:.1%} of those with the right offense")
    assert covered >= 0.9 and correct >= 0.95


def test_shots_read_from_positions_agree_with_the_log(data, whole):
    test = whole.split("test")
    games = [(found_shots(test.select(game=game)), logged_shots(data, game)) for game in test.games]
    pairs = [pair for game in games for pair in matched(*game)]
    precision, recall = (len(pairs) / sum(map(len, shots)) for shots in zip(*games, strict=True))
    shooter = np.mean([found.player == logged.player for found, logged in pairs])
    print(
        f"{len(pairs)} shots matched: precision {precision:.1%}, recall {recall:.1%}, shooter {shooter:.1%}"
    )
    assert min(precision, recall) >= 0.8 and shooter >= 0.9


def test_every_split_has_a_whole_game(whole):
    assert [len(whole.split(name).games) for name in ("train", "validation", "test")] == [5, 1, 2]


def test_no_moment_is_stored_twice_and_every_move_is_an_action(games, whole):
    for game in whole.games:
        moments = [(p.period, clock) for p in games.select(game=game) for clock in p.clock[1:-1].tolist()]
        assert len(set(moments)) > 0.995 * len(moments)  # officials sometimes put time back on the clock
    moves = np.abs(np.diff(games.windows(12, 11).read(), axis=1)) * 6.25
    assert (moves <= games.sport.action_scale[:, None]).all()


def test_the_samples_import(data, tmp_path):
    summary = import_files([data / "sportvu-samples"], tmp_path / "out")
    assert len(summary.empty) == 2 and not summary.failed
    assert all(play.present.all() for play in load_replays(tmp_path / "out"))
    with pytest.raises(SportsimError, match="holds no tracking"):
        import_files(summary.empty, tmp_path / "nothing")
