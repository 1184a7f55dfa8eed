"""The verbs that read the history. They work during a run."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli.app import app, call, emit
from optimizer.cli.flags import JsonFlag, RunId


@app.command()
def status(context: typer.Context, run: RunId = None, as_json: JsonFlag = False) -> None:
    """Is it better, what changed, what did it cost, and what now?"""
    from optimizer.commands import history
    from optimizer.report.terminal import run as views

    result = call(context, history.status)
    if isinstance(result, history.NoRunYet):
        emit(as_json, result, [f"No run yet. Next: {result.next}"])
        return
    emit(as_json, result, views.status(result, result.cautions, result.stale))


@app.command()
def log(
    context: typer.Context,
    kept: Annotated[
        bool, typer.Option("--kept", help="Only the edits that led to the best.")
    ] = False,
    run: RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """List the edits that were tried, as a tree."""
    from optimizer.commands import history
    from optimizer.report.terminal import basics

    result = call(context, history.log)
    width = basics.console().width
    emit(
        as_json,
        result,
        basics.log(result.stored_run, result.explanation, kept_only=kept, width=width),
    )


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
        str | None, typer.Option(metavar="TASK[:MODEL[:REP]]", help="Print transcripts.")
    ] = None,
    run: RunId = None,
    as_json: JsonFlag = False,
) -> None:
    """One edit, what it fixed and broke, and its transcripts."""
    from optimizer.commands import history
    from optimizer.report.terminal import basics
    from optimizer.report.terminal.candidate import candidate as view_of

    result = call(context, history.show)
    if cell:
        view = list(basics.banner(result.rehearsal))
        for transcript in result.transcripts:
            view += [transcript.title, *transcript.lines, ""]
    else:
        view = list(
            view_of(result.analysis, result.id, result.against, result.doubts, result.texts)
        )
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
    from optimizer.commands import history
    from optimizer.report.terminal import run as views

    result = call(context, history.report)
    written = [f"Wrote {path}" for path in result.written]
    if markdown and not file and not as_json:
        # Standard output holds the Markdown alone, so that it can be piped.
        for line in written:
            typer.echo(line, err=True)
        typer.echo(result.markdown, nl=False)
        return
    emit(as_json, result, written or views.report(result, result.analysis))


@app.command()
def runs(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List the runs, oldest first."""
    from optimizer.commands import history
    from optimizer.report.terminal import run as views

    result = call(context, history.runs)
    emit(as_json, result, views.runs(result.runs))


@app.command()
def compare(context: typer.Context, first: str, second: str, as_json: JsonFlag = False) -> None:
    """Two runs side by side, if they were measured alike."""
    from optimizer.commands import history
    from optimizer.report.terminal import basics
    from optimizer.report.terminal import run as views

    result = call(context, history.compare)
    one, other = (run.stored_run for run in result.runs)
    changes = basics.diff(one.best.wording, other.best.wording)
    emit(as_json, result, [*views.runs(result.runs), "", *changes])
