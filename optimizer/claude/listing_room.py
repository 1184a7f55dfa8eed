"""How Claude Code fills its skill listing, so that the effect of a wording can be worked out.

Every name is listed, and so are the descriptions of its bundled skills. It then takes the other
descriptions in order, and keeps each one that still fits whole. It counts characters as a terminal
does, so a wide one counts twice.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from rich.cells import cell_len

_SEPARATOR = len(": ")


def width(text: str) -> int:
    return cell_len(text.replace("\n", ""))


@dataclass(frozen=True)
class ListingFit:
    """One model's listing. Agents have a listing of their own, which drops nothing."""

    model: str
    """Its alias."""
    descriptions: Mapping[str, str]
    """By listed name and in order, each as it would arrive with room for all."""
    dropped: tuple[str, ...]
    """Those that are listed by name alone, for lack of room."""
    spare: int
    """The characters left with every description in. Below 0 if the listing overflows."""
    bundled: frozenset[str] = frozenset()
    """Claude Code's own that it never drops."""

    @property
    def total(self) -> int:
        return len(self.descriptions)

    @property
    def arrived(self) -> list[str]:
        dropped = set(self.dropped)
        return [name for name in self.descriptions if name not in dropped]

    @property
    def excess(self) -> int:
        """About how many characters must go for all to fit."""
        return max(0, -self.spare)

    @property
    def room(self) -> int:
        """By how many characters those that arrive can grow before one of them is dropped."""
        return max(0, self.spare + sum(map(self._cost, self.dropped)))

    def after(self, growth: Mapping[str, int]) -> "ListingFit":
        """What would arrive if these descriptions grew by so much. The texts are left as is."""
        costs = {
            name: self._cost(name) + growth.get(name, 0)
            for name in self.descriptions
            if name not in self.bundled
        }
        left = self.spare + sum(map(self._cost, costs))
        spare = left - sum(costs.values())
        dropped = []
        for name, cost in costs.items():
            if cost <= left:
                left -= cost
            else:
                dropped.append(name)
        return replace(self, dropped=tuple(dropped), spare=spare)

    def _cost(self, name: str) -> int:
        return _SEPARATOR + width(self.descriptions[name])
