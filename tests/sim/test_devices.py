"""The step is fit for a GPU. Tests that need one skip without it."""

import copy
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch

import sportsim
from sportsim.environments import batched
from sportsim.environments.building import build_batch
from sportsim.games.rewards import TERMS
from sportsim.sim import simulator
from sportsim.sim.state import map_scenes

ATTACKER = "sportsim/BasketballAttacker-v0"
EVERY_TERM = {"rewards": dict.fromkeys(set(TERMS) - {"points"}, 1.0), "judge": "basketball/playmaker"}
SETTINGS = [
    ("basketball-attacker", EVERY_TERM),
    ("basketball-possession", {"actions": "grid", "drivers": {"defense": "hpn"}}),
    ("basketball-defense", {"drivers": {"offense": "gvrnnt-full", "ball": "linear"}}),
    ("basketball-defender", {"steered": "vrnn-template", "drivers": {"all": "playmaker-attacker"}}),
]
cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def step_and_restart(batch):
    def both(scenes, actions, fresh):
        (after, *_), rewards, _ = batch.advance(scenes, actions)
        return batch.renew(after, fresh, torch.arange(3, device=actions.device), after.t >= 1), rewards

    return both


def to_meta(state):
    script = type(state.script)(*(table.to("meta") for table in vars(state.script).values()))
    return replace(map_scenes(lambda value: value.to("meta"), state), script=script)


def begun(scenario, settings, device="cpu"):
    batch = build_batch(scenario, 3, device=device, **settings)
    batch.reset(range(3), {})
    kind = torch.long if batch.controls.counts else torch.float32
    return batch, torch.zeros(3, len(batch.controlled), batch.action_size, dtype=kind, device=device)


@pytest.mark.parametrize(("scenario", "settings"), SETTINGS)
@torch._dynamo.config.patch(allow_rnn=True)
def test_a_step_with_its_restart_is_one_graph_and_reads_no_value(scenario, settings):
    """A meta tensor has no values, so waiting for one, or taking a shape from one, raises."""
    batch, actions = begun(scenario, settings)
    arguments = batch.state, actions, batch.state
    expected = step_and_restart(batch)(*arguments)
    torch.testing.assert_close(
        torch.compile(step_and_restart(batch), fullgraph=True, backend="eager", dynamic=False)(*arguments)[0][
            1:
        ],
        expected[0][1:],
    )
    scenes = to_meta(batch.state)
    on_meta = step_and_restart(build_batch(scenario, 3, device="meta", **settings))
    (_, observations, _), rewards = on_meta(scenes, actions.to("meta"), scenes)
    assert observations.is_meta and (observations.shape, rewards.shape) == (
        expected[0][1].shape,
        expected[1].shape,
    )


@pytest.mark.parametrize("controlled", ["offense", "defense", "ball_handler"])
@torch._dynamo.config.patch(allow_rnn=True)
def test_under_rules_the_step_decides_its_own_restarts_in_one_graph_and_reads_no_value(controlled):
    settings = {"controlled": controlled, "on_device": True}
    batch, actions = begun("basketball-possession", settings)
    batch.step_on_device(actions)
    arguments = batch.state, actions, batch._pool.prepared
    whole = torch.compile(batch.advance_or_renew, fullgraph=True, backend="eager", dynamic=False)
    torch.testing.assert_close(whole(*arguments)[1:], batch.advance_or_renew(*arguments)[1:])
    on_meta = build_batch("basketball-possession", 3, device="meta", **settings)
    on_meta._state, on_meta._pool.prepared, on_meta._steps_in_stock = (
        to_meta(batch.state),
        to_meta(arguments[2]),
        8,
    )
    outcome = on_meta.step_on_device(actions.to("meta"))
    assert outcome.terminated.is_meta and outcome.rewards.shape == (3, len(batch.controlled))


@pytest.mark.parametrize(("scenario", "settings"), SETTINGS)
def test_a_large_batch_is_worked_in_blocks_to_the_same_result(scenario, settings, monkeypatch):
    found = []
    for block in (128, 1):
        monkeypatch.setattr(simulator, "_CPU_BLOCK", block)
        batch, actions = begun(scenario, settings)
        batch.step(actions), batch.step(actions)
        found.append(batch.observations)
    torch.testing.assert_close(*found, rtol=0, atol=1e-3)


def rewards_of(env, steps=6):
    return np.array([env.step(np.full((2, 2), 0.1))[1] for _ in range(steps)])


def test_compiling_starts_by_itself_and_a_seed_still_repeats(monkeypatch):
    monkeypatch.setattr(batched, "_WORK_TO_COMPILE", 3)
    settings = {"drivers": {"all": "replay"}, "rewards": {"imitation": 1}, "device": "cpu"}
    env, plain = (gymnasium.make_vec(ATTACKER, 2, compile=compile, **settings) for compile in (None, False))
    runs = [rewards_of(each) for each in (env, env, plain) if each.reset(seed=0)]
    assert env.batch._compiled["advance"]._compiled and not plain.batch._compiled["advance"]._compiled
    np.testing.assert_array_equal(runs[0], runs[1])
    np.testing.assert_allclose(runs[0], runs[2], atol=1e-4)
    np.testing.assert_array_equal(rewards_of(copy.deepcopy(env)), rewards_of(env))


def test_with_no_compiler_it_runs_uncompiled():
    arguments = {"drivers": "velocity", "steps": 3, "windows": [0], "device": "cpu"}
    with torch._inductor.config.patch({"cpp.cxx": (None, "no-such-compiler"), "force_disable_caches": True}):
        found = sportsim.rollout("demo-basketball", compile=True, **arguments).positions
    np.testing.assert_array_equal(found, sportsim.rollout("demo-basketball", **arguments).positions)


@pytest.mark.parametrize("name", ["playmaker", "gvrnnt-full", "vrnn-template", "hpn", "playmaker-attacker"])
def test_bfloat16_networks_leave_positions_in_float32(name):
    exact, rough = (
        sportsim.rollout("demo-basketball", name, steps=3, windows=range(8), bfloat16=wanted).positions
        for wanted in (False, True)
    )
    assert (
        rough.dtype == np.float32
        and rough is not exact
        and np.median(np.abs(rough - exact)[:, :, 10:]) < 0.02
    )
    assert not np.array_equal(rough, exact) or name == "hpn"  # whose moves are whole cells


@cuda
@pytest.mark.parametrize("compile", [False, True])
@pytest.mark.parametrize(("scenario", "settings"), SETTINGS)
def test_cuda_steps_as_the_cpu_does(scenario, settings, compile):
    found = []
    for device in ("cpu", "cuda"):
        batch, actions = begun(scenario, settings | {"compile": compile and device == "cuda"}, device)
        for _ in range(4):
            batch.step(actions)
        found.append(batch.observations.cpu())
    assert (found[0] - found[1]).abs().quantile(0.9) < 1e-2


@cuda
def test_cuda_rolls_out_as_the_cpu_does():
    on_cpu, on_cuda = (
        sportsim.rollout("demo-basketball", "gvrnnt-full", steps=5, device=d).positions
        for d in ("cpu", "cuda")
    )
    np.testing.assert_allclose(on_cuda, on_cpu, atol=0.05)
