"""A sport defined outside the package goes through every stage."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sportsim
from sportsim import Marking, Sport, SportsimError
from sportsim.data.importing import reading
from sportsim.data.scene import Scene
from sportsim.models.hpn.settings import HpnSettings
from sportsim.models.linear import LinearSettings
from sportsim.models.playmaker.settings import PlaymakerSettings
from sportsim.models.vrnn.graph import GraphSettings
from sportsim.models.vrnn.ordered import OrderedSettings
from sportsim.render.painter import Painter
from sportsim.render.style import AGENTS, SURROUND
from sportsim.sports import BASKETBALL, SPORTS
from sportsim.training.recipe import Recipe, Training

HANDBALL = Sport("hand7", length=40, width=20, team_size=7, has_keeper=True)
PAIRS = Sport("pairs", length=60, width=36, team_size=2, unit="ft", hz=5)
DUEL = Sport("duel", length=24, width=12, team_size=1)


@pytest.fixture(autouse=True)
def registry():
    before = dict(SPORTS)
    yield
    SPORTS.clear()
    SPORTS.update(before)


@pytest.fixture(params=[HANDBALL, PAIRS, DUEL], ids=lambda sport: sport.name)
def sport(request, registry):
    return sportsim.register_sport(request.param)


def attack(sport, seed):
    """(60, K, 2) attackers run at x = 0 with the ball, and the defenders retreat in front of them."""
    rng, time = np.random.default_rng(seed), np.linspace(0, 1, 60)[:, None]
    lanes = 0.5 + 0.4 * np.sin(4 * time + rng.uniform(0, 6, sport.team_size))
    offense = np.stack([0.8 - 0.45 * time + 0.1 * lanes, lanes], -1) * sport.size
    defense = offense - (0.15 * sport.length, 0)
    if sport.has_keeper:
        offense[:, 0], defense[:, 0] = sport.size * (0.97, 0.5), sport.size * (0.03, 0.5)
    return np.concatenate([offense[:, -1:] + 0.2 * sport.reach, offense, defense], 1).astype(np.float32)


def replays_of(sport):
    return sportsim.Replays.from_arrays([attack(sport, seed) for seed in range(20)], sport, sport.hz)


def test_tables_are_imported_by_workers_and_survive_an_export(sport, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "_BYTES_A_TASK", 1)
    for seed in range(2):
        # The table attacks the other way and lists keepers last, so the importer has to turn and order it.
        rows = [
            {
                "time": t / sport.hz,
                "team": ["ball", "a", "b"][sport.types[k]],
                "player": 99 - k,
                "x": x,
                "y": y,
            }
            for t, frame in enumerate(sport.size - attack(sport, seed))
            for k, (x, y) in reversed(list(enumerate(frame.tolist())))
        ]
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows), tmp_path / f"{seed}.parquet")
    summary = sportsim.import_files(
        sorted(tmp_path.glob("*.parquet")),
        tmp_path / "store",
        sport=sport.name,
        units=sport.unit,
        origin="corner",
        workers=2 if sport.has_keeper else 1,
    )
    replays = sportsim.load_replays(tmp_path / "store")
    assert (summary.failed, len(replays), replays.sport) == ([], 2, sport)
    for seed, play in enumerate(replays):
        agents = [0, *(99 - int(number) for number in play.player_ids[1:])]
        np.testing.assert_allclose(play.positions, attack(sport, seed)[:, agents], atol=1e-4)
        assert (sport.kinds[agents] == sport.kinds).all()
    sportsim.export(replays, tmp_path / "out.csv")
    sportsim.import_files(tmp_path / "out.csv", tmp_path / "again")
    assert sportsim.load_replays(tmp_path / "again").digest == replays.digest


@pytest.mark.parametrize(
    "model",
    [LinearSettings(), GraphSettings(), OrderedSettings(), PlaymakerSettings(), HpnSettings()],
    ids=lambda model: type(model).__name__,
)
def test_every_family_trains_reloads_and_drives_an_env(sport, model, tmp_path):
    replays = replays_of(sport)
    training = Training(steps=0)
    if not isinstance(model, LinearSettings):
        training = Training(steps=1, batch=2, window=8, given=4, validations=1, validation_windows=2)
    sportsim.train(Recipe(sport=sport.name, model=model, training=training), replays, tmp_path / "policy")
    policy = sportsim.load_policy(tmp_path / "policy")
    scenario = sportsim.Scenario(sport=sport.name, controlled="defense", max_cycles=3)
    env = sportsim.parallel_env(scenario, replays=replays, drivers={"offense": policy})
    _, infos = env.reset(seed=0)
    assert policy.sport == sport and len(env.agents) == sport.team_size
    observations, *_ = env.step({agent: info["expert_action"] for agent, info in infos.items()})
    assert all(np.isfinite(observation).all() for observation in observations.values())


def test_evaluation_ranks_moving_on_above_standing_still(sport):
    tables = sportsim.evaluate(
        ["still", "velocity"], replays_of(sport), ["yeh", "realism"], split="all"
    ).tables
    assert 0 < tables["yeh"]["velocity", "best_l2"].value < tables["yeh"]["still", "best_l2"].value


def test_what_was_saved_needs_the_definition_that_made_it(tmp_path):
    replays = replays_of(sportsim.register_sport(PAIRS))
    replays.save(tmp_path / "store")
    sportsim.train(
        Recipe(sport="pairs", model=LinearSettings(), training=Training(steps=0)), replays, tmp_path / "p"
    )
    pickled = pickle.dumps(sportsim.load_replays(tmp_path / "store"))
    loads = [lambda: sportsim.load_replays(tmp_path / "store"), lambda: sportsim.load_policy(tmp_path / "p")]

    del SPORTS["pairs"]
    assert pickle.loads(pickled).sport == PAIRS
    for load in loads:
        with pytest.raises(SportsimError, match=r"unknown sport 'pairs'.*register_sport"):
            load()
    SPORTS["pairs"] = replace(PAIRS, length=70)
    for load in loads:
        with pytest.raises(SportsimError, match=r"length is 60.0, not 70.0.*register_sport"):
            load()
    SPORTS["pairs"] = replace(PAIRS, reach=5, floor=(0, 0, 0))
    assert loads[0]().digest == replays.digest
    with pytest.raises(SportsimError, match="reach"):
        loads[1]()


def test_a_store_with_no_definition_opens(tmp_path):
    sportsim.load_replays("demo-basketball")[:2].save(tmp_path / "store")
    manifest = json.loads((tmp_path / "store/store.json").read_text())
    del manifest["sport_definition"]
    (tmp_path / "store/store.json").write_text(json.dumps(manifest))
    assert len(sportsim.load_replays(tmp_path / "store")) == 2


def test_a_name_has_one_definition_and_no_bundled_plays():
    assert sportsim.register_sport(DUEL) is sportsim.register_sport(replace(DUEL))
    for other in replace(DUEL, width=13), replace(DUEL, name="basketball"):
        with pytest.raises(SportsimError, match="already registered"):
            sportsim.register_sport(other)
    assert (SPORTS["duel"], SPORTS["basketball"]) == (DUEL, BASKETBALL)
    with pytest.raises(SportsimError, match="store of your own"):
        sportsim.parallel_env(sportsim.Scenario(sport="duel", controlled="offense"))


def test_defaults_are_in_the_sports_unit():
    assert (PAIRS.target, DUEL.reach) == ((0, 18), 1) and PAIRS.reach == pytest.approx(3.2808, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("length", value) for value in (0, -1, np.nan, np.inf, "40", None)),
        *(("team_size", value) for value in (0, 1, 2.5, "7", 1000)),
        *(("target", value) for value in ((39, 10), (1, 21), (np.nan, 1), (1,), 3)),
        *(("name", value) for value in ("", "Handball", "a/b", 3)),
        ("unit", "miles"),
        ("hz", 0),
        ("has_keeper", "no"),
        ("ball", {}),
        ("markings", [[(0, 0), (1, 1)]]),
    ],
)
def test_nonsense_is_refused_by_name(name, value):
    with pytest.raises(SportsimError, match=name):
        replace(HANDBALL, **{name: value})


@pytest.mark.parametrize(
    "wrong",
    [{"points": [(0, 0)]}, {"points": "line"}, {"colour": "red"}, {"colour": (0, 0, 300)}, {"width": 0}],
)
def test_a_bad_marking_is_refused(wrong):
    with pytest.raises(SportsimError, match=next(iter(wrong))):
        Marking(**{"points": [(0, 0), (1, 1)]} | wrong)


@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.floats(5, 200), st.floats(0.3, 1.2), st.integers(1, 15))
def test_any_field_is_drawn_with_its_markings_at_both_ends(length, ratio, team_size):
    size = np.array([length, length * ratio])
    patch = Marking(sportsim.box(*size * 0.1, *size * 0.2), (1, 200, 3), filled=True)
    plain = Sport("any", length=size[0], width=size[1], team_size=team_size)
    positions = np.full((1, len(plain.agents), 2), np.nan)
    positions[0, 1] = size * (0.3, 0.6)
    for sport in plain, replace(plain, markings=sportsim.both_ends([patch], *size)):
        painter = Painter(sport, 640)
        x, y = (
            painter.layout.pixels(size * [(0.15, 0.15), (0.85, 0.85), (0.3, 0.6), (-0.03, 0.5)]).astype(int).T
        )
        ends = patch.colour if sport.markings else sport.floor
        picture = painter.array(Scene(sport, 10, positions))
        np.testing.assert_allclose(picture[y, x], [ends, ends, AGENTS[1], SURROUND], atol=3)
