"""The part of `runs/` that goes to the next CI job: the ledger, and tuning tasks' transcripts.

Anyone who can open a pull request can read a cache, so held-out tasks' transcripts stay out. The
ledger has their verdicts, without their names. The audit log stays out too, since an old copy of it
would look like an edit.
"""

import contextlib
import shutil
import sqlite3
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.store.ledger import LEDGER, Ledger
from optimizer.store.run_store import RunStore, StoredRun

_TRANSCRIPTS = "runs/transcripts"
_ROUNDING_USD = 1e-6


def pack(root: Path, cache: Path) -> None:
    shutil.rmtree(cache, ignore_errors=True)
    (cache / LEDGER).parent.mkdir(parents=True)
    _copy_transcripts(root, cache)
    if (root / LEDGER).exists():
        _copy_ledger(root, cache)


def unpack(cache: Path, root: Path) -> str | None:
    """Gives the reason why the cached ledger was left out, if it was."""
    _copy_transcripts(cache, root)
    run_store = RunStore(root)
    if not (cache / LEDGER).exists() or run_store.ledger.runs():
        return None
    try:
        cached = Ledger(cache)
        stored_runs = {run.id: StoredRun(run, [], cached.spend(run.id)) for run in cached.runs()}
    except BadInput:
        return "the cached ledger cannot be read"
    # A ledger overrules the record, so an old one would bring back a run, or a run's money.
    if any(run in stored_runs for run in run_store.record.forgotten_runs()):
        return "the cached ledger has a run that was pruned"
    for run in run_store.runs():
        if run.id in stored_runs and _is_behind(stored_runs[run.id], run_store.load(run)):
            return f"the cached ledger is behind the record of run {run.id}"
    _copy_ledger(cache, root)
    return None


def _is_behind(cached: StoredRun, recorded: StoredRun) -> bool:
    return (
        cached.usd < recorded.usd - _ROUNDING_USD
        or cached.cells < recorded.cells
        or len(cached.run.state.confirmations) < len(recorded.run.state.confirmations)
    )


def _copy_transcripts(source: Path, target: Path) -> None:
    if (source / _TRANSCRIPTS).is_dir():
        shutil.copytree(source / _TRANSCRIPTS, target / _TRANSCRIPTS, dirs_exist_ok=True)


def _copy_ledger(source: Path, target: Path) -> None:
    """Through SQLite, since the latest writes may be in a side file."""
    with (
        contextlib.closing(sqlite3.connect(source / LEDGER)) as original,
        contextlib.closing(sqlite3.connect(target / LEDGER)) as copy,
    ):
        original.backup(copy)
