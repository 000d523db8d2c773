from pathlib import PurePath

import numpy as np
import pytest
from fake_logs import SCORING_NAME, play, scoring, swapped, turned

from sportsim import SportsimError
from sportsim.data.readers.published.scoring import read_scoring

PLAY = play()
CLEAN = scoring(PLAY)


def read(text, name=SCORING_NAME):
    return read_scoring(text.encode(), PurePath(name))


@pytest.mark.parametrize("positions", [PLAY, turned(PLAY), swapped(PLAY), swapped(turned(PLAY))])
def test_either_team_may_attack_either_basket(positions):
    np.testing.assert_allclose(read(scoring(positions)).positions, PLAY[::3], atol=1e-3)


def test_the_name_gives_game_period_and_clock():
    found = read(CLEAN)
    assert (found.game_id, found.period, found.offense_name) == ("0021500001", 2, "HOM")
    np.testing.assert_allclose(found.clock[[0, 25]], [600, 597])
    assert read(CLEAN, "renamed.txt").clock is None


@pytest.mark.parametrize(
    "text",
    [
        scoring(PLAY, ","),
        scoring(PLAY, "\t"),
        scoring(PLAY, ";").replace(".", ","),
        CLEAN.lower(),
        CLEAN.replace("\n", "\r\n\r\n"),
        "\ufeffGame 1\nframe id x y kind\n" + CLEAN,
    ],
    ids=["commas", "tabs", "decimal commas", "lower case", "empty rows", "title"],
)
def test_a_file_saved_another_way_reads_the_same(text):
    np.testing.assert_array_equal(read(text).positions, read(CLEAN).positions)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("hello", "not a Scoring file"),
        (CLEAN.split("\n", 1)[1], "frame 0 has 10 lines"),
        (CLEAN.replace("BALL", "PLAYER"), "one BALL"),
        (CLEAN.replace(f"{PLAY[0, 3, 0]:.4f}", "nan", 1), "finite"),
        (scoring(PLAY * 0.3048), "not in feet"),
    ],
    ids=["prose", "short frame", "no ball", "nan", "metres"],
)
def test_a_bad_file_names_the_cause(text, cause):
    with pytest.raises(SportsimError, match=cause):
        read(text)
