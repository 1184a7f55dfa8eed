"""`wordopt draft`."""

from itertools import chain
from typing import Annotated

import typer

from optimizer.cli.app import app, call, emit, next_step
from optimizer.cli.flags import JsonFlag, Rehearse, Usd


@app.command()
def draft(
    context: typer.Context,
    pairs: Annotated[
        int | None, typer.Option(min=0, max=1000, metavar="N", help="Pairs of tuning tasks.")
    ] = None,
    reserve_pairs: Annotated[
        int | None, typer.Option(min=0, max=1000, metavar="N", help="Pairs to hold out.")
    ] = None,
    renew: Annotated[
        bool, typer.Option("--renew", help="First make the used held-out tasks into tuning tasks.")
    ] = False,
    usd: Usd = None,
    rehearse: Rehearse = False,
    as_json: JsonFlag = False,
) -> None:
    """Have a model write tasks, with more of the kinds that fail."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.draft.command import draft
    from optimizer.report.terminal import workspace as views

    with attending() as terminal:
        result = call(context, draft, **terminal)
    emit(as_json, result, chain(views.drafted(result), next_step(context.obj)))
