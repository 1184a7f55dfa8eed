"""JSON in what a model really sends: with prose around it, in a fence, or cut off."""

import json
import re
from collections.abc import Iterator
from typing import Any


def json_values(text: str) -> Iterator[Any]:
    """The outermost lists and objects that are whole. Within a broken one, its whole parts."""
    decoder = json.JSONDecoder(strict=False)
    end = 0
    for opening in re.finditer(r"[\[{]", text):
        if opening.start() < end:
            continue
        try:
            value, end = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            continue
        yield value


def objects_with(key: str, text: str) -> Iterator[dict[str, Any]]:
    """Each object that has the key, in order, however they are wrapped."""
    pending = list(json_values(text))[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value, dict) and key in value:
            yield value
        elif isinstance(value, dict):
            pending += reversed(value.values())
        elif isinstance(value, list):
            pending += reversed(value)


def without_nulls(value: Any) -> Any:
    """Models write null where they mean to leave a thing out."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value if item is not None]
    return value
