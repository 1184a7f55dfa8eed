"""The stand-in's whole understanding of language: which words two texts share."""

import re

from optimizer.files.words import words

FORBIDS = re.compile(r"\b(do not use|don't use|never use|not for|skip|avoid)\b", re.IGNORECASE)
_COMMON = frozenset(
    """about after again also and any are because been before being but can could did does doing
    done for from get got had has have her here him his how into its just let like make may more
    most need not now off one only other our out over please same she should some such than that the
    their them then there these they this those too under use used user using very want was way were
    what when where which while who why will with would you your""".split()
)
_STEM = 5
_THAI_BLOCK = 0xE00
"""From here on lie scripts in which one or two characters can be a telling word."""


def terms(text: str) -> set[str]:
    """The rough stems of the words that say what a text is about."""
    return {word.removesuffix("s")[:_STEM] for word in words(text) if _is_telling(word)}


def _is_telling(word: str) -> bool:
    if word in _COMMON or word.isdigit():
        return False
    return len(word) > 2 or ord(word[0]) > _THAI_BLOCK


def overlap(task: str, wording: str) -> float:
    """Shared terms, discounted for long texts, which share some by chance."""
    asked = terms(task)
    offered = terms(wording)
    pairs = max(1, len(asked) * len(offered))
    # Two texts of 20 terms each have a weight of 1.
    weight = min(2.0, (400 / pairs) ** 0.25)
    return float(len(asked & offered) * weight)
