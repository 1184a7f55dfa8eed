"""`wordopt tune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from optimizer.cli import flags
from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag


@app.command()
@flags.with_run_flags()
def tune(
    context: typer.Context,
    plan: Annotated[
        bool, typer.Option("--plan", help="Spend nothing; say what the limits would buy.")
    ] = False,
    no_confirm: Annotated[
        bool, typer.Option("--no-confirm", help="Search only; use no held-out task.")
    ] = False,
    proposer_cmd: Annotated[
        str | None, typer.Option(metavar="CMD", help="Your program as the only proposer.")
    ] = None,
    try_: Annotated[
        list[Path] | None, typer.Option("--try", metavar="PATH", help="Race your own wording.")
    ] = None,
    neutral: Annotated[
        int, typer.Option(min=0, metavar="N", help="Add up to 32 everyday tasks as negatives.")
    ] = 0,
    shorten: Annotated[
        bool, typer.Option("--shorten", help="Look for shorter descriptions that are no worse.")
    ] = False,
    margin: Annotated[
        float | None, typer.Option(metavar="0.05", help="With --shorten, the loss to rule out.")
    ] = None,
    as_json: JsonFlag = False,
    **_: object,
) -> None:
    """Find a better wording within your limits, then confirm it."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.tune.command import Planned, tune
    from optimizer.report.sentences.plan import plan_lines
    from optimizer.report.terminal import promotion

    if plan:
        planned: Planned = call(context, tune)
        warnings = [f"Warning: {warning}." for warning in planned.warnings]
        emit(as_json, planned, [*plan_lines(planned, rehearsal=planned.rehearsal), *warnings])
        return
    with attending() as terminal:
        result: Any = call(context, tune, **terminal)
    emit(as_json, result, promotion.ending(result, result.promotion))
