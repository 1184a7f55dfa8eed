"""One cell, or one transcript, by hand. Neither needs the lock: they are for writing a scenario."""

from dataclasses import dataclass, field
from pathlib import Path

from optimizer.checker.verdict import Verdict
from optimizer.checks.stand_in_drafts import refuse_stand_in_drafts
from optimizer.claude.transcript import Transcript
from optimizer.commands.grid.runner import wording_named
from optimizer.commands.shared.lifecycle import Lifecycle
from optimizer.errors import BadInput
from optimizer.files.text import read_bytes
from optimizer.files.tree import MAX_FILE_BYTES
from optimizer.measure.bench import Order
from optimizer.measure.connection import connect
from optimizer.measure.options import Options
from optimizer.report.formatting import transcript_lines
from optimizer.results import Result
from optimizer.store.models import Candidate
from optimizer.store.run_store import RunStore
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace


@dataclass(frozen=True)
class Graded(Verdict, Result):
    lines: list[str] = field(default_factory=list)
    transcript: str = ""
    """The file that holds it."""


def sandbox(root: Path, options: Options, name: str, candidate: str | None) -> Graded:
    workspace = Workspace(Snapshot.take(root))
    scenario = workspace.scenario(name)
    if why := workspace.why_unfit(scenario):
        raise BadInput(why)
    refuse_stand_in_drafts(workspace, rehearsal=options.rehearse)
    wording = wording_named(workspace, candidate, options.run)
    archive = RunStore(root)
    ledger = archive.ledger
    with connect(workspace, options) as connection:
        run = connection.new_run("grid")
        run.models = run.models[:1]
        run.reps = 1
        subject = Candidate(0, None, wording, "baseline", f"One cell of {name}.")
        ledger.save_candidates(run.id, [subject])
        with connection.bench(run) as bench:
            # Stored as done from the start, since there is nothing in it to resume.
            done = run.state.measuring().finished()
            Lifecycle(workspace, archive, connection, options).begin(run, bench, done)
            order = Order(wording, scenario, run.models[0], 1, early=False, draw=run.id)
            cell = bench.submit(order).result()
    transcript = ledger.transcript(cell.key)
    return Graded(
        **vars(cell.verdict),
        lines=transcript_lines(transcript) if transcript else [],
        transcript=str(ledger.transcript_path(cell.key)),
    )


def grade(root: Path, options: Options, name: str, file: Path) -> Graded:
    workspace = Workspace(Snapshot.take(root))
    scenario = workspace.scenario(name)
    text = read_bytes(file, MAX_FILE_BYTES).decode("utf-8-sig", "replace")
    transcript = Transcript.loads(text, str(file))
    with (
        connect(workspace, options, spends=False) as connection,
        connection.bench(connection.new_run("grid")) as bench,
    ):
        verdict = bench.grade(transcript, scenario)
    return Graded(**vars(verdict), lines=transcript_lines(transcript), transcript=str(file))
