"""The stand-in as a writer of shorter descriptions. It can only leave words out."""

import re
from collections.abc import Mapping
from typing import Any

from optimizer.claude.stand_in.overlap import terms

_CLAUSE_END = re.compile(r"(?<=[.!?,;:])\s+|(?<=[。！？，、])")
_LOOSE_END = re.compile(r"(?:[\s,;:(，、—–-]|\b(?:and|or|the|an?|of|to|for|with|in|on|when)$)+$")


def shortened(order: Mapping[str, Any]) -> str:
    """The opening clause, and then those that say most for their length, in their own order.

    A clause that speaks of a lost task comes before the others.
    """
    limit = order["max_characters"] - len(".")
    original = " ".join(order["original"].split())
    clauses = [clause for clause in _CLAUSE_END.split(original) if clause]
    lost = terms(" ".join(case["task"] for case in order.get("lost", ())))
    kept = {0: clauses[0]}

    def worth(number: int) -> tuple[int, float]:
        new = terms(clauses[number]) - terms(" ".join(kept.values()))
        return len(new & lost), len(new) / len(clauses[number])

    while (room := limit - len(" ".join(kept.values())) - 1) > 0:
        fitting = [n for n, clause in enumerate(clauses) if n not in kept and len(clause) <= room]
        if not fitting:
            break
        best = max(fitting, key=worth)
        kept[best] = clauses[best]
    text = " ".join(kept[number] for number in sorted(kept))
    if len(text) > limit:
        text = text[: limit + 1].rpartition(" ")[0] or text[:limit]
    while (trimmed := _LOOSE_END.sub("", text)) != text:
        text = trimmed
    return text if text.endswith(tuple(".!?。！？")) else f"{text}."
