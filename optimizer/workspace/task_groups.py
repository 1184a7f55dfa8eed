"""Tasks that are rewordings of one another, which count as one in the held-out test."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from optimizer.files.words import NearDuplicates, words
from optimizer.workspace.task import Task


def groups_of(tasks: Sequence[Task]) -> list[int]:
    """A number for each task, shared by those of one polarity that are linked, however indirectly.

    Two tasks are linked if they have the same `group`, or are near-duplicates.
    """
    parents = list(range(len(tasks)))

    def root(task: int) -> int:
        while parents[task] != task:
            parents[task] = parents[parents[task]]
            task = parents[task]
        return task

    texts = tuple(task.text for task in tasks)
    for one, other in (*_declared(tasks), *_near_duplicates(texts)):
        if tasks[one].positive == tasks[other].positive:
            parents[root(other)] = root(one)
    return [root(task) for task in range(len(tasks))]


def count_groups(tasks: Sequence[Task]) -> tuple[int, int]:
    """How many are positive, and how many negative."""
    positive = {group: task.positive for group, task in zip(groups_of(tasks), tasks, strict=True)}
    positives = sum(positive.values())
    return positives, len(positive) - positives


def _declared(tasks: Sequence[Task]) -> Iterator[tuple[int, int]]:
    first: dict[tuple[str, bool], int] = {}
    for number, task in enumerate(tasks):
        if task.group:
            yield first.setdefault((task.group, task.positive), number), number


@lru_cache(maxsize=2)
def _near_duplicates(texts: tuple[str, ...]) -> list[tuple[int, int]]:
    earlier = NearDuplicates()
    pairs = []
    for number, text in enumerate(texts):
        if words(text):  # Tasks of signs alone have nothing to be compared by.
            pairs += [(int(other), number) for other in earlier.all_like(text)]
            earlier.add(text, str(number))
    return pairs
