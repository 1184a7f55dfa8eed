"""Verbs that run cells."""

from pathlib import Path
from typing import Annotated, Any

import typer

from optimizer.cli import app as flags
from optimizer.cli.app import JsonFlag, app, call, command, emit


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The default is a temporary folder.")
    ] = None,
    example: Annotated[
        str, typer.Option(metavar="NAME", help="As for init. changelog is the quickest.")
    ] = "os-vault",
    seed: Annotated[int, typer.Option(metavar="N", help="Give the stand-in other luck.")] = 0,
    rehearse: Annotated[bool, typer.Option("--rehearse", hidden=True)] = True,
    jobs: flags.Jobs = None,
    models: flags.Models = None,
    reps: flags.Reps = None,
    as_json: JsonFlag = False,
) -> None:
    """Watch an example get tuned, for free."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.tune import command as tuning
    from optimizer.report.terminal import promotion

    with attending() as terminal:
        result = tuning.demo(
            folder, example=example, seed=seed, jobs=jobs, models=models, reps=reps, **terminal
        )
    *ending, next_step = promotion.ending(result, result.promotion)
    emit(as_json, result, [*ending, f"The full report: {result.html}", next_step])


@app.command()
def tune(
    context: typer.Context,
    usd: flags.Usd = None,
    hours: flags.Hours = None,
    until: flags.Until = None,
    cells: flags.Cells = None,
    plan: Annotated[
        bool, typer.Option("--plan", help="Spend nothing; say what the limits would buy.")
    ] = False,
    resume: flags.Resume = False,
    no_confirm: Annotated[
        bool, typer.Option("--no-confirm", help="Search only; use no held-out task.")
    ] = False,
    proposer_cmd: Annotated[
        str | None, typer.Option(metavar="CMD", help="Your program as the only proposer.")
    ] = None,
    try_: Annotated[
        list[Path] | None, typer.Option("--try", metavar="PATH", help="Race your own wording.")
    ] = None,
    neutral: Annotated[
        int, typer.Option(min=0, metavar="N", help="Add up to 32 everyday tasks as negatives.")
    ] = 0,
    rehearse: flags.Rehearse = False,
    jobs: flags.Jobs = None,
    models: flags.Models = None,
    reps: flags.Reps = None,
    run: flags.RunId = None,
    cluster: flags.Cluster = None,
    on_finish: flags.OnFinish = None,
    as_json: JsonFlag = False,
) -> None:
    """Find a better wording within your limits, then confirm it."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.tune import command as tuning
    from optimizer.commands.tune.runner import Planned
    from optimizer.report.formatting import plan_lines
    from optimizer.report.terminal import promotion

    if plan:
        planned: Planned = call(context, tuning.tune)
        warnings = [f"Warning: {warning}." for warning in planned.warnings]
        emit(as_json, planned, [*plan_lines(planned, rehearsal=rehearse), *warnings])
        return
    with attending() as terminal:
        result: Any = call(context, tuning.tune, **terminal)
    emit(as_json, result, promotion.ending(result, result.promotion))


@app.command()
def confirm(
    context: typer.Context,
    candidate: flags.CandidateFlag = None,
    usd: flags.Usd = None,
    hours: flags.Hours = None,
    until: flags.Until = None,
    cells: flags.Cells = None,
    resume: flags.Resume = False,
    rehearse: flags.Rehearse = False,
    jobs: flags.Jobs = None,
    models: flags.Models = None,
    reps: flags.Reps = None,
    run: flags.RunId = None,
    cluster: flags.Cluster = None,
    on_finish: flags.OnFinish = None,
    as_json: JsonFlag = False,
) -> None:
    """Test the best wording on tasks that the search never saw."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.tune import command as tuning
    from optimizer.report.terminal import run as telling

    with attending() as terminal:
        result = call(context, tuning.confirm, **terminal)
    emit(as_json, result, telling.outcome(result, result.cautions))


@app.command()
def grid(
    context: typer.Context,
    candidate: flags.CandidateFlag = None,
    usd: flags.Usd = None,
    hours: flags.Hours = None,
    until: flags.Until = None,
    cells: flags.Cells = None,
    resume: flags.Resume = False,
    rehearse: flags.Rehearse = False,
    jobs: flags.Jobs = None,
    models: flags.Models = None,
    reps: flags.Reps = None,
    run: flags.RunId = None,
    cluster: flags.Cluster = None,
    on_finish: flags.OnFinish = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure one wording on every tuning task and model."""
    from optimizer.cli import tables
    from optimizer.cli.live_run import attending
    from optimizer.commands.grid import command as measuring
    from optimizer.report.formatting import in_plain_words

    with attending() as terminal:
        result = call(context, measuring.grid, **terminal)
    view = list(tables.grid(result))
    if result.stopped:
        reason = in_plain_words(result.reason)
        again = command(context, "grid --resume")
        view.append(f"Stopped: {reason}. Resume with a higher limit: {again}")
    emit(as_json, result, view)


@app.command()
def rescore(
    context: typer.Context,
    usd: flags.Usd = None,
    rehearse: Annotated[bool, typer.Option("--rehearse", hidden=True)] = False,
    run: flags.RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """Grade stored transcripts again, after a fix to the checker."""
    from optimizer.cli import tables
    from optimizer.cli.live_run import attending
    from optimizer.commands.grid import command as measuring

    with attending() as terminal:
        result = call(context, measuring.rescore, **terminal)
    emit(as_json, result, tables.rescored(result))


@app.command()
def sandbox(
    context: typer.Context,
    scenario: str,
    candidate: flags.CandidateFlag = None,
    rehearse: flags.Rehearse = False,
    models: flags.Models = None,
    run: flags.RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """Run one tuning task once, and show its transcript."""
    from optimizer.cli import tables
    from optimizer.cli.live_run import attending
    from optimizer.commands.grid import command as measuring

    with attending() as terminal:
        result = call(context, measuring.sandbox, **terminal)
    emit(as_json, result, tables.graded(result))


@app.command()
def grade(
    context: typer.Context,
    scenario: str,
    transcript: Path,
    rehearse: flags.Rehearse = False,
    as_json: JsonFlag = False,
) -> None:
    """Check one stored transcript against a task's present rules."""
    from optimizer.cli import tables
    from optimizer.cli.live_run import attending
    from optimizer.commands.grid import command as measuring

    with attending() as terminal:
        result = call(context, measuring.grade, **terminal)
    emit(as_json, result, tables.graded(result))
