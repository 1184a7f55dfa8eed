"""Verbs that read the history. They work during a run."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli.app import JsonFlag, RunId, app, call, emit


@app.command()
def status(context: typer.Context, run: RunId = None, as_json: JsonFlag = False) -> None:
    """Is it better, what changed, what did it cost, and what now?"""
    from optimizer.commands.review import command
    from optimizer.report.terminal import run as telling

    result = call(context, command.status)
    if isinstance(result, command.NoRunYet):
        emit(as_json, result, [f"No run yet. Next: {result.next}"])
        return
    emit(as_json, result, telling.status(result, result.cautions))


@app.command()
def log(
    context: typer.Context,
    kept: Annotated[
        bool, typer.Option("--kept", help="Only the line that led to the best.")
    ] = False,
    run: RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """List the edits that were tried, as a tree."""
    from optimizer.commands.review import command
    from optimizer.report.terminal import basics

    result = call(context, command.log)
    width = basics.console().width
    emit(as_json, result, basics.log(result.story, result.account, kept_only=kept, width=width))


@app.command()
def show(
    context: typer.Context,
    candidate: Annotated[
        str, typer.Argument(metavar="[C]", help="Such as c3; the default is the best.")
    ] = "best",
    baseline: Annotated[
        bool, typer.Option("--baseline", help="Compare with the original wording, not the parent.")
    ] = False,
    cell: Annotated[
        str | None, typer.Option(metavar="SCENARIO[:MODEL[:REP]]", help="Print transcripts.")
    ] = None,
    run: RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """One edit, what it fixed and broke, and its transcripts."""
    from optimizer.commands.review import command
    from optimizer.report.terminal import basics

    result = call(context, command.show)
    if cell:
        view = list(basics.banner(result.rehearsal))
        for transcript in result.transcripts:
            view += [transcript.title, *transcript.lines, ""]
    else:
        view = list(basics.candidate(result.analysis, result.id, result.against))
    emit(as_json, result, view)


@app.command()
def report(
    context: typer.Context,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Where --note or --markdown goes.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="F", help="Write one offline HTML file.")
    ] = None,
    note: Annotated[
        bool, typer.Option("--note", help="Write a vault note, to $OS_VAULT_PATH if set.")
    ] = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the body of a pull request.")
    ] = False,
    run: RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """The whole result, also as HTML, Markdown or a note."""
    from optimizer.commands.review import command
    from optimizer.report.terminal import run as telling

    result = call(context, command.report)
    written = [f"Wrote {path}" for path in result.written]
    if markdown and not file and not as_json:
        # Standard output holds the Markdown alone, so that it can be piped.
        for line in written:
            typer.echo(line, err=True)
        typer.echo(result.markdown, nl=False)
        return
    emit(as_json, result, written or telling.report(result, result.analysis))


@app.command()
def runs(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List the runs, oldest first."""
    from optimizer.commands.review import command
    from optimizer.report.terminal import run as telling

    result = call(context, command.runs)
    emit(as_json, result, telling.runs(result.runs))


@app.command()
def compare(context: typer.Context, first: str, second: str, as_json: JsonFlag = False) -> None:
    """Two runs side by side, if they were measured alike."""
    from optimizer.commands.review import command
    from optimizer.report.terminal import basics
    from optimizer.report.terminal import run as telling

    result = call(context, command.compare)
    one, other = (run.story for run in result.runs)
    changes = basics.diff(one.best.wording, other.best.wording)
    emit(as_json, result, [*telling.runs(result.runs), "", *changes])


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
    from optimizer.commands.review import command

    result = call(context, command.prune)
    view = [f"Kept {name}: {why}." for name, why in result.spared.items()]
    view.append(f"Pruned {len(result.pruned)} runs and {result.cells} transcripts.")
    emit(as_json, result, view)


@app.command()
def push(
    context: typer.Context,
    remote: Annotated[str, typer.Argument()] = "origin",
    run: RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """Push a run's commits and the record, for other clones."""
    from optimizer.commands.review import command

    result = call(context, command.push)
    emit(as_json, result, [f"Pushed run {result.run} to {remote}."])
