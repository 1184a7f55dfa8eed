"""`wordopt confirm`."""

import typer

from optimizer.cli import flags
from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag


@app.command()
@flags.with_run_flags()
def confirm(
    context: typer.Context,
    candidate: flags.CandidateFlag = None,
    as_json: JsonFlag = False,
    **_: object,
) -> None:
    """Test the best wording on tasks that the search never saw."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.confirm.command import confirm
    from optimizer.report.terminal import run as views

    with attending() as terminal:
        result = call(context, confirm, **terminal)
    emit(as_json, result, views.outcome(result, result.cautions))
