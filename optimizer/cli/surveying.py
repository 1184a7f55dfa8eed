"""The verb that looks at every skill of a plugin or a marketplace."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli import app as flags
from optimizer.cli.app import JsonFlag, app, call, emit


@app.command()
def survey(
    context: typer.Context,
    plugin: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="P", help="A plugin, skill, project or marketplace; the default is here."
        ),
    ] = None,
    usd: flags.Usd = None,
    hours: flags.Hours = None,
    until: flags.Until = None,
    cells: flags.Cells = None,
    rehearse: flags.Rehearse = False,
    jobs: flags.Jobs = None,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="The default is sonnet,haiku.")
    ] = None,
    cluster: flags.Cluster = None,
    dir: Annotated[
        Path | None, typer.Option("--dir", metavar="DIR", help="Keep the tasks and runs here.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="F", help="Write an offline web page here.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find which skills need work. Free, unless you give a limit."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.survey import command
    from optimizer.report.terminal.survey import view

    with attending(live=rehearse or any((usd, hours, until, cells))) as terminal:
        result = call(context, command.survey, **terminal)
    again = ["wordopt", "survey"]
    if context.obj != Path():
        again[1:1] = ["-C", str(context.obj)]
    for place in plugin or ():
        again += ["--plugin", str(place)]
    if models:
        again += ["--models", models]
    emit(as_json, result, view(result, shlex.join(again)))
