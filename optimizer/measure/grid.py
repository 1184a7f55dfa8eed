"""A wording on every tuning task, model and rep, and its TSV."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from optimizer.errors import CheckFailed
from optimizer.files.text import one_line, write_atomically
from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats.cell_request import CellRequest
from optimizer.store.models import Cell
from optimizer.workspace.task import Task

_ANSWERS = {True: "yes", False: "no", None: ""}
_COLUMNS: dict[str, Callable[[Cell], str]] = {
    "scenario": lambda cell: cell.task,
    "model": lambda cell: cell.model,
    "rep": lambda cell: str(cell.rep),
    "polarity": lambda cell: cell.polarity,
    "level": lambda cell: cell.level,
    "status": lambda cell: cell.verdict.status,
    "axis_a": lambda cell: _ANSWERS[cell.verdict.acted],
    "axis_b": lambda cell: _ANSWERS[cell.verdict.well],
    "cause": lambda cell: cell.verdict.cause,
    "offered": lambda cell: _ANSWERS[cell.verdict.offered],
    "flagged": lambda cell: _ANSWERS[cell.verdict.flagged],
    "noted": lambda cell: ", ".join(cell.verdict.noted),
    "usd": lambda cell: f"{cell.usd:.5f}",
    "detail": lambda cell: cell.verdict.detail,
    "cell": lambda cell: cell.key,
    "done": lambda cell: _ANSWERS[cell.verdict.done],
}


def grid_requests(
    wording: Wording,
    tasks: Iterable[Task],
    models: Sequence[str],
    reps: int,
    *,
    early: bool = True,
) -> list[CellRequest]:
    return [
        CellRequest(wording, task, model, rep, early)
        for task in tasks
        for model in models
        for rep in range(1, reps + 1)
    ]


def field(text: str) -> str:
    """A spreadsheet runs a field that starts like a formula, and joins rows after an open quote."""
    line = one_line(text, 500)
    return f"'{line}" if line.startswith(("=", "+", "-", "@", '"')) else line


def write_tsv(path: Path, cells: Iterable[Cell]) -> None:
    rows = [[field(value_of(cell)) for value_of in _COLUMNS.values()] for cell in cells]
    write_atomically(path, "".join("\t".join(row) + "\n" for row in (_COLUMNS, *rows)))


def require_tsv(path: Path, requests: Sequence[CellRequest]) -> None:
    """The last check: exactly one row for each cell that was asked for."""
    _, *lines = path.read_text("utf-8").splitlines()
    found = [tuple(line.split("\t")[:3]) for line in lines]
    expected = [(request.task.id, request.model, str(request.rep)) for request in requests]
    if sorted(found) == sorted(expected):
        return
    problem = f"check rows failed: {path} has {len(found)} rows for {len(expected)} runs"
    missing = [" ".join(cell) for cell in expected if cell not in found]
    if missing:
        problem += f", and lacks {one_line(', '.join(missing))}"
    raise CheckFailed(f"{problem}; run `wordopt grid --resume` to rebuild it")
