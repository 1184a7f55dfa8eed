"""YAML into pydantic models, with errors that give the file, the line and the fix."""

import datetime
import difflib
import re
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from optimizer.errors import BadInput
from optimizer.files.text import decode, one_line

MAX_DEPTH = 30
MAX_NODES = 100_000
Loader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
M = TypeVar("M", bound=BaseModel)


def suggestion(word: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f'did you mean "{close[0]}"?' if close else f"use one of: {', '.join(known)}"


class Schema(BaseModel):
    """A frozen record that answers an unknown key with the nearest known one."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise _UnknownKey(str(key), known)
        return data


class _UnknownKey(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        self.key = key
        self.advice = suggestion(key, known)


def _current_version(version: int) -> int:
    if version != 1:
        raise ValueError(f"is {version}, and this wordopt reads version 1; upgrade wordopt")
    return version


Version = Annotated[int, AfterValidator(_current_version)]


def _too_deep(name: str) -> BadInput:
    return BadInput(f"{name}: nests deeper than the limit of {MAX_DEPTH} levels; flatten it")


def refuse_bombs(text: str, name: str) -> None:
    """Count what the YAML would expand to, without expanding it."""
    sizes: dict[str, int] = {}  # What each anchor stands for, in values.
    opened: list[tuple[str | None, int]] = []  # Each open collection's anchor, and the total then.
    total = 0
    for event in yaml.parse(text, Loader):
        if isinstance(event, yaml.AliasEvent):
            if event.anchor in sizes:
                total += sizes[event.anchor]
            elif any(event.anchor == anchor for anchor, _ in opened):
                total += MAX_NODES  # A collection that holds itself has no end.
        elif isinstance(event, yaml.ScalarEvent):
            size = 1 + len(event.value) // 100  # A long text weighs as many values.
            sizes[event.anchor or ""] = size
            total += size
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor or ""] = total - before
        if len(opened) > MAX_DEPTH:
            raise _too_deep(name)
        if total > MAX_NODES:
            raise BadInput(
                f"{name}: expands to over {MAX_NODES:,} values; remove its aliases or split it"
            )


def parse_yaml(text: str, name: str, loader: Any = Loader) -> Any:
    try:
        refuse_bombs(text, name)
        _refuse_repeats(yaml.compose(text, Loader), name)
        return yaml.load(text, loader)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):
            raise _too_deep(name) from None
        # The exception's own text quotes the file, which may be a held-out task.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = re.sub(r"\b(tag|alias) '.*", r"\1", str(error.problem))
        raise BadInput(
            f"{name}:{line}: not valid YAML ({problem}); "
            "indent with spaces, and quote text that holds `: ` or starts with a sign"
        ) from None
    except (yaml.YAMLError, ValueError):
        raise BadInput(
            f"{name}: not valid YAML (a control character or impossible value); remove it"
        ) from None


def _refuse_repeats(node: yaml.Node | None, name: str) -> None:
    if isinstance(node, yaml.MappingNode):
        first_lines: dict[str, int] = {}
        for key_node, value in node.value:
            key = str(key_node.value)
            line = key_node.start_mark.line + 1
            if key in first_lines:
                first = first_lines[key]
                raise BadInput(f"{name}:{line}: repeats the key of line {first}; keep one")
            first_lines[key] = line
            _refuse_repeats(value, name)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeats(item, name)


def load(model: type[M], data: bytes, name: str, *, sealed: bool = False) -> M:
    """Parse and validate one YAML file. The errors of a `sealed` file quote none of its text."""
    text = decode(data, name)
    parsed = require_mapping(parse_yaml(text, name), name)
    return validate(model, parsed, name, text, sealed=sealed)


def require_mapping(parsed: Any, name: str) -> dict[str, Any]:
    if not isinstance(parsed, dict):
        problem = "is empty" if parsed is None else "is not a mapping"
        raise BadInput(f"{name}: {problem}; write `key: value` lines")
    return parsed


def validate(model: type[M], data: Any, name: str, text: str = "", *, sealed: bool = False) -> M:
    """Reports the first problem only. `text` is the data's YAML, in which to find the line."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
    path = [part for part in problem["loc"] if part != "[key]"]
    field = ".".join(map(str, path)) + " " if path else ""
    value = "not valid" if sealed else f'"{one_line(str(problem["input"]), 40)}"'
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, _UnknownKey):
        path.append(cause.key)
        quoted_key = "" if sealed else f" {one_line(cause.key, 40)!r}"
        message = f"unknown key{quoted_key}; {cause.advice}"
    elif cause is not None:
        message = f"{field}{cause}"
    elif problem["type"] == "missing":
        message = f"{field}is missing; add it"
    elif problem["type"] == "string_type" and isinstance(problem["input"], bool | datetime.date):
        message = f"{field}is a truth value or a date to YAML, and no text; put it in quotes"
    elif problem["type"] == "string_type" and isinstance(problem["input"], dict | list | None):
        message = f"{field}is a list, a mapping or nothing to YAML, and no text; put it in quotes"
    elif problem["type"] == "literal_error":
        message = f"{field}is {value}; use {problem['ctx']['expected']}".replace("'", "")
    else:
        message = f"{field}is {value}; {problem['msg'].replace('Input should', 'it should')}"
    raise BadInput(f"{name}{_line_of(text, path)}: {message}")


def _line_of(text: str, path: list[int | str]) -> str:
    """`:LINE` for the deepest part of the path that the YAML has, or nothing."""
    node = yaml.compose(text, Loader)
    line = ""
    for part in path:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == part:
                    line = f":{key.start_mark.line + 1}"
                    node = value
                    break
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int):
            node = node.value[part]
            line = f":{node.start_mark.line + 1}"
    return line


def as_list(value: Any) -> list[Any]:
    """For a key that takes one value, several or none."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def dump_yaml(data: Any) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=110)
