"""Timing things side by side."""

import time

SECONDS = 0.6


def rates(*calls, rounds=3):
    """Calls a second of each function: the best of a few rounds, taken in turn, after a warm-up."""
    best = [0.0] * len(calls)
    for call in calls:
        call()
    for _ in range(rounds):
        for i, call in enumerate(calls):
            began, count = time.perf_counter(), 0
            while (spent := time.perf_counter() - began) < SECONDS:
                call()
                count += 1
            best[i] = max(best[i], count / spent)
    return best


def show(what, peer, unit, theirs, ours, compiled=None):
    """One row of the table, from rates."""
    cells = ["" if rate is None else f"{number(rate)} ({rate / theirs:.1f}x)" for rate in (ours, compiled)]
    print(f"| {what} | {peer} | {unit} | {number(theirs)} | {' | '.join(cells)} |", flush=True)


def number(rate):
    return f"{float(f'{rate:.3g}'):,g}" if rate < 1000 else f"{float(f'{rate:.3g}'):,.0f}"
