from hypothesis import given
from hypothesis import strategies as st

from sportsim.study.schedule import schedule


@given(st.integers(2, 5), st.integers(1, 12), st.integers(0, 4), st.integers(0, 20), st.text(max_size=4))
def test_order_and_sides_are_balanced(plan, sources, cases, checks, couple, secret):
    study = plan("abcde"[:sources], cases, checks, secret)
    trials, mirror = (schedule(study, "expert", 2 * couple + i) for i in range(2))
    flipped = dict(trials)
    assert sorted(pair for pair, _ in trials) == list(range(len(study.key.pairs)))
    assert dict(mirror) == {pair: not side for pair, side in trials}
    real = [pair for pair, _ in trials if pair not in study.checks]
    for pairs in [*study.comparisons.values(), study.checks, real]:
        assert abs(2 * sum(flipped[pair] for pair in pairs) - len(pairs)) <= 1
    for start in range(0, len(real), sources - 1):
        assert (
            len({study.key.pairs[pair].sources for pair in real[start : start + sources - 1]}) == sources - 1
        )
    assert trials[0].pair not in study.checks


def test_every_judge_has_an_order_of_their_own_which_needs_the_secret(plan):
    study, other = plan("abc", 25), plan("abc", 25, secret="another")
    seats = [
        (s, group, seat) for s in (study, other) for group in ("expert", "non-expert") for seat in range(5)
    ]
    assert len({tuple(trial.pair for trial in schedule(*seat)) for seat in seats}) == len(seats)
    assert schedule(*seats[0]) == schedule(*seats[0])
    sides = [trial.flipped for trial in schedule(*seats[0])]
    assert 15 < sum(sides[i] != sides[i + 1] for i in range(49)) < 35  # neither in runs nor in turns
