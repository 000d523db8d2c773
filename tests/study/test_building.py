import json
from dataclasses import replace

import av
import numpy as np
import pytest
import torch
from scripted_game import Chain, Drill, Hoarder, standing

import sportsim
from sportsim import SportsimError
from sportsim.data.coverage import Coverage
from sportsim.data.store import store_in_memory
from sportsim.models.baselines import Velocity
from sportsim.study import building
from sportsim.study.building import build_study
from sportsim.study.cases import as_shown, draw_cases
from sportsim.study.folder import KEY, Case, open_study
from sportsim.study.presets import PRESETS, Design
from sportsim.study.votes import Vote, Votes

TINY = {"cases": 1, "burn_in": 3, "steps": 3, "width": 320, "split": "all"}


def pictures(path):
    with av.open(path) as video:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in video.decode()])


def gliding(sport, plays=4, frames=20):
    """Plays at the sport's rate in which everyone keeps an exactly representable velocity."""
    rng, sport = np.random.default_rng(0), sportsim.sports.get_sport(sport)
    shape = (plays, 1, len(sport.agents), 2)
    tracks = rng.integers(15, 35, shape) + rng.integers(1, 3, shape) / 4 * np.arange(frames)[:, None, None]
    return sportsim.Replays.from_arrays(tracks.astype(np.float32), sport, sport.hz)


@pytest.fixture
def tracks(monkeypatch, tmp_path, scripted):
    """Builds without filming, and gives the key and what each clip would show."""

    def build(sources, replays=scripted, **settings):
        shown = {}
        monkeypatch.setattr(building, "_write", lambda study, tracks, *_: shown.update(tracks))
        return build_study(sources, replays, tmp_path / "unfilmed", **TINY | settings).key, shown

    return build


def test_the_papers_preset_moves_one_attacker_after_twenty_real_frames(tracks, scripted):
    assert PRESETS["zheng"] == Design(cases=25, burn_in=20, steps=30, drive=())
    key, shown = tracks(["velocity", "replay"], burn_in=None, steps=None, cases=5)
    for pair in key.pairs:
        case, (made, real) = key.cases[pair.case], (shown[clip] for clip in pair.clips)
        (agent,) = case.moving
        truth = scripted[case.play].positions[4 * case.start :: 4][:50]
        assert 1 <= agent <= 5
        assert (made[:20] == truth[:20]).all() and (real[:20] == truth[:20]).all()
        assert (real[:, agent] == truth[:, agent]).all()
        line = truth[19, agent] + np.arange(1, 31)[:, None] * (truth[19, agent] - truth[18, agent])
        np.testing.assert_allclose(made[20:, agent], line, atol=1e-2)
        for track in made, real:
            assert (np.delete(track[20:] == truth[19], agent, 1)).all()


@pytest.mark.parametrize(("sport", "preset"), [("basketball", "zheng"), ("soccer", "team")])
def test_the_same_movement_gives_the_same_clip_whether_real_or_generated(tmp_path, sport, preset):
    plays = gliding(sport)
    agents = len(plays.sport.agents)
    extras = {"jerseys": ("23",) * agents, "ball_height": np.full(20, 9, np.float32), "offense_name": "LAC"}
    rich = sportsim.Replays.of(store_in_memory([replace(play, **extras) for play in plays]))
    study = build_study(["velocity", "replay"], rich, tmp_path / "study", preset=preset, **TINY)
    made, real = (pictures(study.clip(clip)) for clip in study.key.pairs[0].clips)
    assert (made == real).all() and (made[0] != made[-1]).any()
    assert len(study.key.cases[0].moving) == (agents if preset == "team" else 1)


def test_files_differ_in_nothing_but_their_pictures(built):
    clips, described = sorted(built.path.glob("clips/*")), set()
    for clip in clips:
        with av.open(clip) as video:
            (stream,) = video.streams
            codec = stream.codec_context
            shape = codec.name, codec.pix_fmt, codec.width, codec.height, stream.frames, stream.duration
            described.add((*shape, str(video.metadata), str(stream.metadata), codec.extradata))
        content = clip.read_bytes()
        assert content.index(b"moov") < content.index(b"mdat")
        assert not any(word in content + clip.name.encode() for word in (b"velocity", b"still", b"replay"))
    assert len(clips) == 10 and len({(clip.stat().st_size, clip.stat().st_mtime) for clip in clips}) == 1
    assert [shape[:2] for shape in described] == [("h264", "yuv420p")]


def test_cases_follow_the_seed_and_not_the_policy_and_names_follow_neither(tracks):
    (first, one), (again, other) = (tracks([name, "replay"], cases=4) for name in ("velocity", "still"))
    assert first.cases == again.cases != tracks(["still", "replay"], cases=4, seed=1)[0].cases
    assert not set(one) & set(other) and first.secret != again.secret


def test_no_clip_is_shown_twice_unless_cases_are_shared(tracks):
    sources = ["velocity", "still", "replay"]
    key, shown = tracks(sources, cases=4, all_pairs=True)
    assert len(shown) == 24 and len({case.play for case in key.cases}) == 12
    assert {pair.sources for pair in key.pairs} == {
        ("velocity", "still"),
        ("velocity", "replay"),
        ("still", "replay"),
    }
    key, shown = tracks(sources, cases=4, same_cases=True)
    assert (len(key.cases), len(key.pairs), len(shown)) == (4, 8, 12)


def test_plays_are_used_again_only_when_all_have_been_and_never_overlap(tracks):
    key, _ = tracks(["velocity", "replay"], gliding("soccer"), cases=12)
    assert sorted((case.play, case.start) for case in key.cases) == [
        (p, s) for p in range(4) for s in (0, 6, 12)
    ]
    assert len({case.play for case in key.cases[:4]}) == 4 and "only 4 plays" in key.notes[-1]
    assert all(2 <= case.moving[0] <= 11 for case in key.cases)  # never the keeper


def test_cases_are_test_plays_that_no_source_trained_on(tracks, scripted):
    key, _ = tracks(["velocity", "replay"], split=None, cases=3)
    assert {case.play for case in key.cases} <= set(scripted.split("test").rows)
    spoilt = Velocity()
    spoilt.trained_on = Coverage.of(scripted)
    with pytest.raises(SportsimError, match="was trained on"):
        tracks([spoilt, "replay"], split=None)


def test_players_that_tracking_loses_or_finds_vanish_from_every_source_alike():
    real, made = np.ones((6, 3, 2)), np.full((6, 3, 2), 2.0)
    real[4, 1] = real[:4, 2] = made[:, 2] = np.nan
    shown = [as_shown(track, real, Case(0, 0, [0, 1, 2]), 3) for track in (real, made)]
    assert (np.isnan(shown[0]) == np.isnan(shown[1])).all()
    assert np.isnan(shown[1][3:, :, 0]).tolist() == [[0, 0, 1], [0, 1, 1], [0, 0, 1]]


def test_the_one_attacker_is_tracked_throughout():
    plays = [play.positions for play in gliding("soccer")]
    present = np.ones((20, 23), bool)
    present[10, 2:11] = False
    windows = sportsim.Replays.from_arrays(plays, "soccer", 10, present=[present] * 4).windows(20)
    drawn = draw_cases(windows, PRESETS["zheng"], 4, np.random.default_rng(0))
    assert [case.moving for case in drawn.values()] == [[11]] * 4


class Exploding(Velocity):
    def propose(self, state, noise, goals=None):
        return state["step"] * torch.nan, state


@pytest.mark.parametrize(
    ("sources", "settings", "message"),
    [
        (["velocity"], {}, "two or more sources"),
        (["replay", "replay"], {}, "each named once"),
        (["velocity", "replay"], {"preset": "best"}, "choose from zheng, team"),
        (["velocity", "replay"], {"cases": 1000}, "needs 1000 cases"),
        (["velocity", "replay"], {"steps": 1000}, "have 0"),
        (["velocity", "replay"], {"drive": ["referee"]}, "no agent or group"),
        ([Exploding(), "replay"], {}, "not finite"),
    ],
)
def test_a_study_that_cannot_be_built_leaves_nothing(scripted, tmp_path, sources, settings, message):
    with pytest.raises(SportsimError, match=message):
        build_study(sources, scripted, tmp_path / "study", **TINY | settings)
    assert not list(tmp_path.iterdir())


def test_votes_are_never_overwritten(study, scripted):
    with pytest.raises(SportsimError, match="already exists"):
        build_study(["still", "replay"], scripted, study.path, **TINY)
    with Votes(study) as votes:
        votes.cast(Vote(votes.join("scripted", "expert").number, 0, False, "left"))
    with pytest.raises(SportsimError, match="never overwritten"):
        build_study(["still", "replay"], scripted, study.path, overwrite=True, **TINY)


def test_a_newer_folder_is_refused(study):
    (study.path / KEY).write_text(json.dumps(json.loads((study.path / KEY).read_text()) | {"version": 2}))
    with pytest.raises(SportsimError, match="version 2, newer than 1"):
        open_study(study.path)


def test_rebuilding_drops_the_old_clips_and_keeps_other_files(study, scripted):
    old = set(study.path.glob("clips/*"))
    (study.path / "answers.csv").write_text("mine")
    build_study(["still", "replay"], scripted, study.path, overwrite=True, **TINY)
    assert old and not any(clip.exists() for clip in old)
    assert (study.path / "answers.csv").read_text() == "mine"


def test_a_matchup_is_a_source_and_both_teams_take_the_ball_with_them(tracks):
    matchup = {"offense": "still", "defense": "velocity"}
    plays = gliding("basketball")
    key, shown = tracks([matchup, "replay"], plays, drive=["offense", "defense"])
    made, real = (shown[clip] for clip in key.pairs[0].clips)
    assert key.pairs[0].sources == ("still vs velocity", "replay") and key.cases[0].moving == list(range(11))
    assert (made[3:, :6] == real[2, :6]).all() and (real[3:, 0] != real[2, 0]).all()
    np.testing.assert_allclose(made[:, 6:], real[:, 6:])
    with pytest.raises(SportsimError, match="drives nobody who moves on"):
        tracks([{"defense": "still"}, "replay"], plays)


def test_cases_are_unseen_by_every_policy_of_a_matchup_even_one_of_the_same_name(tracks, scripted):
    spoilt = Velocity()
    spoilt.trained_on = Coverage.of(scripted)
    for matchup in {"offense": spoilt, "defense": Velocity()}, {"offense": Velocity(), "defense": spoilt}:
        with pytest.raises(SportsimError, match="was trained on"):
            tracks([matchup, "replay"], preset="team", split=None)


def test_under_rules_the_clips_of_a_case_stop_together(tracks):
    sources, plays = [Hoarder(0), Chain(1), Chain(5)], standing(plays=3)
    key, shown = tracks(sources, plays, preset="team", rules=Drill(), steps=None, checks=1)
    longer = sportsim.rollout(plays, Chain(5), rules=Drill(), steps=None, burn_in=3).lengths[
        key.cases[1].play, 0
    ]
    assert [[len(shown[clip]) for clip in pair.clips] for pair in key.pairs] == [
        [4, 4],
        [longer] * 2,
        [43, 43],
    ]
    assert all(case.start == 0 for case in key.cases) and "shortest" in key.notes[-1]
    with pytest.raises(SportsimError, match="use --preset team"):
        tracks(sources, plays, rules=Drill())


def test_under_rules_the_real_ball_is_carried_like_any_other(tracks):
    key, shown = tracks([Hoarder(0), "replay"], standing(), preset="team", rules=Drill())
    made, real = (shown[clip] for clip in key.pairs[0].clips)
    assert (made == real).all() and (real[-1, 0] != real[0, 0]).all()
