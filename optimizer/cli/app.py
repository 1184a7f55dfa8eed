"""The command's root, and the flags that verbs share. Verbs import late, to start fast."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from optimizer.cli.help import ByJob

if TYPE_CHECKING:
    from optimizer.results import Result

R = TypeVar("R")

app = typer.Typer(
    cls=ByJob,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Rehearse = Annotated[
    bool,
    typer.Option("--rehearse", help="Use a stand-in model: free, and no evidence about Claude."),
]
Jobs = Annotated[
    int | None,
    typer.Option("-j", "--jobs", min=1, max=512, metavar="N", help="Runs of Claude Code at once."),
]
Models = Annotated[
    str | None, typer.Option(metavar="A,B", help="Models to measure, in place of the config's.")
]
Reps = Annotated[
    int | None,
    typer.Option(
        min=1, max=100, metavar="N", help="How often a full measurement repeats each task."
    ),
]
RunId = Annotated[
    str | None, typer.Option("--run", metavar="ID", help="The run; the default is the latest.")
]
Usd = Annotated[float | None, typer.Option(metavar="N", help="Spend at most this many dollars.")]
Hours = Annotated[float | None, typer.Option(metavar="N", help="Run for at most this long.")]
Until = Annotated[str | None, typer.Option(metavar="HH:MM", help="Be done by this local time.")]
Cells = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Run Claude Code at most this often.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with a run that was stopped.")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run Claude Code on this Dask scheduler's workers."),
]
OnFinish = Annotated[
    str | None, typer.Option(metavar="CMD", help="Run this at the end, with the JSON as its input.")
]
CandidateFlag = Annotated[
    str | None, typer.Option("--candidate", metavar="C", help="An edit, such as c3 or best.")
]


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wordopt {version('wordopt')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    folder: Annotated[
        Path, typer.Option("-C", metavar="WORKSPACE", help="The workspace; the default is here.")
    ] = Path(),
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Make Claude use your skill or plugin when it should, and only then.

    `survey` finds what needs work, `tune` finds a better wording, and `test` checks a later
    change.

    To see it work, for free: wordopt demo --example changelog
    """
    context.obj = folder
    if context.invoked_subcommand is None:
        print(context.get_help())


def call(context: typer.Context, verb: Callable[..., R], **more: Any) -> R:
    """Call a verb of the library with its command's flags, which have the same names there."""
    accepted = inspect.signature(verb).parameters
    flags = {name: value for name, value in context.params.items() if name in accepted}
    return verb(context.obj, **flags, **more)


def command(context: typer.Context, verb: str) -> str:
    """Another verb on this workspace, as it can be typed where the user stands."""
    from optimizer.report import explainer
    from optimizer.workspace.config import find_root

    return explainer.command(find_root(context.obj), verb)


def emit(as_json: bool, result: "Result", view: Iterable[Any] = ()) -> None:
    """Plain strings are printed unwrapped, so that a path or a command can be copied."""
    if as_json:
        print(json.dumps(result.as_json(), indent=1))
        return
    from optimizer.report.terminal.basics import console, line

    out = console()
    for item in view:
        if isinstance(item, str):
            out.print(line(item), soft_wrap=True)
        else:
            out.print(item, crop=False)
    sys.stdout.flush()
