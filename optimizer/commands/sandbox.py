"""`sandbox` and `grade`: one cell by hand. They are for writing a task, so they need no lock."""

from pathlib import Path
from typing import Unpack

from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.claude.transcript import Transcript
from optimizer.commands.grid import wording_named
from optimizer.commands.shared.arguments import Names, PathLike, workspace_root
from optimizer.commands.shared.lifecycle import connected
from optimizer.commands.shared.run_flags import WatchFlags, read_flags
from optimizer.commands.shared.verb import verb
from optimizer.errors import BadInput
from optimizer.files.text import read_bytes
from optimizer.files.tree import MAX_FILE_BYTES
from optimizer.measure.connection import connect
from optimizer.measure.options import Options
from optimizer.report.results.grid import Graded
from optimizer.report.transcript_text import transcript_lines
from optimizer.stats.cell_request import CellRequest
from optimizer.store.models import Candidate
from optimizer.store.run_store import RunStore
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace


@verb
def sandbox(
    workspace: PathLike,
    scenario: str,
    *,
    candidate: PathLike | None = None,
    rehearse: bool = False,
    models: Names | None = None,
    run: str | None = None,
    **flags: Unpack[WatchFlags],
) -> Graded:
    """Run one cell of a tuning task, on the first of the models.

    Args:
        scenario: Its id.
        candidate, rehearse, models, run: As for `grid`.
    """
    options = read_flags(flags, rehearse=rehearse, models=models, run=run)
    opened = Workspace(named_snapshot(Snapshot.take(workspace_root(workspace))))
    return _run_one(opened, opened.task(scenario), options, candidate)


def _run_one(
    workspace: Workspace, task: Task, options: Options, candidate: PathLike | None
) -> Graded:
    if why := workspace.why_unfit(task):
        raise BadInput(why)
    wording = wording_named(workspace, candidate, options.run)
    run_store = RunStore(workspace.root)
    ledger = run_store.ledger
    with connected(workspace, run_store, options) as lifecycle:
        connection = lifecycle.connection
        run = connection.new_run("grid")
        run.models = run.models[:1]
        run.reps = 1
        subject = Candidate(0, None, wording, "baseline", f"One run of {task.id}.")
        ledger.save_candidates(run.id, [subject])
        with connection.bench(run) as bench:
            # Stored as done from the start, since there is nothing in it to resume.
            done = run.state.measuring().finished()
            lifecycle.begin(run, bench, done)
            request = CellRequest(wording, task, run.models[0], 1, early=False, draw=run.id)
            cell = bench.submit(request).result()
    transcript = ledger.transcript(cell.key)
    return Graded(
        **vars(cell.verdict),
        lines=transcript_lines(transcript) if transcript else [],
        transcript=str(ledger.transcript_path(cell.key)),
    )


@verb
def grade(
    workspace: PathLike,
    scenario: str,
    transcript: PathLike,
    *,
    rehearse: bool = False,
    **flags: Unpack[WatchFlags],
) -> Graded:
    """Check one stored transcript against a task's rules as they are now.

    Args:
        scenario: A tuning task's id.
        transcript: A file from `runs/transcripts/`.
        rehearse: Let the stand-in be the judge.
    """
    options = read_flags(flags, rehearse=rehearse)
    opened = Workspace(named_snapshot(Snapshot.take(workspace_root(workspace))))
    task = opened.task(scenario)
    file = Path(transcript)
    text = read_bytes(file, MAX_FILE_BYTES).decode("utf-8-sig", "replace")
    stored = Transcript.loads(text, str(file))
    with (
        connect(opened, options, spends=False) as connection,
        connection.bench(connection.new_run("grid")) as bench,
    ):
        verdict = bench.grade(stored, task)
    return Graded(**vars(verdict), lines=transcript_lines(stored), transcript=str(file))
