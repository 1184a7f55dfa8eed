"""What a wording's other results say against it."""

from collections.abc import Sequence

from optimizer.commands.promote.gate import MAX_DROP
from optimizer.store.confirmation import Confirmation, done_doubts, guarded


def harm_in(others: Sequence[Confirmation]) -> list[str]:
    """A line for each result that speaks against its wording."""
    lines = []
    for result in others:
        if harm := _harm(result):
            models = ", ".join(models_of(result))
            where = f" (on {models})" if models else ""
            lines.append(f"in another result for this wording{where}, {harm}")
    return lines


def _harm(result: Confirmation) -> str | None:
    if result.verdict == "worse":
        return "the verdict was worse"
    if result.grid and result.grid["winner"] < result.grid["baseline"]:
        return "it lost to the current wording on the tuning tasks"
    if any(tasks.state == "harmed" for tasks in result.whose.values()):
        return "your own tasks got worse"
    if doubts := done_doubts(result.done):
        return doubts[0]
    if result.guard:
        harmed = [guarded(name) for name, state in result.guard.items() if state == "harmed"]
        return f"it did worse on {', '.join(harmed)}" if harmed else None
    if round(result.model_drop, 9) > MAX_DROP:
        return f"it did {100 * result.model_drop:.0f} points worse on one model"
    if round(result.negatives_drop, 9) > MAX_DROP:
        return f"it did {100 * result.negatives_drop:.0f} points worse on {guarded('negatives')}"
    return None


def models_of(result: Confirmation) -> list[str]:
    return list(result.by.get("model", {}))
