"""The command's root, and how a verb is called and printed. Verbs import late, to start fast."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from optimizer.cli.help import MainPathFirst

if TYPE_CHECKING:
    from optimizer.results import Result

R = TypeVar("R")
CLI_ONLY = ("as_json", "ignored_rehearse")

app = typer.Typer(
    cls=MainPathFirst,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wordopt {version('wordopt')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    folder: Annotated[
        Path,
        typer.Option(
            "-C", metavar="FOLDER", help="A skill, plugin or workspace; by default, here."
        ),
    ] = Path(),
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Make Claude use your skill or plugin when it should, and only then.

    \b
    In your skill's or plugin's folder:  wordopt tune --usd 5
    The same for free, with a stand-in:  wordopt tune --rehearse
    """
    context.obj = folder
    if context.invoked_subcommand is None:
        print(context.get_help())


def call(context: typer.Context, verb: Callable[..., R], **more: Any) -> R:
    """Call a verb of the library on the workspace, with its command's flags."""
    return verb(context.obj, **flags_of(context), **more)


def flags_of(context: typer.Context) -> dict[str, Any]:
    """They have the library's names, so one that it does not know is an error, and never lost."""
    return {name: value for name, value in context.params.items() if name not in CLI_ONLY}


def command(context: typer.Context, verb: str) -> str:
    """Another verb on this workspace, as it can be typed where the user stands."""
    from optimizer.report import command_prefix
    from optimizer.workspace.config import find_root

    return command_prefix.command(find_root(context.obj), verb)


def next_step(folder: Path, *, was_drafted: bool = False) -> Iterator[str]:
    """The last lines of a verb that has changed the workspace."""
    from optimizer.report.explain_run import Explainer
    from optimizer.store.run_store import RunStore
    from optimizer.workspace.config import find_root

    step = Explainer(RunStore(find_root(folder))).next_step(was_drafted=was_drafted)
    yield step.advice
    yield f"Next: {step.command}"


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
