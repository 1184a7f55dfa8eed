"""One paid cell, shown in full, before many are. It counts, and never waits for input."""

from optimizer.errors import CheckFailed
from optimizer.measure.bench import Bench
from optimizer.measure.progress import Progress
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.transcript_text import cell_title, transcript_lines
from optimizer.stats.cell_request import CellRequest
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.workspace import Workspace


def canary(
    bench: Bench, workspace: Workspace, ledger: Ledger, wording: Wording, progress: Progress
) -> None:
    passed = Memo(ledger, "canary", bool)
    if passed.get(bench.basis):
        return
    positives_first = sorted(workspace.tuning_tasks, key=lambda task: not task.positive)
    # One task's bad luck is no reason to stop; two say that the set-up is wrong.
    for task in (positives_first[0], positives_first[-1]):
        cell = bench.submit(CellRequest(wording, task, bench.models[-1], 1, early=False)).result()
        lines = [f"Canary run, to check the set-up: {cell_title(cell)}"]
        if transcript := ledger.transcript(cell.key):
            lines += transcript_lines(transcript)
        progress.say("\n".join(lines))
        if cell.verdict.status != "error" or cell.verdict.excused:
            passed.put(bench.basis, True)
            return
    problem = f"check canary failed: {cell.verdict.cause} {cell.verdict.detail}".strip()
    if cell.verdict.capped:
        problem += "; the caps are too tight: raise `caps` in wordopt.yaml"
    raise CheckFailed(problem, gate="canary")
