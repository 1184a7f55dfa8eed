"""What makes a function a verb of the library."""

import functools
import inspect
import sqlite3
from collections.abc import Callable
from inspect import Parameter
from typing import Any, ParamSpec, TypeVar, get_args

from optimizer.errors import DiskError

P = ParamSpec("P")
R = TypeVar("R")


def verb(function: Callable[P, R]) -> Callable[P, R]:
    """Spell out a verb's `**flags: Unpack[...]`, and make a failure of the disk a typed error.

    Python does not check `Unpack`, so without this a misspelt limit would be ignored, and `help`
    would show none of the flags.
    """
    signature, explained = _with_flags_spelt_out(inspect.signature(function))

    @functools.wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> R:
        if unknown := [name for name in keywords if name not in signature.parameters]:
            raise TypeError(
                f"{function.__name__}() got an unexpected keyword argument {unknown[0]!r}"
            )
        try:
            return function(*arguments, **keywords)
        except (OSError, sqlite3.OperationalError) as error:
            typed = DiskError.because(error)
            for note in getattr(error, "__notes__", ()):
                typed.add_note(note)
            raise typed from error

    guarded.__signature__ = signature  # type: ignore[attr-defined]
    if explained:
        own = inspect.getdoc(function) or ""
        guarded.__doc__ = "\n".join([own, "", "Keyword Args:", *explained])
    return guarded


def _with_flags_spelt_out(signature: inspect.Signature) -> tuple[inspect.Signature, list[str]]:
    """Gives the signature, and a line of help for each flag that it gained."""
    parameters = dict(signature.parameters)
    declared: dict[str, Any] = {}
    if flags := parameters.pop("flags", None):
        (typed_dict,) = get_args(flags.annotation)
        declared = typed_dict.__annotations__
    explained = []
    for name, annotation in declared.items():
        kind, meaning = get_args(annotation)
        default = False if kind is bool else None
        parameters[name] = Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        explained.append(f"    {name}: {meaning}")
    return signature.replace(parameters=list(parameters.values())), explained
