"""Whatever happens to a file of any format, it gives sound plays or one line that says why not."""

import gzip
import io
import pickle
import tarfile
import zipfile

import numpy as np
import py7zr
import pytest
from fake_logs import damaged, long_table, match, moments, play, scoring, sportvu, sportvu_csv, wide_table
from hypothesis import given
from hypothesis import strategies as st

from sportsim import Replays
from sportsim.data.export import to_table
from sportsim.data.importing.inputs import find_inputs
from sportsim.data.importing.reading import read_all
from sportsim.data.readers.options import ImportOptions
from sportsim.data.store import store_in_memory

PLAY, MATCH = play()[:56].round(2), match()[:24]
LOG = sportvu(moments(PLAY)).encode()


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


def seven_zip(file):
    with py7zr.SevenZipFile(file, "w", filters=[{"id": py7zr.FILTER_DEFLATE}]) as archive:
        archive.writestr(LOG, "game.json")


def zipped(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("game.json"), LOG)


def tarred(file):
    with tarfile.open(fileobj=file, mode="w") as archive:
        (member := tarfile.TarInfo("game.json")).size = len(LOG)
        archive.addfile(member, io.BytesIO(LOG))


FILES = {
    "game.json": LOG,
    "play.txt": scoring(PLAY).encode(),
    "sportvu.csv": sportvu_csv(moments(PLAY)).encode(),
    "long.csv": long_table(MATCH).to_csv().encode(),
    "wide.csv": wide_table(MATCH).to_csv().encode(),
    "long.parquet": written(long_table(MATCH).to_parquet),
    "exported.csv": to_table(Replays.from_arrays([PLAY[:4]])).to_pandas().to_csv().encode(),
    "stats.npz": written(lambda file: np.savez(file, data=play()[:200:4].reshape(1, 50, 22))),
    "led.npy": written(lambda file: np.save(file, np.roll(play()[None, :150:5], -1, 2))),
    "soccer.pkl": pickle.dumps({"sequence_1": (MATCH[:, ::-1] - (52.5, 34)).reshape(-1, 46)}),
    "game.7z": written(seven_zip),
    "game.zip": written(zipped),
    "game.tar": written(tarred),
    "game.json.gz": gzip.compress(LOG, mtime=0),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damage")

    def run(name, content):
        (folder / name).write_bytes(content)
        return [reading for _, reading in read_all(find_inputs([folder / name], True), ImportOptions(), 1)]

    return run


@pytest.mark.parametrize("name", FILES)
def test_whole_it_is_read_and_empty_cut_short_or_of_another_type_it_gets_one_line(read, name):
    (whole,) = read(name, FILES[name])
    assert whole.cuts.plays, whole.error
    for content in (b"", FILES[name][: len(FILES[name]) // 2 + 3], b"\x89PNG\r\n\x1a\n" + bytes(range(256))):
        (reading,) = read(name, content)
        assert reading.error and len(reading.error.splitlines()) == 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_damage_never_gives_a_traceback_or_an_unsound_play(read, name, data):
    for reading in read(name, data.draw(damaged(FILES[name]))):
        assert reading.error is None or (reading.error.isprintable() and len(reading.error) < 2000)
        for found in reading.cuts.plays:
            assert found.positions.shape[1:] == (len(found.sport.agents), 2) and len(found) >= 2
            assert found.positions.dtype == np.float32 and not np.isinf(found.positions).any()
        assert not reading.cuts.plays or store_in_memory(reading.cuts.plays).index.num_rows
