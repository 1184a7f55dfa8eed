"""`wordopt export`."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli.app import app, emit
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

    result = export(context.obj, folder)
    view = [f"Wrote {result.cases} cases to {result.folder}."]
    view += [f"Note: {note}." for note in result.not_carried]
    if result.cases:
        view.append(f"Next: {result.command}")
    emit(as_json, result, view)
