"""`wordopt check`."""

from typing import Annotated

import typer

from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag


@app.command()
def check(
    context: typer.Context,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check the workspace for free, and say how to fix each fault."""
    from optimizer.commands.check import check
    from optimizer.report.terminal import workspace as views
    from optimizer.report.terminal.live import watching

    with watching() as progress:
        result = call(context, check, progress=progress)
    emit(as_json, result, views.checked(result))
    raise typer.Exit(0 if result.ok else 1)
