"""The strings of a YAML file, each named after the keys that lead to it."""

import contextlib
import re
import textwrap
from collections.abc import Iterator

import yaml

from optimizer.plugin.frontmatter import double_quoted
from optimizer.plugin.strings.place import MASK, NotFound, Place

_MIN_WIDTH = 72
KeyPath = tuple[str, ...]


def strings(text: str) -> Iterator[tuple[KeyPath, Place]]:
    try:
        found = list(_walk(yaml.compose(text, yaml.SafeLoader), (), set()))
    except (yaml.YAMLError, RecursionError):
        raise NotFound("is not one valid YAML document; correct it") from None
    for label, node in found:
        source = text[node.start_mark.index : node.end_mark.index].rstrip()
        # Rewriting a value that has an anchor or a tag would drop that.
        if node.value.strip() and not source.startswith(("&", "!")):
            yield label, _place(node, source)


def _walk(
    node: yaml.Node | None, label: KeyPath, seen: set[int]
) -> Iterator[tuple[KeyPath, yaml.ScalarNode]]:
    if id(node) in seen:  # An alias.
        return
    seen.add(id(node))
    if isinstance(node, yaml.ScalarNode):
        yield label, node
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _walk(item, label, seen)
    elif isinstance(node, yaml.MappingNode):
        entries = [(str(key.value), value) for key, value in node.value]
        name = dict(entries).get("name")
        named = (*label, name.value) if isinstance(name, yaml.ScalarNode) else label
        for key, value in entries:
            yield from _walk(value, (*named, key), seen)


def _place(node: yaml.ScalarNode, source: str) -> Place:
    def encode(new: str) -> str:
        # The lock must see the same file whichever style a wording needed.
        if node.style in ("|", ">") and MASK not in new:
            block = _block(source, new)
            with contextlib.suppress(yaml.YAMLError):
                if yaml.safe_load(f"key: {block}\n")["key"].strip() == new:
                    return block
        return double_quoted(new)

    start = node.start_mark.index
    return Place(start, start + len(source), node.value.strip(), encode)


def _block(source: str, new: str) -> str:
    """The text in a block of the same style, margin and width."""
    header, *present = re.split(r"\r?\n", source)
    first = next(filter(str.strip, present), "")
    margin = first[: len(first) - len(first.lstrip(" "))]
    if header.startswith(">"):
        width = max(_MIN_WIDTH, *(len(line.strip()) for line in present))
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        # In a folded block, it takes one more line end to keep a run of them.
        parts = re.split(r"(\n+)", new)
        new = "".join(f"{part}\n" if "\n" in part else wrapper.fill(part) for part in parts)
    return f"{header}\n{textwrap.indent(new, margin)}"
