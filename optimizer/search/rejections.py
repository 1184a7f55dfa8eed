"""Proposals that never ran, because the lint or their form ruled them out."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from optimizer.files.text import one_line, read_text, write_atomically

FILE = "rejected.txt"
_COPIED = "copied a tuning task"
_SORTS = {"copies the": _COPIED, "a duplicate": "had been tried", "malformed": "came malformed"}
_OTHER = "could not be used"


def keep(folder: Path, problems: Sequence[str]) -> None:
    """Adds them to the run's file, which a resumed run has begun already."""
    path = folder / FILE
    earlier = read_text(path) if path.exists() else ""
    write_atomically(path, earlier + "".join(f"{one_line(each, 500)}\n" for each in problems))


def summary(problems: Sequence[str], folder: Path) -> str:
    sorts = Counter(map(_sort, problems))
    counts = ", ".join(f"{count} {sort}" for sort, count in sorts.most_common())
    text = f"Proposals turned down without a run: {counts} (see {folder / FILE})."
    if copied := [problem for problem in problems if _sort(problem) == _COPIED]:
        text += f"\nAn edit that would only fit these tasks: {one_line(copied[0], 200)}."
    return text


def _sort(problem: str) -> str:
    return next((sort for sign, sort in _SORTS.items() if sign in problem), _OTHER)
