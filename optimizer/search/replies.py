"""A dspy adapter that asks for typed outputs as XML, and reads what models really send.

dspy's own parser refuses a reply with prose after it, an element too many, or JSON in place of
elements. Each refusal would cost a whole prompt again.
"""

import re
from typing import Any, get_args, get_origin

import dspy
from pydantic import BaseModel, TypeAdapter

from optimizer.claude.json_replies import json_values, objects_with, without_nulls

_ITEM = re.compile(r"<item>(.*?)</item>", re.DOTALL)


class LenientAdapter(dspy.XMLAdapter):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(use_json_adapter_fallback=False)

    def parse(self, signature: Any, completion: str) -> dict[str, Any]:
        """Raises `ValueError` if a field has the wrong type, or is missing and has no default."""
        fields = signature.output_fields
        as_json = _json_object(completion, list(fields))
        # Within JSON, what looks like an element is part of a wording.
        if as_json and completion.lstrip().startswith(("{", "```json")):
            found = as_json
        else:
            found = _elements(completion, fields) or as_json
        found = without_nulls(found)
        outputs = {}
        for name, field in fields.items():
            value = found.get(name)
            if value is None and not field.is_required():
                value = field.get_default(call_default_factory=True)
            if get_origin(field.annotation) is list and not isinstance(value, list):
                value = [value]
            outputs[name] = TypeAdapter(field.annotation).validate_python(value)
        return outputs


def _elements(completion: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _value(text, field.annotation)
        for name, field in fields.items()
        if (text := element(completion, name)) is not None
    }


def element(text: str, name: str) -> str | None:
    found = re.search(rf"<{name}>(.*?)</{name}>", text, re.DOTALL)
    return found[1].strip() if found else None


def _value(text: str, annotation: Any) -> Any:
    if get_origin(annotation) is list:
        return _items(text, get_args(annotation)[0])
    if issubclass(annotation, BaseModel):
        return {name: _outermost(text, name) for name in annotation.model_fields}
    return text.strip()


def _outermost(text: str, name: str) -> str | None:
    """Up to the last closing tag, since a wording may itself speak of such an element."""
    found = re.search(rf"<{name}>(.*)</{name}>", text, re.DOTALL)
    return found[1].strip() if found else None


def _items(text: str, annotation: Any) -> Any:
    if items := _ITEM.findall(text):
        return [_value(item, annotation) for item in items if item.strip()]
    if annotation is str:
        return re.findall(r"\w[\w.-]*", text)
    first_field = next(iter(annotation.model_fields))
    # Without `item`, each record starts at its first field.
    if records := re.split(f"(?=<{first_field}>)", text)[1:]:
        return [_value(record, annotation) for record in records]
    return next(json_values(text), [])


def _json_object(text: str, names: list[str]) -> dict[str, Any]:
    """The object with most of these keys, however it is wrapped."""
    objects = [found for name in names for found in objects_with(name, text)]
    return max(objects, key=lambda found: len(found.keys() & names), default={})
