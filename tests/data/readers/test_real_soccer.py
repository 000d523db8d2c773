from dataclasses import replace

import numpy as np
import pytest

from sportsim import import_files, load_replays
from sportsim.data.cutting.control import control_evidence, last_in_control
from sportsim.data.cutting.stoppages import ball_in_play
from sportsim.data.play import runs
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.tables.columns import find_roles
from sportsim.data.readers.tables.table import InputTable
from sportsim.data.readers.tables.tracking import read_tracking_table


@pytest.fixture(scope="module")
def tracab(data):
    table = InputTable.from_parquet((data / "soccer" / "tracab-table" / "tracking_data.parquet").read_bytes())
    return read_tracking_table(table, find_roles(table.names, None), ImportOptions())[0]


def test_inference_agrees_with_tracabs_labels(tracab):
    bare = replace(tracab, alive=None, possession=None)
    alive, evidence, team = ball_in_play(bare), control_evidence(bare), np.full(len(bare.time), -1)
    for start, stop in runs(alive):
        team[start:stop] = last_in_control(evidence[start:stop], bare.hz)
    # A frame in play that is taken for a stoppage counts as wrong.
    right, later = team == tracab.possession, np.arange(len(team)) >= len(team) // 2
    for name, frames in {"first half": ~later, "second half": later, "all": later | ~later}.items():
        print(
            f"{name}: possession right in {right[frames & tracab.alive].mean():.1%} of in-play frames,"
            f" ball state in {(alive == tracab.alive)[frames].mean():.1%} of all"
        )
    assert right[tracab.alive].mean() >= 0.85 and (alive == tracab.alive).mean() >= 0.85


@pytest.mark.parametrize(
    ("name", "seconds"),
    [
        ("tracab-table/tracking_data.parquet", 215),
        ("metrica-epts", 55),
        ("long-tables/skillcorner_slim.parquet", 25),
        ("long-tables/sportec_slim.parquet", 19),
    ],
)
def test_real_soccer_imports_with_each_keeper_by_his_goal(data, tmp_path, name, seconds):
    summary = import_files(data / "soccer" / name, tmp_path / "out")
    assert summary.kept_seconds >= seconds and not summary.failed
    for play in load_replays(tmp_path / "out"):
        depth = np.linalg.norm(play.positions[:, 1:, None] - [(105, 34), (0, 34)], axis=-1).mean(0)
        assert depth[:11, 0].argmin() == depth[11:, 1].argmin() == 0 and max(depth[0, 0], depth[11, 1]) < 40


def test_the_led_sample_imports_whole(data, tmp_path):
    import_files(data / "led" / "twenty-scenes.npy", tmp_path / "out")
    scenes = load_replays(tmp_path / "out").windows(30, hz=5).read()
    assert len(scenes) == 20 and 90 < scenes[..., 0].max() < 100
