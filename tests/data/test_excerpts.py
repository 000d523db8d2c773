"""Files that hold overlapping parts of one game."""

from itertools import permutations

import numpy as np
import pytest
from fake_logs import FIVES, long_table, moments, play, sportvu, sportvu_csv

from sportsim import import_files, load_replays
from sportsim.data.importing.inputs import find_inputs
from sportsim.data.importing.reading import read_all
from sportsim.data.readers.options import ImportOptions

LOG, TABLE = moments(play()), long_table(play(), 25, FIVES).assign(game_id="g")
LAYOUTS = {
    "json": lambda a, b: sportvu(LOG[a:b]),
    "csv": lambda a, b: sportvu_csv(LOG[a:b]),
    "tsv": lambda a, b: TABLE[TABLE.frame.between(a, b - 1)].to_csv(sep="\t"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("spans", list(permutations([(0, 150), (100, 260), (240, 999)]))[::2])
def test_a_possession_in_several_files_is_one_play(tmp_path, layout, spans):
    (folder := tmp_path / "events").mkdir()
    for number, span in enumerate([*spans, (110, 200)]):
        (folder / f"{number}.{layout}").write_text(LAYOUTS[layout](*span))
    summary = import_files(folder, tmp_path / "out")
    (found,) = load_replays(tmp_path / "out")
    np.testing.assert_allclose(found.positions, play(), atol=1e-3)
    assert summary.dropped_seconds == {"already stored": pytest.approx((50 + 20 + 90) / 25)}


def test_train_and_test_files_stay_apart_and_keep_their_paths(tmp_path):
    files = {tmp_path / "train.json": (0, 200), tmp_path / "test.json": (150, 999)}
    for file, span in files.items():
        file.write_text(LAYOUTS["json"](*span))
    results = [result for _, result in read_all(find_inputs(files, True), ImportOptions(), 1)]
    assert [(result.path, len(result.cuts.plays)) for result in results] == [(file, 1) for file in files]
