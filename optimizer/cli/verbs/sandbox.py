"""`wordopt sandbox` and `grade`."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli import flags
from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag

TaskId = Annotated[str, typer.Argument(metavar="TASK")]


@app.command()
def sandbox(
    context: typer.Context,
    scenario: TaskId,
    candidate: flags.CandidateFlag = None,
    rehearse: flags.Rehearse = False,
    models: flags.Models = None,
    run: flags.RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """Run one tuning task once, and show its transcript."""
    from optimizer.cli.live_run import attending
    from optimizer.commands import sandbox as job
    from optimizer.report.terminal import grid as views

    with attending() as terminal:
        result = call(context, job.sandbox, **terminal)
    emit(as_json, result, views.graded(result))


@app.command()
def grade(
    context: typer.Context,
    scenario: TaskId,
    transcript: Path,
    rehearse: flags.Rehearse = False,
    as_json: JsonFlag = False,
) -> None:
    """Check one stored transcript against a task's present rules."""
    from optimizer.cli.live_run import attending
    from optimizer.commands import sandbox as job
    from optimizer.report.terminal import grid as views

    with attending() as terminal:
        result = call(context, job.grade, **terminal)
    emit(as_json, result, views.graded(result))
