"""Throughput as the batch grows, and each model's share of the machine's arithmetic."""

import torch
from speed_envs import STEPS, batch_episode
from timing import number, rates
from torch.utils.flop_counter import FlopCounterMode

import sportsim

SIZES = (16, 256, 1024, 4096)


def rolling(replays, policy, scenes, **options):
    return lambda: sportsim.rollout(replays, policy, windows=range(scenes), stride=1, device="cpu", **options)


def scaling(replays):
    print(f"\n| Scene-steps a second | {' | '.join(f'{size:,} scenes' for size in SIZES)} |")
    print(f"| --- |{' ---: |' * len(SIZES)}")
    policy = sportsim.load_policy("playmaker")
    attacker = {"controlled": "offense_0", "drivers": {"all": policy}, "max_cycles": STEPS}
    for what, make in {
        "Vector env, ten players controlled": lambda size: batch_episode(replays, size, compile=False),
        "Vector env, Playmaker drives ten": lambda size: batch_episode(
            replays, size, compile=False, **attacker
        ),
        "`rollout` of Playmaker": lambda size: rolling(replays, policy, size),
    }.items():
        found = [STEPS * size * rates(make(size), rounds=1)[0] for size in SIZES]
        print(f"| {what} | {' | '.join(map(number, found))} |", flush=True)


def arithmetic(replays):
    matrix = torch.randn(1024, 1024)
    peak = 2 * 1024**3 * rates(lambda: matrix @ matrix)[0]
    print(
        f"\n| `rollout`, 160 scenes | Scene-steps a second | Share of {peak / 1e9:.0f} GFLOP/s |\n| --- | ---: | ---: |"
    )
    for name, options in [
        *(
            (name, {})
            for name in ("rnn-template", "vrnn-template", "grnnt-full", "gvrnnt-full", "hpn", "playmaker")
        ),
        ("playmaker", {"bfloat16": True}),
    ]:
        policy = sportsim.load_policy(name)
        with FlopCounterMode(display=False) as counter:
            rolling(replays, policy, 4)()
        (rate,) = rates(rolling(replays, policy, 160, **options))
        label = ", ".join([f"`{name}`", *(f"`{option}=True`" for option in options)])
        print(
            f"| {label} | {number(STEPS * 160 * rate)} | {40 * counter.get_total_flops() * rate / peak:.0%} |",
            flush=True,
        )
