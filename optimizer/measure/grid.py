"""A wording on every run-set scenario, model and rep, and its TSV."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from optimizer.errors import CheckFailed
from optimizer.files.text import one_line, write_atomically
from optimizer.measure.bench import Order
from optimizer.plugin.surfaces.surface import Wording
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


def grid_orders(
    wording: Wording,
    scenarios: Iterable[Task],
    models: Sequence[str],
    reps: int,
    *,
    early: bool = True,
) -> list[Order]:
    return [
        Order(wording, scenario, model, rep, early)
        for scenario in scenarios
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
        "scenario": cell.scenario,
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


def require_rows(rows: Iterable[Sequence[str]], orders: Sequence[Order], name: str) -> None:
    """The last gate: exactly one row for each cell that was ordered."""
    found = [tuple(fields[:3]) for fields in rows]
    expected = [(order.scenario.id, order.model, str(order.rep)) for order in orders]
    if sorted(found) == sorted(expected):
        return
    problem = f"gate rows: {name} has {len(found)} rows for {len(expected)} cells"
    missing = [" ".join(cell) for cell in expected if cell not in found]
    if missing:
        problem += f", and lacks {one_line(', '.join(missing))}"
    raise CheckFailed(f"{problem}; run `wordopt grid --resume` to rebuild it")


def require_tsv(path: Path, orders: Sequence[Order]) -> None:
    _, *lines = path.read_text("utf-8").splitlines()
    require_rows((line.split("\t") for line in lines), orders, str(path))
