"""What repeated pairs of cells say of one task on one model.

A pair's difference is the new side's score less the old side's: 1, 0 or -1. A *recheck* is one pair
and, only if the sides differed, a second. Claude nearly always gives a task the same answer, so
most rechecks end at once, and a difference that comes back is seldom a fluke.

The rule treats the sides alike. So a recheck's expected `change` is zero if they pass the task
equally often, and otherwise has the sign of the true difference.
"""

from collections.abc import Sequence
from dataclasses import dataclass

LEAD = 2
"""A recheck ends once a side is this many pairs ahead, or the sides are level."""
MOST_PAIRS = 2
UNREPEATED = 0.25
"""What a lead counts for if it stays short of `LEAD`."""


@dataclass(frozen=True)
class Recheck:
    """Both are None if an error spoiled the first pair."""

    difference: int | None
    """Of the first pair alone, which no result led us to run, so it is an unbiased estimate."""
    change: float | None
    """From -1 (the task broke) to 1 (it was fixed)."""


def split(differences: Sequence[int | None]) -> tuple[list[Recheck], bool]:
    """The finished rechecks in a run of pairs, and whether one more is under way.

    None is a pair with an error. As a repeat it uses a turn, and adds nothing to the lead.
    """
    rechecks = []
    pairs: list[int | None] = []
    for difference in differences:
        pairs.append(difference)
        lead = sum(filter(None, pairs))
        if pairs[0] is None:
            change = None
        elif abs(lead) in (0, LEAD):
            change = lead / LEAD
        elif len(pairs) == MOST_PAIRS:
            change = lead * UNREPEATED
        else:
            continue
        rechecks.append(Recheck(pairs[0], change))
        pairs = []
    return rechecks, bool(pairs)
