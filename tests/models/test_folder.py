import json
import shutil

import numpy as np
import pytest
import torch

import sportsim
from sportsim import SportsimError
from sportsim.data.coverage import Coverage
from sportsim.models.folder import POLICY, install_policy, read_manifest
from sportsim.models.loading import ZOO, zoo_names


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ZOO / "basketball" / "gvrnnt-full", tmp_path / "policy")


def edited(**changes):
    def edit(folder):
        manifest = json.loads((folder / "policy.json").read_text())
        (folder / "policy.json").write_text(json.dumps(manifest | changes))

    return edit


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (edited(version=2), "newer than 1; upgrade sportsim"),
        (edited(format="other"), "another program's"),
        (edited(model={"family": "graph", "width": 8}), "do not fit the model"),
        (edited(model={"family": "graph", "width": 10**9}), "damaged"),
        (edited(model={"family": "os.system"}), "damaged"),
        (lambda folder: (folder / "policy.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "policy.json").unlink(), "has no policy.json"),
        (lambda folder: (folder / "weights.safetensors").unlink(), "damaged"),
        (lambda folder: (folder / "weights.safetensors").write_bytes(b"\x80\x04."), "damaged"),
    ],
)
def test_a_bad_folder_says_what_is_wrong(folder, damage, message):
    damage(folder)
    with pytest.raises(SportsimError, match=message):
        sportsim.load_policy(folder)


def test_saving_does_not_overwrite_unasked(folder):
    with pytest.raises(SportsimError, match="already exists"):
        sportsim.save_policy(sportsim.load_policy("linear"), folder)


def test_a_users_module_loads_only_into_their_own_class(scripted, tmp_path):
    def make():
        module = torch.nn.Sequential(torch.nn.Conv2d(4, 1, 1), torch.nn.Tanh(), torch.nn.Flatten(1, 2))
        return sportsim.ModulePolicy(module)

    sportsim.save_policy(policy := make(), tmp_path / "mine")
    with pytest.raises(SportsimError, match="into=model"):
        sportsim.load_policy(tmp_path / "mine")
    copy = sportsim.load_policy(tmp_path / "mine", into=make())
    np.testing.assert_array_equal(*(sportsim.rollout(scripted, p, steps=3).positions for p in (policy, copy)))


def test_installing_a_policy_keeps_the_card_and_recipe_beside_it(folder):
    others = {name: (folder / name).read_bytes() for name in ("card.md", "recipe.toml", "results.json")}
    install_policy(source := ZOO / "basketball" / "linear", folder)
    assert (folder / "weights.safetensors").read_bytes() == (source / "weights.safetensors").read_bytes()
    assert others == {name: (folder / name).read_bytes() for name in others}


@pytest.mark.parametrize("name", zoo_names())
def test_every_shipped_policy_can_be_replaced_by_zoo_train(name):
    assert set(POLICY.recognise(ZOO / name)) == {"policy.json", "weights.safetensors"}


def test_installed_policies_share_one_record_of_their_plays(scripted, tmp_path):
    policy = sportsim.load_policy("linear")
    policy.trained_on = Coverage.of(scripted)
    sportsim.save_policy(policy, tmp_path / "run")
    for name in "one", "other":
        install_policy(tmp_path / "run", tmp_path / "basketball" / name)
        assert sportsim.load_policy(tmp_path / "basketball" / name).trained_on == policy.trained_on
    (shared,) = (tmp_path / "signatures").glob("*.npy")
    shared.unlink()
    assert not sportsim.load_policy(tmp_path / "basketball" / "one").trained_on.complete


def test_the_zoo_ships_the_signatures_that_it_uses_and_no_others():
    used = {read_manifest(ZOO / name).shared_signatures for name in zoo_names()}
    assert used == {file.name for file in ZOO.glob("signatures/*.npy")}
