"""`wordopt test`."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli import flags
from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag


@app.command()
@flags.with_run_flags(but=flags.STORED_RUN_FLAGS)
def test(
    context: typer.Context,
    against: Annotated[
        str | None, typer.Option(metavar="REF", help="A git ref; the default is the main branch.")
    ] = None,
    against_model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Compare two models on one wording.")
    ] = None,
    against_claude: Annotated[
        str | None, typer.Option(metavar="PATH", help="Compare two Claude Code binaries.")
    ] = None,
    margin: Annotated[
        float | None, typer.Option(metavar="0.1", help="The change that still counts as `same`.")
    ] = None,
    reps: Annotated[
        int | None,
        typer.Option(
            min=1, max=100, metavar="N", help="At most N runs a task and side, on average."
        ),
    ] = None,
    free: Annotated[
        bool, typer.Option("--free", help="Run only the checks that need no model.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append a Markdown summary.")
    ] = None,
    as_json: JsonFlag = False,
    **_: object,
) -> None:
    """Did this change break triggering? Exits 1 if so, or 4 if cut short."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.test import command
    from optimizer.errors import TooManyErrors
    from optimizer.report.terminal.test import lines

    with attending() as terminal:
        result = call(context, command.test, **terminal)
    emit(as_json, result, lines(result))
    if result.verdict == "worse":
        raise typer.Exit(1)
    if result.unchecked:
        raise typer.Exit(TooManyErrors.exit_code)
