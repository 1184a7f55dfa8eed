"""`wordopt export`."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag


@app.command()
def export(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The default is the plugin's evals/.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write the tuning tasks as `claude plugin eval` cases."""
    from optimizer.commands.export.command import export
    from optimizer.report.terminal import workspace as views

    result = call(context, export)
    emit(as_json, result, views.exported(result))
