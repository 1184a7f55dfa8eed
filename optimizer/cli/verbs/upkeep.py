"""`wordopt prune` and `push`."""

from typing import Annotated

import typer

from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag, RunId


@app.command()
def prune(
    context: typer.Context,
    names: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...")] = None,
    keep: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Prune all but the latest N.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Delete old runs, and the transcripts that only they need."""
    from optimizer.commands import upkeep

    result = call(context, upkeep.prune)
    view = [f"Kept {name}: {why}." for name, why in result.spared.items()]
    view.append(f"Pruned {len(result.pruned)} runs and {result.cells} transcripts.")
    emit(as_json, result, view)


@app.command()
def push(
    context: typer.Context,
    remote: Annotated[str, typer.Argument()] = "origin",
    run: RunId = None,
    include_unpushed: Annotated[
        bool,
        typer.Option(
            "--include-unpushed",
            help="Also publish work of yours that the remote lacks.",
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Push a run's commits and the record, for other clones."""
    from optimizer.commands import upkeep
    from optimizer.report.sentences.held_back import held_back_lines

    result = call(context, upkeep.push)
    held = held_back_lines(result.held_back.commits, result.held_back.wording, remote)
    what = f"run {result.run}" if len(result.refs) > 1 or not held else "the record"
    view = [f"Pushed {what} to {remote}.", *held]
    if held:
        view.append("To publish that too, push your work first, or add --include-unpushed.")
    emit(as_json, result, view)
