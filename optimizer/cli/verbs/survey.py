"""`wordopt survey`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli import flags
from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag


@app.command()
@flags.with_run_flags(but=("reps", *flags.STORED_RUN_FLAGS))
def survey(
    context: typer.Context,
    plugin: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="P", help="A plugin, skill, project or marketplace; the default is here."
        ),
    ] = None,
    installed: Annotated[
        bool, typer.Option("--installed", help="Take all that your Claude Code would load here.")
    ] = False,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="The default is sonnet,haiku.")
    ] = None,
    dir: Annotated[
        Path | None, typer.Option("--dir", metavar="DIR", help="Keep the tasks and runs here.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="F", help="Write an offline web page here.")
    ] = None,
    as_json: JsonFlag = False,
    **given: object,
) -> None:
    """Find which skills need work. Free, unless you give a limit."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.survey import command
    from optimizer.report.command_prefix import from_here
    from optimizer.report.terminal.survey import view

    measures = any(given[name] for name in ("rehearse", "usd", "hours", "until", "cells"))
    with attending(live=measures) as terminal:
        result = call(context, command.survey, **terminal)
    again = [from_here("wordopt", context.obj), "survey"]
    if installed:
        again.append("--installed")
    for place in plugin or ():
        again += ["--plugin", shlex.quote(str(place.absolute()))]
    if models:
        again += ["--models", shlex.quote(models)]
    emit(as_json, result, view(result, " ".join(again)))
