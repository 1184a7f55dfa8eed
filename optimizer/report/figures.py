"""Figures as every view writes them: times, points, counts and costs."""

from optimizer.files.english import counted
from optimizer.store.models import Standing
from optimizer.store.run_store import StoredRun


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def points(fraction: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    return f"{round(100 * fraction, 1) + 0.0:+.1f}"


def passed_text(standing: Standing) -> str:
    return f"{'?' if standing.passes is None else standing.passes}/{standing.cells}"


def confidence_text(confidence: float) -> str:
    """Rounded down, so that it never reads as certainty."""
    return f"{min(int(confidence * 1000 + 1e-9), 999) / 1000:.3f}"


def cost(stored_run: StoredRun) -> str:
    dollars = "free" if stored_run.run.rehearsal else f"${stored_run.usd:.2f}"
    if (drafting := stored_run.run.request.drafting_usd) and not stored_run.run.rehearsal:
        if not stored_run.cells and not stored_run.usd:
            return f"${drafting:.2f} to draft tasks and try them"
        dollars += f" (and ${drafting:.2f} to draft tasks)"
    return f"{dollars}, {counted(stored_run.cells, 'run')}, {duration(stored_run.run.seconds)}"
