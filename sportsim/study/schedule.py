"""The order and the sides in which a judge sees the pairs."""

from collections.abc import Iterable
from typing import NamedTuple

from sportsim.study.folder import Study


class Trial(NamedTuple):
    pair: int
    flipped: bool  # whether the pair's first source is on the right

    def clips(self, study: Study) -> tuple[str, str]:
        """The left one, then the right."""
        first, second = study.key.pairs[self.pair].clips
        return (second, first) if self.flipped else (first, second)


def schedule(study: Study, group: str, seat: int) -> list[Trial]:
    """Every pair once, for the judge who was `seat`-th to join `group`.

    In each comparison a source is on the left half the time, and seats 0 and 1, 2 and 3, and so on, see
    each pair on opposite sides. The comparisons take turns, so a judge who stops early has seen them evenly.
    """

    def shuffled(numbers: Iterable[int], *purpose: object) -> list[int]:
        return sorted(numbers, key=lambda number: study.code(group, *purpose, number))

    comparisons = list(study.comparisons.values())
    dealt = [pair for pairs in [*comparisons, study.checks] for pair in shuffled(pairs, "sides", seat // 2)]
    toss = int(study.code(group, "toss", seat // 2), 16)
    flipped = {pair: (toss + seat + place) % 2 == 1 for place, pair in enumerate(dealt)}

    rounds = zip(*(shuffled(pairs, "order", seat) for pairs in comparisons), strict=True)
    order = [pair for turn in rounds for pair in shuffled(turn, "round", seat)]
    # Put one check in each equal stretch of the order. Going from the last keeps earlier indices valid.
    stretch = len(order) / max(len(study.checks), 1)
    for place, check in reversed(list(enumerate(shuffled(study.checks, "order", seat)))):
        within = int(study.code(group, "check", seat, check), 16) % 1000 / 1000
        order.insert(1 + int((place + within) * stretch), check)
    return [Trial(pair, flipped[pair]) for pair in order]
