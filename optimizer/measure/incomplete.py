"""When cells have too many errors to be scored, and what to tell the user."""

from collections import Counter
from collections.abc import Iterable, Sequence

from optimizer.stats.rates import grouped, mean_score
from optimizer.store.models import Cell

MAX_ERROR_SHARE = 0.10
MAX_CAPPED_SHARE = 0.02


def incomplete(cells: Sequence[Cell]) -> str | None:
    """Why a grid cannot be scored, or None."""
    unexcused = [cell for cell in cells if not cell.verdict.excused]
    # Denied cells are left out, unless that leaves nothing of the positives.
    if _polarities(unexcused) == _polarities(cells):
        cells = unexcused
    errors = Counter(cell.verdict.cause for cell in cells if cell.verdict.status == "error")
    unmeasured = None in map(mean_score, grouped(cells, lambda cell: cell.task).values())
    if errors.total() <= MAX_ERROR_SHARE * len(cells) and not unmeasured:
        return None
    why = f"{errors.total()} of {len(cells)} runs are errors ({listed(errors)})"
    advice = caps_advice(cells)
    return f"{why}; {advice}" if advice else why


def listed(causes: Counter[str]) -> str:
    return ", ".join(f"{cause} ×{count}" for cause, count in causes.most_common())


def _polarities(cells: Iterable[Cell]) -> set[str]:
    return {cell.polarity for cell in cells}


def caps_advice(cells: Sequence[Cell]) -> str:
    errors = (cell.verdict for cell in cells if cell.verdict.status == "error")
    capped = sum(verdict.capped for verdict in errors)
    if capped <= MAX_CAPPED_SHARE * len(cells):
        return ""
    return f"the caps are too tight, cutting off {capped}: raise `caps` in wordopt.yaml"
