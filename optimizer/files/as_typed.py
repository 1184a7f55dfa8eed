"""YAML and JSON with each value as the text that was typed: `no`, `010` and `1:30` stay so."""

import json
import re
from typing import Any

import yaml

from optimizer.errors import BadInput
from optimizer.files.schema import Loader, parse_yaml
from optimizer.files.text import parse_json

_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
# People put a space after a comment's #, and none in "#12" or "#general".
_NO_COMMENT = re.compile(r"\s+#+[^\s#]")
# An anchor or an empty tag, which is no part of the value.
_MARK = re.compile(r"&([\w-]+)|!\s")


class Altered(str):
    """A value that may not be what was typed. Whether that matters depends on its use."""

    why: str
    """The cause and the fix, with none of the text."""
    surely: bool
    set_apart: bool
    """What was dropped follows two spaces or more, as a comment usually does."""
    line: int

    def __new__(
        cls, text: str, why: str, *, surely: bool = True, set_apart: bool = False, line: int = 0
    ) -> "Altered":
        value = super().__new__(cls, text)
        value.why = why
        value.surely = surely
        value.set_apart = set_apart
        value.line = line
        return value


class _TextLoader(Loader):  # type: ignore[misc]
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.lines = _LINE_BREAK.split(text)
        self.aliases = set(re.findall(r"\*([\w-]+)", text))

    def text_of(self, node: yaml.ScalarNode) -> str:
        if node.style:
            return str(node.value)
        start, end = node.start_mark, node.end_mark
        mark = _MARK.match(self._line(start.line), start.column)
        if mark and mark[1] not in self.aliases:
            why = "YAML drops a first word that starts with `&` or `!`; put the text in quotes"
            return Altered(node.value, why, line=start.line + 1)
        why = "YAML drops all from ` #` on, as a comment; put the text in quotes"
        if comment := re.match(r"(\s+)#", after := self._after(node)):
            surely = _NO_COMMENT.match(after) is not None
            apart = comment[1] != " "
            return Altered(node.value, why, surely=surely, set_apart=apart, line=end.line + 1)
        below = self._line(end.line + 1)
        goes_on = not after.strip() and _indent(below) > _indent(self._line(start.line))
        if goes_on and re.match(r"\s+#\d", below):
            return Altered(node.value, why, line=end.line + 2)
        return str(node.value)

    def mapping_of(self, node: yaml.MappingNode) -> dict[Any, Any]:
        mapping: dict[Any, Any] = self.construct_mapping(node, deep=True)
        for (key, value), (following, _) in zip(node.value, node.value[1:], strict=False):
            # In `{task: Sort it, please}`, "please" is a key with no colon.
            cut = node.flow_style and not self._after(following).lstrip().startswith(":")
            if cut and isinstance(value, yaml.ScalarNode) and not value.style:
                why = "between braces, YAML ends a text at a comma; put the text in quotes"
                mapping[key.value] = Altered(value.value, why, line=value.end_mark.line + 1)
        return mapping

    def _after(self, node: yaml.Node) -> str:
        end = node.end_mark
        return self._line(end.line)[end.column :]

    def _line(self, number: int) -> str:
        return self.lines[number] if number < len(self.lines) else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


for _kind in ("str", "bool", "int", "float", "timestamp", "value"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", _TextLoader.text_of)
_TextLoader.add_constructor("tag:yaml.org,2002:map", _TextLoader.mapping_of)


def yaml_as_typed(text: str, name: str) -> Any:
    """Lists, mappings, texts and None."""
    return parse_yaml(text, name, _TextLoader)


def json_as_typed(text: str, name: str) -> Any:
    """Numbers stay text, and a repeated key, which would hide a value, is refused."""

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise BadInput(f"{name}: an object has the same key twice; keep one")
        return dict(pairs)

    parse_json(text, name)  # For its messages.
    return json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=mapping)
