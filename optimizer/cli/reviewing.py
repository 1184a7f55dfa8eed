"""Verbs that read the history. They work during a run."""

from typing import Annotated

import typer

from optimizer.cli.app import Json, RunId, app, command, emit, workspace_root


@app.command()
def status(context: typer.Context, run: RunId = None, as_json: Json = False) -> None:
    """Is it better, how sure, what changed, what did it cost, and what now?"""
    from optimizer.history.archive import Archive
    from optimizer.report import terminal
    from optimizer.report.facts import gate_of, next_step, run_facts

    root = workspace_root(context)
    archive = Archive(root)
    if not run and not archive.ledger.runs() and not archive.runs():
        return emit(as_json, {"run": None, "running": False}, [f"No run yet. Next: {command(root, 'tune --rehearse')}"])
    running = archive.is_running()
    story = archive.story(archive.find(run) if running else archive.latest(run))
    running = running and story.run.stopped is None and story.run.phase != "done"
    gate = gate_of(archive, story.run)
    step = command(root, "status" if running else next_step(story.run, gate))
    data = {**run_facts(story, gate), "running": running, "phase": story.run.phase, "next": step}
    emit(as_json, data, [*terminal.status(story, gate, running=running), f"Next      {step}"])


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
