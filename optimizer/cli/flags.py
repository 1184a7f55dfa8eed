"""The flags that verbs share, each declared once."""

import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, TypeVar

import typer

F = TypeVar("F", bound=Callable[..., None])

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Rehearse = Annotated[
    bool,
    typer.Option("--rehearse", help="Use a stand-in model: free, and no evidence about Claude."),
]
IgnoredRehearse = Annotated[bool, typer.Option("--rehearse", hidden=True)]
"""For a verb that knows without being told whether it is a rehearsal."""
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
Hours = Annotated[
    str | None, typer.Option(metavar="N", help="Run for at most this long: 2, 10m or 1h30m.")
]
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
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="P", help="A plugin or marketplace; by default, here."),
]

RUN_FLAGS = {
    "usd": Usd,
    "hours": Hours,
    "until": Until,
    "cells": Cells,
    "resume": Resume,
    "rehearse": Rehearse,
    "jobs": Jobs,
    "models": Models,
    "reps": Reps,
    "run": RunId,
    "cluster": Cluster,
    "on_finish": OnFinish,
}
STORED_RUN_FLAGS = ("resume", "run", "on_finish")


def with_run_flags(*, but: Collection[str] = ()) -> Callable[[F], F]:
    """Give a command `RUN_FLAGS` in place of its `**flags`. A flag that it declares itself wins."""

    def extend(command: F) -> F:
        signature = inspect.signature(command)
        context, *own, _ = signature.parameters.values()
        shared = [
            inspect.Parameter(
                name,
                context.kind,
                default=False if flag in (Resume, Rehearse) else None,
                annotation=flag,
            )
            for name, flag in RUN_FLAGS.items()
            if name not in but and name not in signature.parameters
        ]
        extended = signature.replace(parameters=[context, *shared, *own])
        command.__signature__ = extended  # type: ignore[attr-defined]
        return command

    return extend
