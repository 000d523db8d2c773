"""A damaged store is refused in one line, whether this release wrote it or 0.1.0 did."""

import shutil

import numpy as np
import pyarrow as pa
import pytest
from released.cases import FIXTURES

import sportsim
from sportsim import SportsimError


@pytest.fixture(params=["new", "0.1.0"])
def store(request, scripted, tmp_path):
    if request.param == "new":
        scripted.save(tmp_path / "store")
        return tmp_path / "store"
    return shutil.copytree(FIXTURES / "basketball.replays", tmp_path / "store")


def zero_the_end(file, count):
    file.write_bytes(file.read_bytes()[:-count] + bytes(count))


def set_first(store, name, value):
    index = pa.ipc.open_file((store / "plays.arrow").read_bytes()).read_all()
    column = pa.array([value, *index[name].to_pylist()[1:]], index[name].type)
    with pa.ipc.new_file(store / "plays.arrow", index.schema) as writer:
        writer.write_table(index.set_column(index.schema.get_field_index(name), name, column))


@pytest.mark.parametrize(
    "use",
    [
        lambda replays: replays[-1],
        lambda replays: replays.windows(5).read(),
        lambda replays: sportsim.evaluate(["still"], replays, "yeh", split="all", baselines=False),
        lambda replays: replays.save(replays.store.path.parent / "copy"),
    ],
)
def test_zeroed_positions_are_refused_when_they_are_read(store, use):
    zero_the_end(store / "positions.npy", 64_000)
    replays = sportsim.load_replays(store)
    assert np.isfinite(replays[0].positions).any()
    with pytest.raises(SportsimError, match=r"is damaged: play \d+'s frames in positions.npy"):
        use(replays)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("hz", hz) for hz in (0.0, -25.0, np.nan, np.inf, 1e300, None)),
        ("start", 7),
        ("length", -1),
        ("split", "tset"),
    ],
)
def test_an_impossible_index_is_refused(store, name, value):
    set_first(store, name, value)
    with pytest.raises(SportsimError, match=r"is damaged: .*plays.arrow"):
        sportsim.load_replays(store).split("test")


@pytest.mark.parametrize("store", ["new"], indirect=True)
def test_a_changed_rate_or_clock_is_refused(store):
    set_first(store, "hz", 30.0)
    zero_the_end(store / "clock.npy", 8)
    for number in (0, -1):
        with pytest.raises(SportsimError, match="rate, clocks or ball heights"):
            sportsim.load_replays(store)[number]
