"""The protocols work with any sport, and with any policy that has the capabilities they ask for."""

import numpy as np
import pytest
import torch

import sportsim
from sportsim import Replays, SportsimError
from sportsim.models.baselines import Still
from sportsim.models.playmaker.settings import PlaymakerSettings
from sportsim.models.vrnn.graph import GraphSettings
from sportsim.sports import SPORTS
from sportsim.training.recipe import Recipe, Training


@pytest.fixture
def futsal(monkeypatch):
    """Plays of a third sport, in which everyone runs 0.125 m a frame."""
    sport = sportsim.Sport("futsal", length=40, width=20, team_size=3)
    monkeypatch.setitem(SPORTS, sport.name, sport)
    places = np.stack([np.full(7, 5.0), 2 + 2.5 * np.arange(7)], -1)
    plays = [places + 0.1 * i + np.arange(50)[:, None, None] * (0.125, 0) for i in range(30)]
    return Replays.from_arrays(plays, sport=sport.name, hz=sport.hz)


@pytest.mark.parametrize("model", [GraphSettings(width=4, latent=2), PlaymakerSettings(width=8)])
def test_a_third_sport_is_trained_and_evaluated(futsal, model, tmp_path):
    recipe = Recipe(
        sport="futsal", model=model, training=Training(steps=1, batch=2, window=12, validations=1)
    )
    sportsim.train(recipe, futsal, tmp_path)
    tables = sportsim.evaluate({"ours": tmp_path}, futsal, figures=True, max_windows=1).tables
    assert {"yeh", "motion", "heatmaps", "realism"} <= set(tables) and "zheng" not in tables
    assert tables["yeh"].title == "Forecasts (Yeh et al.)"
    assert tables["yeh"]["still", "best_l2"].value == pytest.approx(20.5 * 0.125)
    assert np.isfinite([tables["yeh"]["ours", key].value for key in ("nll", "best_l2")]).all()
    with pytest.raises(SportsimError, match="zheng is a basketball protocol; futsal has yeh, realism"):
        sportsim.evaluate("still", futsal, "zheng")


class OneCellAlong(Still):
    predicts_grid_actions = True

    def likeliest_grid_actions(self, clip, agents):
        return {"micro": torch.tensor([1, 0]).expand(len(clip.present), len(clip), len(agents), 4, 2)}


def test_a_policy_of_any_class_can_be_scored_on_grid_actions():
    one_cell_a_frame = 10.125 + np.arange(200)[:, None, None] * np.ones((11, 1)) * (0.25, 0)
    replays = Replays.from_arrays([one_cell_a_frame], hz=25)
    policies = {"along": OneCellAlong(), "plain": Still()}
    table = sportsim.evaluate(policies, replays, "zheng", split="all", baselines=False).tables["zheng"]
    assert table["along", "step_3"].value == 100 and table["stay put", "step_3"].value == 0
    assert table["along", "macro"] is None and table["plain", "step_0"] is None
