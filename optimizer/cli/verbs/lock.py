"""`wordopt lock`."""

from typing import Annotated

import typer

from optimizer.cli.app import app, emit
from optimizer.cli.flags import JsonFlag


@app.command()
def lock(
    context: typer.Context,
    reason: Annotated[str, typer.Option("--reason", "-m", help="What changed and why.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Accept the tasks, checker and plugin files as they are now."""
    from optimizer.commands.lock import lock
    from optimizer.workspace.lock import in_brief

    result = lock(context.obj, reason=reason)
    tasks = f"{result.scenarios:,} run-set and {result.reserve:,} reserve tasks"
    done = f"Locked {result.files} files, with {tasks}."
    if not result.written:
        done = "The lock already holds."
    warnings = [f"Warning: {warning}." for warning in result.warnings]
    emit(as_json, result, [*in_brief(result.changed), done, *warnings])
