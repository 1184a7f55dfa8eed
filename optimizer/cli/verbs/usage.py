"""`wordopt usage`."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag, Plugins


@app.command()
def usage(
    context: typer.Context,
    plugin: Plugins = None,
    since: Annotated[str, typer.Option(metavar="30d", help="How far back to look.")] = "30d",
    transcripts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The default is Claude Code's.")
    ] = None,
    mandatory: Annotated[
        list[str] | None, typer.Option(metavar="SKILL", help="Every conversation needs it.")
    ] = None,
    harvest: Annotated[bool, typer.Option("--harvest", help="Draft tasks into drafts/.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """See how your saved conversations used it. Nothing is sent."""
    from optimizer.commands.usage.command import usage
    from optimizer.report.terminal import reach as views

    result = call(context, usage)
    emit(as_json, result, views.usage(result))
