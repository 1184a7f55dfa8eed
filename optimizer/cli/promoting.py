"""Verbs that ship a wording, and take it back."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from optimizer.cli.app import Json, RunId, Usd, app, call, emit

if TYPE_CHECKING:
    from optimizer.report.facts import Promotion
    from optimizer.shipping.review import Answer, ReviewedPromotion

_ANSWERS: dict[str, "Answer"] = {"a": "approve", "r": "reject", "s": "skip", "q": "quit"}


@app.command()
def promote(
    context: typer.Context,
    approve: Annotated[
        bool, typer.Option("--approve", help="Apply an auto or preview decision.")
    ] = False,
    pr: Annotated[
        bool, typer.Option("--pr", help="Also push the branch, and open a pull request with gh.")
    ] = False,
    usd: Usd = None,
    rehearse: Annotated[bool, typer.Option("--rehearse", hidden=True)] = False,
    run: RunId = None,
    as_json: Json = False,
) -> None:
    """Commit a confirmed wording. A dry run without --approve."""
    from optimizer.api import promoting
    from optimizer.cli.attending import attending
    from optimizer.report import gate, telling

    with attending(live=False) as terminal:
        result = call(context, promoting.promote, **terminal)
    assert result.account
    emit(as_json, result, [*gate.promotion(result), "", *telling.next_step(result.account)])


@app.command()
def review(context: typer.Context, as_json: Json = False) -> None:
    """Approve or reject the wordings that wait for you."""
    from optimizer.api import promoting
    from optimizer.cli.attending import attending

    with attending(live=False) as terminal:
        result = call(context, promoting.review, ask=_ask, **terminal)
    view = []
    for each in result.reviewed:
        view += [f"{each.run} {each.candidate}: {_fate(each)}.", *each.notes]
    emit(as_json, result, [*view, f"{len(result.waiting)} waiting."])


def _ask(promotion: "Promotion") -> "Answer":
    from optimizer.report import gate, terminal

    console = terminal.console(stderr=True)
    for item in gate.promotion(promotion):
        console.print(item)
    console.print("[a]pprove, [r]eject, [s]kip or [q]uit?")
    while True:
        # From a pipe it is a line a key, so that stray text cannot approve anything.
        typed = typer.getchar() if sys.stdin.isatty() else sys.stdin.readline()
        key = typed.strip().lower() if typed else "q"
        if key in _ANSWERS:
            return _ANSWERS[key]
        console.print("Press a, r, s or q.")


def _fate(promotion: "ReviewedPromotion") -> str:
    if promotion.applied:
        return f"applied on {promotion.branch}"
    if promotion.rejected:
        return "rejected"
    if promotion.decision == "discard":
        return f"discarded: {promotion.reasons[0]}"
    return "skipped"


@app.command()
def revert(context: typer.Context, run: RunId = None, as_json: Json = False) -> None:
    """Undo the latest promotion."""
    from optimizer.api import promoting

    result = call(context, promoting.revert)
    landed = f", by {result.commit[:12]} on {result.branch}" if result.commit else ""
    emit(as_json, result, [f"Reverted the promotion of run {result.run}{landed}.", *result.notes])


@app.command()
def monitor(
    context: typer.Context,
    ramp: Annotated[
        bool, typer.Option("--ramp", help="Move the threshold one step, if the record allows.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Count the week's promotions and reverts."""
    from optimizer.api import promoting
    from optimizer.report import gate

    result = call(context, promoting.monitor)
    emit(as_json, result, gate.week(result))
