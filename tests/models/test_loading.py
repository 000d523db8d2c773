"""Names that could mean either a folder or something of sportsim's."""

import re
import shutil
from pathlib import Path

import pytest

import sportsim
from sportsim import SportsimError
from sportsim.data.fetch.public import fetched_store
from sportsim.models.folder import weights_of
from sportsim.models.loading import ZOO
from sportsim.training.recipe import load_recipe

IMPOSTOR = ZOO / "basketball" / "grnn-full"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPORTSIM_CACHE", str(tmp_path / "cache"))


def advice(load, name):
    """The two spellings that the refusal offers: for the folder, and for sportsim's."""
    with pytest.raises(SportsimError, match="ambiguous") as refusal:
        load(name)
    return re.search(r"write (\S+) for .*, or (\S+) for", str(refusal.value)).groups()


def weights(source):
    return weights_of(sportsim.load_policy(source))


@pytest.mark.parametrize("name", ["grnn-diag", "basketball/grnn-diag"])
def test_a_name_that_fits_both_is_refused_with_advice_that_works(name, scripted):
    shutil.copytree(IMPOSTOR, name)
    theirs, ours = advice(sportsim.load_policy, name)
    assert weights(theirs) == weights(Path(name)) == weights(IMPOSTOR)
    assert weights(ours) == weights(ZOO / "basketball" / "grnn-diag")
    assert advice(lambda name: sportsim.rollout(scripted, name), name) == (theirs, ours)
    scored = sportsim.evaluate([Path(name), ours], scripted, baselines=False, max_windows=1)
    assert list(scored.tables["yeh"].rows) == [theirs, name]


def test_an_unfinished_run_is_not_mistaken_for_the_zoos_policy():
    Path("grnn-diag").mkdir()
    shutil.copy(IMPOSTOR / "recipe.toml", "grnn-diag")
    assert advice(sportsim.load_policy, "grnn-diag") == ("./grnn-diag", "sportsim:grnn-diag")
    theirs, ours = advice(load_recipe, "grnn-diag")
    assert load_recipe(theirs) == load_recipe(IMPOSTOR) != load_recipe(ours)


def test_a_baseline_is_always_ours(scripted):
    def scores(*more):
        names = ["linear", "still", "velocity"]
        table = sportsim.evaluate([*names, *more], scripted, split="all", max_windows=2).tables["yeh"]
        return [table[name, "best_l2"].value for name in names], weights("linear")

    before = scores()
    for name in "linear", "still", "velocity":
        shutil.copytree(IMPOSTOR, name)
    assert scores(Path("linear"), "./still") == before
    assert weights("./linear") == weights(Path("still")) == weights(IMPOSTOR)


def test_a_shipped_scenario_keeps_its_own_driver_and_plays(scripted):
    def first_step():
        env = sportsim.parallel_env("basketball-defense")
        env.reset(seed=0)
        return env.step({agent: 0 * env.action_space(agent).sample() for agent in env.agents})[0]["defense_0"]

    before = first_step()
    shutil.copytree(IMPOSTOR, "basketball/playmaker")
    scripted.save("demo-basketball")
    assert (first_step() == before).all()


def test_a_folder_beside_a_users_scenario_is_treated_alike():
    shutil.copytree(IMPOSTOR, "mine/playmaker")
    Path("mine/still").mkdir()

    def load(driver):
        Path("mine/task.toml").write_text(f'controlled = "defense"\n[drivers]\nall = "{driver}"\n')
        return sportsim.parallel_env("mine/task.toml")

    for driver in (*advice(load, "playmaker"), "still"):
        assert load(driver).reset(seed=0)[0]


@pytest.mark.parametrize("name", ["demo-basketball", "sportvu"])
def test_replays_names_clash_likewise(name, scripted):
    scripted[:2].save(fetched_store("sportvu"))
    ours_digest = sportsim.load_replays(name).digest
    scripted.save(name)
    theirs, ours = advice(sportsim.load_replays, name)
    assert sportsim.load_replays(theirs).digest == scripted.digest
    assert sportsim.load_replays(ours).digest == ours_digest


def test_a_store_may_have_the_name_of_a_set_that_was_never_fetched(scripted):
    scripted.save("sportvu")
    assert sportsim.load_replays("sportvu").digest == scripted.digest


def test_a_policy_whose_first_write_was_stopped_before_its_files_were_placed_is_found(tmp_path, monkeypatch):
    policy = sportsim.load_policy("basketball/linear")
    monkeypatch.setattr("sportsim._util.outputs.Output.place", lambda output: None)
    monkeypatch.setattr("sportsim.models.loading.ZOO", tmp_path)
    sportsim.save_policy(policy, folder := tmp_path / "basketball" / "new")
    assert not (folder / "policy.json").exists()
    assert sportsim.load_policy(folder).hz == sportsim.load_policy("new").hz == policy.hz
