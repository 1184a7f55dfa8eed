"""The sentences that a wording adds to the baseline, and the wording without one of them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from optimizer.files.words import sentences
from optimizer.plugin.surfaces.surface import Wording
from optimizer.store.models import Candidate


class Clause(NamedTuple):
    surface: str
    text: str


def _clauses(wording: Wording) -> list[Clause]:
    return [Clause(name, each) for name, text in wording.items() for each in sentences(text)]


def added_clauses(lineage: Sequence[Candidate]) -> list[tuple[int, Clause]]:
    """Each after the number of the candidate that brought it in. `lineage` ends at the baseline."""
    origins: dict[Clause, int] = {}
    for candidate in reversed(lineage):
        for clause in _clauses(candidate.wording):
            origins.setdefault(clause, candidate.number)
    present = dict.fromkeys(_clauses(lineage[0].wording))
    return [(origins[clause], clause) for clause in present if origins[clause]]


def without(wording: Wording, clause: Clause) -> dict[str, str]:
    """Of the white space on its two sides the wider stays, so that paragraphs stay apart."""

    def gap(found: re.Match[str]) -> str:
        return max(found[1], found[2], key=lambda space: space.count("\n"))

    pattern = rf"(\s*){re.escape(clause.text)}(\s*)"
    shorter = re.sub(pattern, gap, wording[clause.surface], count=1)
    return {**wording, clause.surface: shorter.strip()}
