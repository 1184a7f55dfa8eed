"""`wordopt lock`."""

from itertools import chain
from typing import Annotated

import typer

from optimizer.cli.app import app, call, emit, next_step
from optimizer.cli.flags import JsonFlag


@app.command()
def lock(
    context: typer.Context,
    reason: Annotated[str, typer.Option("--reason", "-m", help="What changed and why.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Accept the tasks, checker and plugin files as they are now."""
    from optimizer.commands.lock import lock
    from optimizer.report.terminal import workspace as views

    result = call(context, lock)
    emit(as_json, result, chain(views.locked(result), next_step(context.obj)))
