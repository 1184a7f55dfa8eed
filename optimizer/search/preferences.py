"""What the search cares for beside the score."""

from typing import TypeVar

from optimizer.stats.score import Floats

N = TypeVar("N", float, Floats)
LOST_NEGATIVE = 1.25
"""How much a negative that is lost weighs against a positive that is won."""
A_THOUSAND_CHARACTERS = 0.02
"""What they must earn, since users pay for them in every conversation."""


def length_cost(characters: N) -> N:
    return A_THOUSAND_CHARACTERS * characters / 1000
