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
    skill: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Tune only this skill of the folder.")
    ] = None,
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
        int,
        typer.Option(
            min=0, metavar="N", help="Add up to 32 everyday tasks that should not use it."
        ),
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
    """Find a better wording within your limits, then confirm it.

    In a skill's or plugin's folder it does all the rest too: wordopt tune --usd 5
    """
    from optimizer.cli.live_run import attending
    from optimizer.commands.tune.command import tune
    from optimizer.commands.tune.plan_only import Planned
    from optimizer.report.sentences.plan import (
        drafting_lines,
        plan_lines,
        start_line,
        unproven_lines,
    )
    from optimizer.report.terminal import promotion
    from optimizer.workspace.kept_workspace import is_kept

    if plan:
        with attending(live=False) as terminal:
            planned: Planned = call(context, tune, **terminal)
        warnings = [f"Warning: {warning}." for warning in planned.warnings]
        drafting = drafting_lines(planned.drafting_tasks, planned.drafting_usd, planned.rehearsal)
        kept = is_kept(Path(planned.workspace))
        lines = plan_lines(planned, rehearsal=planned.rehearsal, kept=kept)
        needs_limit = planned.search_cells is None and not planned.rehearsal
        start = start_line(planned.drafting_usd + planned.likely_usd, needs_limit=needs_limit)
        advice = unproven_lines(planned.usd_to_test) or [start]
        emit(as_json, planned, [*drafting, *lines, *warnings, *advice])
        return
    with attending() as terminal:
        result: Any = call(context, tune, **terminal)
    emit(as_json, result, promotion.ending(result, result.promotion))
