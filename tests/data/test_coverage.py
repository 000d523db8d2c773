import hashlib

import numpy as np
import pytest
from fake_logs import play
from hypothesis import given
from hypothesis import strategies as st
from scripted_soccer import soccer_plays, soccer_replays, with_absences

import sportsim
from sportsim import Replays
from sportsim.data.coverage import Coverage
from sportsim.models.loading import zoo_names

RECORD = Coverage.of(Replays.from_arrays([play(seed) for seed in range(6)]))


@given(
    st.integers(0, 11),
    st.integers(1, 5),
    st.integers(0, 100),
    st.permutations(range(1, 11)),
    st.tuples(st.booleans(), st.booleans()),
    st.integers(2, 6),
    st.integers(0, 30),
)
def test_any_copy_of_a_recorded_play_is_known_and_no_other_play(
    seed, every, first, order, flips, digits, lost
):
    copy = np.delete(play(seed)[first : first + 150 : every], lost % (150 // every), 0)[:, [0, *order]]
    copy = np.where(flips, (94, 50) - copy, copy).round(digits)
    assert RECORD.overlaps(Replays.from_arrays([copy], hz=25 / every)).tolist() == [seed < 6]


def test_plays_with_absent_players_are_known():
    plays = with_absences(soccer_plays(6))
    record = Coverage.of(soccer_replays(plays[:3]))
    assert record.overlaps(soccer_replays(plays[:, 11::2])).tolist() == [True] * 3 + [False] * 3


def test_joining_records_keeps_both_and_an_unknown_history_stays_unknown(scripted):
    both = Coverage.of(scripted[:2]) | Coverage.of(scripted[1:4])
    assert both == Coverage.of(scripted[:4]) and both.complete
    assert not (both | Coverage()).complete and not (Coverage() | both).complete


def test_a_record_is_small_and_holds_no_order_of_plays(scripted):
    record = Coverage.of(scripted)
    assert len(record.signatures) < 8 * scripted.seconds
    assert record == Coverage.of(scripted[::-1])


def test_signatures_never_change():
    # Saved policies hold them. If this fails, those policies no longer know their training plays.
    pace, phase = np.arange(22).reshape(11, 2) / 300, np.arange(22).reshape(11, 2)
    track = (25 + 20 * np.sin(phase + np.arange(200)[:, None, None] * pace)).round(2)
    signatures = Coverage.of(Replays.from_arrays([track])).signatures
    assert hashlib.sha256(signatures).hexdigest()[:16] == "50bdc8a2091eb981"


@pytest.mark.parametrize("name", zoo_names())
def test_the_zoo_has_a_complete_record(name):
    record = sportsim.load_policy(f"sportsim:{name}").trained_on
    assert record.complete and record.signatures


def test_the_zoo_knows_its_real_training_plays_without_ids_and_no_test_play(games):
    record = sportsim.load_policy("playmaker").trained_on
    trained = games.select(game="0021500126")
    halved = Replays.from_arrays([one.positions[1::2] for one in trained if one.seconds > 4])
    assert record.overlaps(halved).all() and not record.overlaps(games.split("test")).any()
    record, published = sportsim.load_policy("playmaker-scoring").trained_on, games.benchmarks["score"]
    bare = Replays.from_arrays([one.positions[1:] for one in published], hz=25 / 3)
    assert record.overlaps(bare).tolist() == [
        split == "train" for split in published.column("split").to_pylist()
    ]
