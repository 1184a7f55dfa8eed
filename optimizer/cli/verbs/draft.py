"""`wordopt draft`."""

from typing import TYPE_CHECKING, Annotated

import typer

from optimizer.cli.app import app, call, command, emit
from optimizer.cli.flags import JsonFlag, Rehearse, Usd
from optimizer.files.text import one_line

if TYPE_CHECKING:
    from optimizer.commands.draft.command import Drafted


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
    """Have a model write tasks: 120 to tune on and 200 held out."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.draft.command import draft

    with attending() as terminal:
        result = call(context, draft, **terminal)
    warnings = [f"Warning: {warning}." for warning in result.warnings]
    relock = command(context, "lock --reason drafted")
    emit(as_json, result, [*drafted_lines(result), *warnings, f"Next: {relock}"])


def drafted_lines(result: "Drafted") -> list[str]:
    cost = "Free" if result.rehearsal else f"It cost ${result.cost_usd:.2f}"
    lines = [
        *result.notes,
        f"Drafted {result.scenarios} run-set and {result.reserve} held-out tasks, "
        f"and {result.projects} small projects. {cost}.",
        f"A second call labelled each draft blind, and {result.dropped:.0%} were dropped because "
        f"it disagreed. {result.repeats} more were dropped as rewordings.",
        f"Goal: {result.goal}",
        "",
        "Some of the run-set, which you can edit in scenarios/tasks.csv. Leave reserve/ unread.",
    ]
    for task in result.sample:
        label = "should use it" if task.polarity == "positive" else "should not"
        lines.append(f"  {label:13}  {one_line(task.task, 200)}")
    if result.rehearsal:
        lines.append(
            "A stand-in wrote these, so no paid run takes them; `wordopt draft` replaces them."
        )
    return [*lines, ""]
