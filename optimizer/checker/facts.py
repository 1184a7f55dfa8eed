"""Whether a text states a task's fact, in whatever words. No model is asked."""

import re

from optimizer.files.words import words
from optimizer.workspace.task import Task

_STEM_LETTERS = 5
_LEAST_SHARE = 1 / 3
_COMMON = frozenset(
    """about all also and any are but can does every for from has have into its must not only our
    than that the their them then they this unless was when which will with without you""".split()
)


def states_fact(text: str, task: Task) -> bool:
    """By the task's `keywords`. Without them, by a third of the fact's own words."""
    if task.keywords:
        # A line may wrap, or be marked up, in the middle of a phrase.
        flowing = " ".join(re.sub(r"[`*]", "", text).split())
        return all(re.search(pattern, flowing, re.IGNORECASE) for pattern in task.keywords)
    wanted = _stems(task.fact)
    return len(wanted & _stems(text)) >= _LEAST_SHARE * len(wanted)


def _stems(text: str) -> set[str]:
    short = [word for word in words(text) if word.isascii() and len(word) < 3]
    telling = set(words(text)) - _COMMON - set(short)
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in telling}
