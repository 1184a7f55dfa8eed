"""`wordopt grid` and `rescore`."""

import typer

from optimizer.cli import flags
from optimizer.cli.app import app, call, command, emit
from optimizer.cli.flags import JsonFlag


@app.command()
@flags.with_run_flags()
def grid(
    context: typer.Context,
    candidate: flags.CandidateFlag = None,
    as_json: JsonFlag = False,
    **_: object,
) -> None:
    """Measure one wording on every tuning task and model."""
    from optimizer.cli.live_run import attending
    from optimizer.commands import grid as job
    from optimizer.report.terminal import grid as views

    with attending() as terminal:
        result = call(context, job.grid, **terminal)
    view = list(views.grid(result))
    if result.stopped:
        again = command(context, "grid --resume")
        view.append(f"Stopped: {result.reason}. Resume with a higher limit: {again}")
    emit(as_json, result, view)


@app.command()
def rescore(
    context: typer.Context,
    usd: flags.Usd = None,
    ignored_rehearse: flags.IgnoredRehearse = False,
    run: flags.RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """Grade stored transcripts again, after a fix to the checker."""
    from optimizer.cli.live_run import attending
    from optimizer.commands import grid as job
    from optimizer.report.terminal import grid as views

    with attending() as terminal:
        result = call(context, job.rescore, **terminal)
    emit(as_json, result, views.rescored(result))
