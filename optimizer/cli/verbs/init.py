"""`wordopt init`."""

import sys
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from optimizer.cli.app import app, emit, flags_of, next_step
from optimizer.cli.flags import JsonFlag, Rehearse, Usd
from optimizer.files.text import visible


@app.command()
def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="changelog, os-vault or os-adr.")
    ] = None,
    plugin: Annotated[
        Path | None, typer.Option(metavar="P", help="A plugin, skill, project or marketplace.")
    ] = None,
    skill: Annotated[
        list[str] | None, typer.Option("--skill", metavar="S", help="Tune this skill, not all.")
    ] = None,
    import_: Annotated[
        list[Path] | None, typer.Option("--import", metavar="F", help="Labelled queries.")
    ] = None,
    reserve: Annotated[
        list[Path] | None, typer.Option(metavar="F", help="Labelled queries to hold out.")
    ] = None,
    field: Annotated[
        list[str] | None,
        typer.Option("--field", metavar="NAME=ROLE", help="What a field of the queries holds."),
    ] = None,
    surface: Annotated[
        list[str] | None, typer.Option("--surface", metavar="NAME", help="Tune just these.")
    ] = None,
    rival: Annotated[
        list[Path] | None, typer.Option("--rival", metavar="P", help="Load this plugin too.")
    ] = None,
    point: Annotated[
        tuple[str, str] | None, typer.Option(metavar="FILE TEXT", help="Where a hook's note is.")
    ] = None,
    add_hook: Annotated[
        bool, typer.Option("--add-hook", help="Give the plugin a SessionStart note.")
    ] = False,
    hook_event: Annotated[
        str | None,
        typer.Option(metavar="EVENT", help="Add the note on SessionStart or UserPromptSubmit."),
    ] = None,
    provoke: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help='A prompt, or "Bash git commit", that wakes a hook.'),
    ] = None,
    act: Annotated[
        str | None,
        typer.Option(metavar="RULE", help="What counts as acting, if not a call: 'reply: TEXT'."),
    ] = None,
    add_template: Annotated[
        bool, typer.Option("--add-template", help="Give it a CLAUDE.md template.")
    ] = False,
    project: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Run the tasks in a copy of this folder.")
    ] = None,
    survey: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Reuse the tasks and runs of this survey.")
    ] = None,
    draft: Annotated[
        bool, typer.Option("--draft", help="Have a model write the tasks that are lacking.")
    ] = False,
    rehearse: Rehearse = False,
    usd: Usd = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a workspace for your plugin, or for an example."""
    from optimizer.cli.live_run import attending
    from optimizer.commands.init.command import init
    from optimizer.report.terminal import workspace as views

    # A live view would paint over a question.
    may_ask = _may_ask(plugin)
    with attending(live=draft and not may_ask) as terminal:
        accept = _accept if may_ask and not as_json else None
        result = init(**flags_of(context), choose=_choose, accept=accept, **terminal)
    step = next_step(Path(result.workspace), was_drafted=bool(result.drafted) and not rehearse)
    emit(as_json, result, chain(views.initialised(result), step))


def _may_ask(plugin: Path | None) -> bool:
    """Whether there is a terminal, and a marketplace or a likely template to ask about."""
    from optimizer.plugin.layout import MARKETPLACE

    if plugin is None or not sys.stdin.isatty():
        return False
    named_so = (path for path in plugin.rglob("*[cC][lL][aA][uU][dD][eE]*") if path.is_file())
    return (plugin / MARKETPLACE).exists() or any(named_so)


def _accept(file: str) -> bool:
    question = f"Is {visible(file)} a CLAUDE.md template, to tune and give to every run?"
    return typer.confirm(question, default=False, err=True)


def _choose(folders: Sequence[str]) -> str | None:
    if not sys.stdin.isatty():
        return None
    numbered = {str(number): folder for number, folder in enumerate(folders, 1)}
    for number, folder in numbered.items():
        typer.echo(f"{number}. {visible(folder)}", err=True)
    return numbered.get(typer.prompt("Which plugin", err=True).strip())
