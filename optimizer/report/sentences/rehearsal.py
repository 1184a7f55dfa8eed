"""How a rehearsal is told from a run on Claude."""

from optimizer.store.models import Run

REHEARSAL = "REHEARSAL: a stand-in model answered, so this is no evidence about Claude."


def actor(run: Run) -> str:
    return "the stand-in model" if run.rehearsal else "Claude"
