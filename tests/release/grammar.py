"""The verbs, flags and public names of whichever wordopt is on the path.

Run it with `grammar` or `library` to print them.
"""

import dataclasses
import inspect
import json
import sys
import typing
from collections.abc import Iterator

import typer.main

from optimizer.cli.main import app

METHODS = {"Progress": ("say", "phase", "finished"), "Cancel": ("request",)}
"""Those that docs/reference.md names."""
ROOT_COMMAND = "wordopt"


def commands() -> dict:
    root = typer.main.get_command(app)
    return {ROOT_COMMAND: root, **root.commands}


def grammar_of(command) -> dict:
    arguments = []
    flags = {}
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            arguments.append({"values": parameter.nargs, "required": parameter.required})
            continue
        for spelling in (*parameter.opts, *parameter.secondary_opts):
            flags[spelling] = {
                "values": 0 if parameter.is_flag else parameter.nargs,
                "repeats": parameter.multiple,
            }
    return {"arguments": arguments, "flags": flags}


def parameters_of(function) -> dict:
    """In order. A default is given as its `repr`, and is None if the parameter is required."""
    return {
        name: {
            "by_position": each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD),
            "by_name": each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD),
            "default": _described(each.default),
        }
        for name, each in inspect.signature(function).parameters.items()
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }


def _described(default) -> str | None:
    if default is inspect.Parameter.empty:
        return None
    # A function's `repr` holds its address.
    return "a function" if callable(default) else repr(default)


def attributes_of(hint, within: tuple = ()) -> Iterator[str]:
    """The JSON keys of a result type, and as `outer.inner` those of the types that it holds."""
    if dataclasses.is_dataclass(generic := typing.get_origin(hint)):
        hint = generic
    if not dataclasses.is_dataclass(hint):
        for argument in typing.get_args(hint):
            yield from attributes_of(argument, within)
    elif hint not in within:
        hints = typing.get_type_hints(hint)
        for field in dataclasses.fields(hint):
            if not field.metadata.get("internal"):
                yield field.name
                for inner in attributes_of(hints[field.name], (*within, hint)):
                    yield f"{field.name}.{inner}"


def library() -> dict:
    # The first release has no such package.
    import wordopt

    public = {name: getattr(wordopt, name) for name in wordopt.__all__}
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    functions = {name: value for name, value in public.items() if name not in classes}
    for owner, methods in METHODS.items():
        functions |= {f"{owner}.{name}": getattr(classes[owner], name) for name in methods}
    return {
        "functions": {
            name: parameters_of(value) for name, value in functions.items() if callable(value)
        },
        "classes": {
            name: {
                "bases": [
                    base for base in classes if base != name and issubclass(value, classes[base])
                ],
                "exit_code": getattr(value, "exit_code", None),
                "attributes": sorted(set(attributes_of(value))),
            }
            for name, value in classes.items()
        },
    }


def grammar() -> dict:
    return {verb: grammar_of(command) for verb, command in commands().items()}


if __name__ == "__main__":
    print(json.dumps({"grammar": grammar, "library": library}[sys.argv[1]]()))
