"""`wordopt reach`."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag, Plugins


@app.command()
def reach(
    context: typer.Context,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE|DIR]...", help="Trigger evals.")
    ] = None,
    plugin: Plugins = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 on a failure or an uncovered artifact.")
    ] = False,
    selector: Annotated[
        str,
        typer.Option(
            metavar="all-keys|any-cue", help="Whether every routing key must match, or one cue."
        ),
    ] = "any-cue",
    selector_cmd: Annotated[
        str | None, typer.Option(metavar="CMD", help="Your own engine for routing keys.")
    ] = None,
    bare: Annotated[bool, typer.Option("--bare", help="Replay as `claude --bare` does.")] = False,
    junit: Annotated[Path | None, typer.Option(metavar="F", help="Write JUnit XML here.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check, for free, that your text reaches Claude."""
    from optimizer.commands.reach import reach
    from optimizer.report.terminal import reach as views
    from optimizer.report.terminal.live import Watcher

    result = call(context, reach, progress=Watcher())
    emit(as_json, result, views.reach(result))
    if not result.ok:
        raise typer.Exit(1)
