"""`wordopt demo`."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli import flags
from optimizer.cli.app import app, emit, flags_of
from optimizer.cli.flags import JsonFlag


@app.command()
def demo(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The default is a temporary folder.")
    ] = None,
    example: Annotated[
        str, typer.Option(metavar="NAME", help="As for init. changelog is the quickest.")
    ] = "os-vault",
    seed: Annotated[int, typer.Option(metavar="N", help="Give the stand-in other luck.")] = 0,
    ignored_rehearse: flags.IgnoredRehearse = False,
    jobs: flags.Jobs = None,
    models: flags.Models = None,
    reps: flags.Reps = None,
    as_json: JsonFlag = False,
) -> None:
    """Watch an example get tuned, for free."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.demo import demo
    from optimizer.report.terminal import promotion

    with attending() as terminal:
        result = demo(**flags_of(context), **terminal)
    *ending, next_step = promotion.ending(result, result.promotion)
    emit(as_json, result, [*ending, f"The full report: {result.html}", next_step])
