import numpy as np
import pytest
from fake_logs import play

import sportsim
from sportsim import Replays, SportsimError
from sportsim.data.coverage import Coverage
from sportsim.evaluation.protocols.held_out import choose_plays
from sportsim.models.baselines import Velocity
from sportsim.training.recipe import load_recipe

SEEN, UNSEEN = [play(seed) for seed in range(4)], [play(seed) for seed in range(4, 7)]


def as_test_plays(arrays, **options):
    return Replays.from_arrays(arrays, splits=["test"] * len(arrays), **options)


def trained(record):
    policy = Velocity()
    policy.trained_on = record
    return {"mine": policy}


@pytest.mark.parametrize("game", [None, 7, 7.0, np.nan, "LAC-PHX"])
@pytest.mark.parametrize("frames", [slice(None), slice(1, None), slice(1, None, 2)])
def test_training_plays_are_left_out_whatever_their_id_or_rate(game, frames):
    policies = trained(Coverage.of(Replays.from_arrays(SEEN, game_ids=[7] * 4)))
    plays = as_test_plays([a[frames] for a in SEEN + UNSEEN], hz=25 / (frames.step or 1), game_ids=[game] * 7)
    chosen = choose_plays(plays, None, policies)
    assert chosen.replays.rows.tolist() == [4, 5, 6] and not chosen.unchecked
    assert chosen.notes[1:] == ["4 test plays are left out, because mine was trained on them."]


def test_plays_too_short_or_still_to_recognise_are_counted():
    plays = as_test_plays([*UNSEEN, SEEN[0][100:103], SEEN[1][[100] * 200]])
    chosen = choose_plays(plays, None, trained(Coverage.of(Replays.from_arrays(SEEN[2:]))))
    assert chosen.summary()["unchecked_plays"] == {"mine": 2}
    assert "could not be checked for 2 of the 5" in chosen.notes[1]


def test_one_exact_match_does_not_vouch_for_the_other_plays():
    record = Coverage(
        fingerprints={one.fingerprint for one in Replays.from_arrays(SEEN)}
    )  # as 0.1.0 wrote it
    chosen = choose_plays(as_test_plays([SEEN[0], *(a[1:] for a in SEEN[1:])]), None, trained(record))
    assert chosen.replays.rows.tolist() == [1, 2, 3] and chosen.unchecked == {"mine": 3}


def test_training_on_from_an_unknown_history_leaves_it_unknown(scripted, tmp_path):
    start = sportsim.load_policy("grnn-diag")
    start.trained_on = None
    sportsim.save_policy(start, tmp_path / "start")
    recipe = load_recipe("grnn-diag").with_budget(1, None)
    sportsim.train(recipe, scripted, tmp_path / "on", policy=sportsim.load_policy(tmp_path / "start"))
    options = {"replays": scripted, "num_envs": 2, "steps": 4, "ppo": {"n_steps": 2, "batch_size": 4}}
    sportsim.finetune("basketball-defense", start, tmp_path / "tuned", **options)
    for name in "on", "tuned":
        plays = as_test_plays([scripted.split("train")[0].positions[1:], play(30), play(31)])
        chosen = choose_plays(plays, None, {name: sportsim.load_policy(tmp_path / name)})
        assert chosen.replays.rows.tolist() == [1, 2] and chosen.unchecked == {name: 2}


@pytest.mark.parametrize(
    "bad",
    [{"seed": -1}, {"seed": 0.5}, {"seed": None}, {"seed": 2**64}, {"max_windows": 1.5}, {"oversample": "9"}],
)
def test_a_bad_number_gets_one_clear_line(scripted, bad):
    with pytest.raises(SportsimError, match=f"{next(iter(bad))} must be a whole number"):
        sportsim.evaluate("still", scripted, **bad)
