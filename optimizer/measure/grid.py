"""A wording on every tuning task, model and rep, and its TSV."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from optimizer.errors import CheckFailed
from optimizer.files.text import one_line, write_atomically
from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats.cell_request import CellRequest
from optimizer.store.models import Cell
from optimizer.workspace.task import Task

COLUMNS = [
    "scenario",
    "model",
    "rep",
    "polarity",
    "level",
    "status",
    "axis_a",
    "axis_b",
    "cause",
    "offered",
    "flagged",
    "noted",
    "usd",
    "detail",
    "cell",
    "done",
]
_ANSWERS = {True: "yes", False: "no", None: ""}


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


def row(cell: Cell) -> str:
    verdict = cell.verdict
    values = {
        "scenario": cell.task,
        "model": cell.model,
        "rep": str(cell.rep),
        "polarity": cell.polarity,
        "level": cell.level,
        "status": verdict.status,
        "axis_a": _ANSWERS[verdict.acted],
        "axis_b": _ANSWERS[verdict.well],
        "cause": verdict.cause,
        "offered": _ANSWERS[verdict.offered],
        "flagged": _ANSWERS[verdict.flagged],
        "noted": ", ".join(verdict.noted),
        "usd": f"{cell.usd:.5f}",
        "detail": verdict.detail,
        "cell": cell.key,
        "done": _ANSWERS[verdict.done],
    }
    return "\t".join(field(values[column]) for column in COLUMNS)


def write_tsv(path: Path, cells: Iterable[Cell]) -> None:
    write_atomically(path, "\n".join(["\t".join(COLUMNS), *map(row, cells)]) + "\n")


def require_tsv(path: Path, requests: Sequence[CellRequest]) -> None:
    """The last check: exactly one row for each cell that was asked for."""
    _, *lines = path.read_text("utf-8").splitlines()
    found = [tuple(line.split("\t")[:3]) for line in lines]
    expected = [(request.task.id, request.model, str(request.rep)) for request in requests]
    if sorted(found) == sorted(expected):
        return
    problem = f"gate rows: {path} has {len(found)} rows for {len(expected)} cells"
    missing = [" ".join(cell) for cell in expected if cell not in found]
    if missing:
        problem += f", and lacks {one_line(', '.join(missing))}"
    raise CheckFailed(f"{problem}; run `wordopt grid --resume` to rebuild it")
