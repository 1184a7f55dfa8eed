"""Know a task again by its content, from hashes that do not show it.

A task's mark is a hash of its words, which punctuation, case, ids and files do not change, and a
sketch, which a small rewording changes little. The sketch is a b-bit MinHash (Li and König, 2010)
of the text's runs of three characters, so it serves for any script. Marks are stored, so nothing
here may change its result.
"""

import hashlib
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from optimizer.files.text import digest
from optimizer.files.words import words

Marks = dict[str, str]
"""Sketches by hash. A sketch is empty where only the hash was kept."""

SKETCH_DIGITS = 256
SAME_TASK = 0.6
"""The share of their runs of three characters that two versions of one task have in common."""
# Two digits agree if the same run gave both, and otherwise one time in sixteen.
_AGREEING_DIGITS = SKETCH_DIGITS * (SAME_TASK + (1 - SAME_TASK) / 16)


@lru_cache(maxsize=8192)
def task_hash(text: str) -> str:
    return digest(words(text))[:16]


@lru_cache(maxsize=8192)
def sketch(text: str) -> str:
    plain = f" {' '.join(words(text))} ".ljust(3)
    runs = {plain[start : start + 3] for start in range(len(plain) - 2)}
    hashed = b"".join(hashlib.shake_128(run.encode()).digest(4 * SKETCH_DIGITS) for run in runs)
    least = np.frombuffer(hashed, "<u4").reshape(-1, SKETCH_DIGITS).min(axis=0)
    return "".join(f"{value % 16:x}" for value in least.tolist())


def marks_of(texts: Iterable[str]) -> Marks:
    return {task_hash(text): sketch(text) for text in texts}


class KnownTasks:
    """Some marked tasks. A text is `in` them if it is one, or a small rewording of one."""

    def __init__(self, marks: Mapping[str, str]) -> None:
        self._hashes = set(marks)
        self._sketches = _digits("".join(marks.values()))

    def __contains__(self, text: str) -> bool:
        if task_hash(text) in self._hashes:
            return True
        if not len(self._sketches):
            return False
        agreeing = (self._sketches == _digits(sketch(text))).sum(axis=1)
        return bool(agreeing.max() >= _AGREEING_DIGITS)


def _digits(sketches: str) -> NDArray[np.uint8]:
    return np.frombuffer(sketches.encode(), np.uint8).reshape(-1, SKETCH_DIGITS)
