"""Where a text stands in a file."""

from collections.abc import Callable
from dataclasses import dataclass

MASK = "\ufff9wording\ufffb"
"""What stands for a surface in the lock's view of a file."""


@dataclass(frozen=True)
class Place:
    """`text[start:end]` holds `value`, and `encode` gives what stands there for another value."""

    start: int
    end: int
    value: str
    encode: Callable[[str], str]


class NotFound(Exception):
    """The file does not hold the surface; the message says why."""
