"""After promotions: the weekly report, the threshold's ramp, and a landing that was killed."""

import contextlib
import time
from pathlib import Path

from optimizer.commands.promote.landing import JOURNAL, settle
from optimizer.commands.promote.ramp import ramp, weekly_report
from optimizer.commands.promote.revert import notice_reverts
from optimizer.commands.promote.thresholds import read_thresholds, write_threshold
from optimizer.errors import BadInput
from optimizer.measure.machine import exclusive
from optimizer.report.results.run import Monitored
from optimizer.store.audit_log import Audit
from optimizer.store.run_store import RunStore
from optimizer.workspace.snapshot import Snapshot


def recover(root: Path) -> None:
    """Finish or undo a landing that was killed, unless its process is still at it."""
    with contextlib.suppress(BadInput), exclusive(root):
        if (root / JOURNAL).exists():
            settle(root, Audit(RunStore(root).record))


def monitor(root: Path, *, move: bool) -> Monitored:
    plugin = Snapshot.take(root).plugin
    audit = Audit(RunStore(root).record)
    now = time.time()
    notice_reverts(plugin, audit)
    entries = audit.entries()
    thresholds, warning = read_thresholds(root, plugin.surfaces)
    before = thresholds.threshold
    step = ramp(entries, before, now)
    moved = move and not warning and step.threshold != before
    if moved:
        audit.append("ramp", before=before, after=step.threshold, reason=step.reason)
        write_threshold(root, step.threshold)
    return Monitored(
        **weekly_report(entries, now),
        threshold=step.threshold if moved else before,
        ramp={"from": before, "to": step.threshold, "reason": step.reason, "moved": moved},
        warnings=[warning] if warning else [],
    )
