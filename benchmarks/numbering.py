"""The simulations number their tasks and models, and `optimizer.stats` knows them by id."""

from collections.abc import Iterable, Sequence

import numpy as np

from optimizer.checker.verdict import Verdict
from optimizer.stats.cell_request import CellRequest

_VERDICTS = (Verdict("fail"), Verdict("pass"))


def task_ids(positive: Iterable[bool]) -> dict[str, bool]:
    return {str(task): bool(flag) for task, flag in enumerate(positive)}


def model_ids(count: int) -> list[str]:
    return [str(model) for model in range(count)]


def places(requests: Sequence[CellRequest]) -> tuple[np.ndarray, ...]:
    """An index into an array by side, task and model."""
    return tuple(np.array([(each.wording, int(each.task), int(each.model)) for each in requests]).T)


def verdicts(passed: Iterable[float]) -> list[Verdict]:
    return [_VERDICTS[int(each)] for each in passed]
