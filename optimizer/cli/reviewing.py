"""Verbs that read the history. They work during a run."""

from typing import Annotated

import typer

from optimizer.cli.app import Json, RunId, app, emit, workspace_root


@app.command()
def log(
    context: typer.Context,
    kept: Annotated[bool, typer.Option("--kept", help="Only the line that led to the best.")] = False,
    run: RunId = None,
    as_json: Json = False,
) -> None:
    """List a run's candidates as a tree."""
    from optimizer.history.archive import Archive
    from optimizer.report import terminal
    from optimizer.report.facts import candidate_facts

    archive = Archive(workspace_root(context))
    story = archive.story(archive.latest(run))
    listed = [candidate_facts(c) for c in story.candidates if not kept or c.standing.verdict in ("baseline", "kept")]
    data = {"run": story.run.id, "rehearsal": story.run.rehearsal, "best": story.run.best, "candidates": listed}
    emit(as_json, data, terminal.log(story, kept_only=kept, width=terminal.console().width))
