"""Verbs that ship a wording, and take it back."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import IgnoredRehearse, JsonFlag, RunId, Usd

if TYPE_CHECKING:
    from optimizer.commands.promote.command import ReviewChoice
    from optimizer.report.results.run import Promotion

_ANSWERS: dict[str, "ReviewChoice"] = {"a": "approve", "r": "reject", "s": "skip", "q": "quit"}


@app.command()
def promote(
    context: typer.Context,
    approve: Annotated[
        bool, typer.Option("--approve", help="Apply it, unless the checks refuse it.")
    ] = False,
    pr: Annotated[
        bool, typer.Option("--pr", help="Also push the branch, and open a pull request with gh.")
    ] = False,
    include_unpushed: Annotated[
        bool,
        typer.Option(
            "--include-unpushed", help="With --pr, also publish your commits that the remote lacks."
        ),
    ] = False,
    edit: Annotated[
        bool, typer.Option("--edit", help="Change the wording in your editor, and recheck it.")
    ] = False,
    try_: Annotated[
        list[Path] | None, typer.Option("--try", metavar="PATH", help="The same, from a file.")
    ] = None,
    usd: Usd = None,
    ignored_rehearse: IgnoredRehearse = False,
    run: RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """Apply the new wording. A dry run without --approve."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.promote import command
    from optimizer.report.terminal import promotion as views
    from optimizer.report.terminal import run as run_views

    with attending(live=False) as terminal:
        result = call(context, command.promote, **terminal)
    assert result.explanation
    emit(as_json, result, [*views.promotion(result), "", *run_views.next_step(result.explanation)])


@app.command()
def review(context: typer.Context, as_json: JsonFlag = False) -> None:
    """Approve or reject the wordings that wait for you."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.promote import command
    from optimizer.report.terminal import promotion as views

    with attending(live=False) as terminal:
        result = call(context, command.review, ask=_ask, **terminal)
    emit(as_json, result, views.reviewed(result))


def _ask(promotion: "Promotion") -> "ReviewChoice":
    from optimizer.report.terminal import basics as terminal
    from optimizer.report.terminal import promotion as views

    console = terminal.console(stderr=True)
    for item in views.promotion(promotion):
        console.print(item)
    console.print("[a]pprove, [r]eject, [s]kip or [q]uit?")
    while True:
        # From a pipe it is a line a key, so that stray text cannot approve anything.
        typed = typer.getchar() if sys.stdin.isatty() else sys.stdin.readline()
        key = typed.strip().lower() if typed else "q"
        if key in _ANSWERS:
            return _ANSWERS[key]
        console.print("Press a, r, s or q.")


@app.command()
def revert(context: typer.Context, run: RunId = None, as_json: JsonFlag = False) -> None:
    """Undo the latest promotion."""
    from optimizer.commands.promote import command
    from optimizer.report.terminal import promotion as views

    result = call(context, command.revert)
    emit(as_json, result, views.reverted(result))


@app.command()
def monitor(
    context: typer.Context,
    ramp: Annotated[
        bool, typer.Option("--ramp", help="Move the threshold one step, if the record allows.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Count the week's promotions and reverts."""
    from optimizer.commands.promote import command
    from optimizer.report.terminal import promotion as views

    result = call(context, command.monitor)
    emit(as_json, result, views.week(result))
