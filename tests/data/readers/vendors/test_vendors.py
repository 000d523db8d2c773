import json
import re
import shutil

import numpy as np
import pytest
from fake_logs import TURNOVER, goal, match, metrica_csv

from sportsim import SportsimError, import_files, load_replays
from sportsim.data.importing.inputs import find_inputs
from sportsim.data.readers.options import ImportOptions
from sportsim.data.readers.vendors.kloppy_datasets import read_dataset
from sportsim.data.readers.vendors.loading import load_match

metrica = pytest.importorskip("kloppy.metrica")
MATCH = match().copy()
MATCH[40:, 4] = np.nan


@pytest.fixture
def files(tmp_path):
    (folder := tmp_path / "match").mkdir()
    for side in ("Home", "Away"):
        (folder / f"{side}.csv").write_text(metrica_csv(MATCH, side))
    return [folder / "Home.csv", folder / "Away.csv"]


def assert_is_the_match(source, files, out):
    assert not import_files(source, out).failed
    home, away = load_replays(out)
    # Which way Metrica's y runs is kloppy's to say.
    mirrored = metrica.load_tracking_csv(*files, limit=1)[0].ball_coordinates.y > 0.5
    np.testing.assert_allclose(home.positions, abs(MATCH[:TURNOVER] - (0, 68 * mirrored)), atol=1e-3)
    assert (home.hz, home.offense_name, away.offense_name, home.jerseys[12]) == (25, "Home", "Away", "12")
    assert home.describe(25) == "Home v Away, period 1, 44:58"


def test_a_match_is_found_from_its_files_one_of_them_their_folder_or_their_archive(files, tmp_path):
    archive = shutil.make_archive(tmp_path / "match", "zip", files[0].parent)
    for number, source in enumerate([files[::-1], files[0], files[0].parent, archive]):
        assert_is_the_match(source, files, tmp_path / f"out{number}")


@pytest.mark.filterwarnings("ignore:The pitch dimensions")
@pytest.mark.parametrize("coordinates", [None, "tracab", "secondspectrum"])
def test_a_dataset_reads_the_same_in_any_coordinates(files, tmp_path, coordinates):
    assert_is_the_match(metrica.load_tracking_csv(*files, coordinates=coordinates), files, tmp_path / "out")


def test_metricas_files_may_have_been_through_a_spreadsheet(files, tmp_path):
    saved = tmp_path / "Home.csv"
    text = files[0].read_text().replace(",", ";").replace(".", ",").replace("\n", ";\r\n;;;\r\n")
    saved.write_text(f"\ufeffGame 1\n{text}", "utf-8")
    assert_is_the_match([saved, files[1]], files, tmp_path / "out")


def test_a_sampled_dataset_has_its_own_rate(files):
    assert read_dataset(metrica.load_tracking_csv(*files, sample_rate=1 / 2), ImportOptions()).hz == 12.5


def test_a_missing_doubtful_or_damaged_part_is_named(files, tmp_path):
    def refused(source, cause):
        with pytest.raises(SportsimError, match=cause):
            import_files(source, tmp_path / "out")

    refused(files[1], "only a part of a Metrica match")
    other = shutil.copy(files[1], files[1].with_name("Other.csv"))
    refused(files[0], "may be Away.csv or Other.csv")
    other.write_text(other.read_text()[:-99])
    refused([files[0], other], "not whole Metrica data")
    other.unlink(), files[1].unlink()
    files[1].with_name("Game_2_Away.csv").write_text(metrica_csv(MATCH, "Away"))
    refused(files[0].rename(files[0].with_name("Game_1_Home.csv")), "away data file was not found")


@pytest.mark.parametrize(
    ("names", "source", "hz"),
    [
        ("epts_metrica_tracking.txt epts_metrica_metadata.xml", "metrica", 25),
        ("epts_metrica_tracking_with_empty_values.txt epts_metrica_metadata.xml", "metrica", 25),
        ("metrica_home.csv", "metrica", 25),
        ("pff_3812.jsonl", "pff", 29.97),
        ("signality_p2_raw_data_subset.json", "signality", 25),
        ("skillcorner_v3_raw_data.jsonl", "skillcorner", 10),
        ("sportec_positional_w_referee.xml", "sportec", 25),
        ("statsperform_tracking_ma25.txt statsperform_tracking_ma1.json", "statsperform", 10),
        ("tracab_raw.dat tracab_meta.xml", "tracab", 25),
        ("tracab_raw.json tracab_meta.json", "tracab", 25),
    ],
)
def test_each_vendors_sample_is_recognised_and_read(data, names, source, hz):
    (found,) = find_inputs([data / "soccer" / "vendors" / name for name in names.split()], vendors=True)
    contents = {role: path.read_bytes() for role, path in found.source.files.items()}
    dataset = load_match(found.source.vendor, contents, ImportOptions())
    recording = read_dataset(dataset, ImportOptions())
    assert (recording.source, recording.hz, len(recording.time)) == (source, hz, len(dataset))
    assert recording.period[0] == 1 + ("_p2_" in names)
    for player, seen in dataset[-1].players_data.items():
        if seen.coordinates is not None and not np.isnan(seen.coordinates.x):
            (position,) = recording.positions[-1, recording.ids[-1] == player.player_id]
            np.testing.assert_allclose(
                position, (105 * seen.coordinates.x, 68 * seen.coordinates.y), atol=1e-3
            )


def test_second_spectrums_sample_is_read_but_has_a_frame_only_every_16_seconds(data, tmp_path):
    files = [
        data / "soccer" / "vendors" / f"second_spectrum_fake_{end}" for end in ("data.jsonl", "metadata.xml")
    ]
    with pytest.raises(SportsimError, match=r"a rate of 0\.0625 Hz"):
        import_files(files, tmp_path / "out")


@pytest.mark.filterwarnings("ignore:The pitch dimensions")
@pytest.mark.parametrize("coordinates", ["opta", "wyscout", "statsbomb", "tracab"])
def test_zones_of_the_pitch_and_heights_come_back_within_a_centimetre(files, coordinates):
    from kloppy.domain import Point3D

    dataset = metrica.load_tracking_csv(*files, limit=20)
    for frame in dataset:
        frame.ball_coordinates = Point3D(frame.ball_coordinates.x, frame.ball_coordinates.y, 8.0)
    expected = read_dataset(dataset, ImportOptions())
    found = read_dataset(dataset.transform(to_coordinate_system=coordinates), ImportOptions())
    np.testing.assert_allclose(found.positions, expected.positions, atol=0.01)
    np.testing.assert_allclose(found.ball_height, 8, atol=0.01)


def test_a_dataset_that_turns_with_possession_is_turned_back(files, tmp_path):
    dataset = metrica.load_tracking_csv(*files)
    for number, frame in enumerate(dataset):
        frame.ball_owning_team = dataset.metadata.teams[number >= TURNOVER]
    dataset.metadata.flags |= type(dataset.metadata.flags).BALL_OWNING_TEAM
    import_files(dataset, tmp_path / "plain")
    import_files(dataset.transform(to_orientation="BALL_OWNING_TEAM"), tmp_path / "turned")
    for expected, found in zip(
        load_replays(tmp_path / "plain"), load_replays(tmp_path / "turned"), strict=True
    ):
        np.testing.assert_allclose(found.positions, expected.positions, atol=1e-3)


def test_kloppys_data_frame_is_refused_in_favour_of_its_dataset(files, tmp_path):
    frame = metrica.load_tracking_csv(*files).to_df()
    with pytest.raises(SportsimError, match="pass the dataset itself") as refusal:
        import_files(frame.rename(columns=lambda name: re.sub("^(home|away)_", "70", name)), tmp_path / "out")
    assert "--" not in str(refusal.value)


def test_second_spectrums_underground_ball_is_a_drop_out(tmp_path):
    def squad(points, side):
        return [
            {"playerId": f"{side}{n}", "number": n, "xyz": [*xy, 0], "speed": 0}
            for n, xy in enumerate(points, 1)
        ]

    with (tmp_path / "game.jsonl").open("w") as file:
        for n, (ball, *players) in enumerate((goal() - (52.5, 34)).tolist()):
            frame = {"frameIdx": n, "period": 1, "gameClock": n / 10, "live": True, "lastTouch": "home"}
            frame["ball"] = {"xyz": [*ball, -10 if 30 <= n < 60 else 0], "speed": 0}
            frame |= {"homePlayers": squad(players[:11], "h"), "awayPlayers": squad(players[11:], "a")}
            print(json.dumps(frame), file=file)
    (tmp_path / "game.xml").write_text(
        '<a><match iId="3" iFrameRateFps="10" fPitchXSizeMeters="105" fPitchYSizeMeters="68">'
        '<period iId="1" iStartFrame="0" iEndFrame="100"/></match></a>'
    )
    summary = import_files(tmp_path / "game.jsonl", tmp_path / "out")
    assert [len(play) for play in load_replays(tmp_path / "out")] == [30, 40]
    assert summary.dropped_seconds == {"tracking lost": 3}


def test_pffs_extra_time_is_on_the_pitch(data):
    from kloppy import pff

    names = ["pff_metadata_10517.json", "pff_rosters_10517.json", "pff_10517.jsonl"]
    paths = [data / "soccer" / "vendors" / name for name in names]
    native, default = (
        read_dataset(pff.load_tracking(*paths, coordinates=system), ImportOptions())
        for system in ("pff", None)
    )
    assert default.period.max() == 4
    np.testing.assert_allclose(default.positions, native.positions, atol=1e-3)


def test_a_folder_called_test_gives_a_match_its_split_only_beside_another(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test").mkdir()
    for file in files:
        shutil.copy(file, "test")
    assert not import_files("test", "out").given_splits
    (tmp_path / "train").mkdir()
    assert import_files("test", "out", overwrite=True).given_splits == {"test": 1}
