"""The YAML of a task, as it was typed or not at all."""

from typing import Any

import yaml

from optimizer.errors import BadInput
from optimizer.files.as_typed import Altered, yaml_as_typed
from optimizer.files.schema import Loader, parse_yaml, require_mapping
from optimizer.files.text import decode
from optimizer.workspace.task import Task

NOT_TEXT = ("version", "steps")
"""Read as YAML reads them: a step's input holds a tool's numbers and truth values."""
_PROSE = ("task", "turns", "fact")
# These cannot hold a space, so a ` #` after one can only start a comment.
_NAMES = ("id", "polarity", "level", "fixture", "expect_skill", "expect_call", "skill", "agent")


def task_fields(data: bytes, name: str, *, refuses: bool = True) -> dict[str, Any]:
    """Errors quote none of the text, which may be a held-out task."""
    text = decode(data, name)
    fields = require_mapping(yaml_as_typed(text, name), name)
    for key, value in fields.items():
        if refuses and key in Task.model_fields and key not in NOT_TEXT:
            _refuse_altered(value, key, name)
    if not fields.keys().isdisjoint(NOT_TEXT):
        root: Any = yaml.compose(text, Loader)
        for key_node, node in root.value:
            if key_node.value in NOT_TEXT:
                fields[key_node.value] = parse_yaml(yaml.serialize(node), name)
    return {key: _plain(value) for key, value in fields.items()}


def _refuse_altered(value: Any, key: str, name: str) -> None:
    if key in _NAMES:
        return
    if isinstance(value, Altered):
        # "Count the # of rows" looks like a comment, so in prose a comment must stand apart.
        if value.surely or (key in _PROSE and not value.set_apart):
            raise BadInput(f"{name}:{value.line}: {key} is not as it was typed: {value.why}")
    elif isinstance(value, list):
        for item in value:
            _refuse_altered(item, key, name)
    elif isinstance(value, dict):
        for inner, item in value.items():
            if inner not in _NAMES:
                _refuse_altered(item, key, name)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, Altered) else value
