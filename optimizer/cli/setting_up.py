"""Verbs that make a workspace and prove its instrument."""

from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli.app import Json, app, command, emit, workspace_root
from optimizer.errors import BadInput


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    example: Annotated[str | None, typer.Option(metavar="NAME", help="A ready workspace: os-vault or os-adr.")] = None,
    plugin: Annotated[Path | None, typer.Option(metavar="P", help="A plugin or a skill folder.")] = None,
    skill: Annotated[str | None, typer.Option(metavar="S", help="The skill to tune.")] = None,
    imports: Annotated[list[Path] | None, typer.Option("--import", metavar="F", help="Labelled queries.")] = None,
    reserve: Annotated[list[Path] | None, typer.Option(metavar="F", help="Labelled queries to hold out.")] = None,
    as_json: Json = False,
) -> None:
    """Make a locked workspace, for an example or for your own plugin."""
    from optimizer.workflows.examples import example_files
    from optimizer.workflows.init import create
    from optimizer.workflows.own_plugin import plugin_files

    if example and not (plugin or skill or imports or reserve):
        files = example_files(example)
    elif plugin and not example:
        files = plugin_files(folder, plugin, skill, imports or [], reserve or [])
    else:
        raise BadInput("init needs either --example NAME alone, or --plugin P")
    result = create(folder, files)
    view = [
        f"Locked {folder}: {result['scenarios']} run-set and {result['reserve']} reserve scenarios.",
        f"Surfaces: {', '.join(result['surfaces'])}.",
        *(f"Warning: {warning}." for warning in result["warnings"]),
        f"Next: {command(folder, 'tune --rehearse')}",
    ]
    emit(as_json, result, view)


@app.command()
def lock(
    context: typer.Context,
    reason: Annotated[str, typer.Option("--reason", "-m", help="What changed and why.")] = "",
    as_json: Json = False,
) -> None:
    """Accept the instrument as it is now, and write its hash lock."""
    from optimizer.workflows import init as workflow

    result = workflow.lock(workspace_root(context), reason)
    done = f"Locked {result['files']} files." if result["written"] else "The lock already holds."
    emit(as_json, result, [*result["changed"], done, *(f"Warning: {warning}." for warning in result["warnings"])])


@app.command()
def check(
    context: typer.Context,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    as_json: Json = False,
) -> None:
    """Run every free gate, and give each failure with its fix."""
    from optimizer.report import terminal
    from optimizer.report.live import watching
    from optimizer.workflows import gates

    with watching() as progress:
        results = [vars(gate) for gate in gates.check(workspace_root(context), progress)]
    failed = [gate["gate"] for gate in results if gate["failures"] or (strict and gate["warnings"])]
    emit(as_json, {"ok": not failed, "failed": failed, "gates": results}, terminal.gates(results))
    raise typer.Exit(bool(failed))
