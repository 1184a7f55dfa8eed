"""The containers that a text can stand in: a section, a heredoc, an `echo`, a string in code.

Each finds its span in a text, and knows how to write any value there so that it stays text. They
nest: a note may be a JSON string, in an `echo`, in a hook's `command`.
"""

import contextlib
import json
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from optimizer.files.schema import suggestion
from optimizer.plugin import frontmatter
from optimizer.plugin.strings import fixed_parts, scanner, shell
from optimizer.plugin.strings.place import NotFound, Place
from optimizer.plugin.strings.quoting import escaped, unescaped

_JSON_STRING = r'"(?:[^"\\]|\\.)*"'
_HEADING = re.compile(
    r"^(```|~~~).*?^\1"  # Fenced code is matched first, so that a `#` in it is no heading.
    r"|^\ufeff?(?P<marks>#{1,6}) +(?P<title>[^\r\n]*?)[ \t]*\r?$",
    re.MULTILINE | re.DOTALL,
)
_MAX_CONTAINERS = 200
_Item = TypeVar("_Item")


def wrong_address(problem: str) -> NotFound:
    return NotFound(f"{problem}; correct its `at` under `surfaces` in wordopt.yaml")


def _numbered(found: Iterator[_Item], number: str, what: str) -> _Item:
    for count, match in enumerate(found, 1):
        if str(count) == (number or "1"):
            return match
    raise wrong_address(f"has no {what} number {number or 1}")


def body(text: str, _: str) -> Place:
    found = frontmatter.block(text)
    start = found.end() if found else 0
    return Place(start, len(text), text[start:], str)


def headings(text: str) -> list[re.Match[str]]:
    """Each Markdown heading, with the groups `marks` and `title`."""
    return [found for found in _HEADING.finditer(text) if found["marks"]]


def section(text: str, title: str) -> Place:
    """From a heading to the next one of its level or above."""
    found = headings(text)
    titles = [heading["title"] for heading in found]
    if title not in titles:
        raise wrong_address(f'has no heading "{title}"')
    heading, *later = found[titles.index(title) :]
    level = len(heading["marks"])
    ends = (other.start() for other in later if len(other["marks"]) <= level)
    end = next(ends, len(text))
    return Place(heading.end(), end, text[heading.end() : end], str)


def heredoc(text: str, number: str) -> Place:
    return shell.heredoc(_numbered(shell.HEREDOC.finditer(text), number, "heredoc"))


def echo(text: str, number: str) -> Place:
    return shell.printed(_numbered(shell.ECHO.finditer(text), number, "echo"))


def echo_to_stderr(text: str, number: str) -> Place:
    commands = shell.ECHO_TO_STDERR.finditer(text)
    return shell.printed(_numbered(commands, number, "echo to standard error"))


def _json_string(key: str) -> Callable[[str, str], Place]:
    def layer(text: str, number: str) -> Place:
        strings = re.finditer(rf'"{key}"\s*:\s*({_JSON_STRING})', text)
        found = _numbered(strings, number, f'"{key}" string')
        try:
            value = json.loads(found[1])
        except ValueError:
            raise NotFound(
                f'has a "{key}" that is not a valid JSON string; fix its escapes'
            ) from None
        return Place(*found.span(1), value, lambda new: json.dumps(new, ensure_ascii=False))

    return layer


def json_escaped(text: str, _: str) -> Place:
    """Text that a script puts between the quotes of a JSON string, as it is."""
    try:
        value = json.loads(f'"{text}"')
    except ValueError:
        raise NotFound("has a note that is not valid in a JSON string; fix its escapes") from None
    return Place(0, len(text), value, lambda new: json.dumps(new, ensure_ascii=False)[1:-1])


def _after(text: str, anchor: str, read: Callable[[str, int], _Item | None]) -> _Item:
    if anchor in text and (found := read(text, text.index(anchor) + len(anchor))):
        return found
    raise wrong_address(f"has no quoted text after `{anchor}`")


def shell_string(text: str, anchor: str) -> Place:
    return _after(text, anchor, shell.string_at)


def code_string(text: str, anchor: str) -> Place:
    """A string literal of Python, JavaScript or JSON, with no interpolation in it."""
    found = _after(text, anchor, scanner.string_at)
    value = unescaped(found.inside)
    return Place(found.inside_start, found.inside_end, value, lambda new: escaped(new, found.quote))


def _fixed_part(language: str) -> Callable[[str, str], Place]:
    def layer(text: str, number: str) -> Place:
        return _numbered(PARTS[language](text), number, "fixed part of a string")

    return layer


def after(text: str, words: str) -> Place:
    start = _position(text.find(words), words) + len(words)
    return Place(start, len(text), text[start:], str)


def before(text: str, words: str) -> Place:
    end = _position(text.rfind(words), words)
    return Place(0, end, text[:end], str)


def _position(found: int, words: str) -> int:
    if found < 0:
        raise wrong_address(f"has no `{words}` there")
    return found


PARTS: dict[str, Callable[[str], Iterator[Place]]] = {
    "python": fixed_parts.python_parts,
    "js": fixed_parts.javascript_parts,
    "javascript": fixed_parts.quote_pair_parts,
    "shell": shell.parts,
}
JSON_KEYS = {"json": "additionalContext", "reason": "reason", "denial": "permissionDecisionReason"}
LAYERS: dict[str, Callable[[str, str], Place]] = {
    "body": body,
    "section": section,
    "heredoc": heredoc,
    "echo": echo,
    "command": _json_string("command"),
    "stderr": echo_to_stderr,
    **{layer: _json_string(key) for layer, key in JSON_KEYS.items()},
    **{language: _fixed_part(language) for language in PARTS},
    "escaped": json_escaped,
    "after": after,
    "before": before,
    "shell-after": shell_string,
    "string-after": code_string,
}


def within(text: str, at: tuple[str, ...]) -> Place:
    """The place that these containers lead to, outermost first. With none, the whole text."""
    if not at:
        return _prose(text)
    layer, _, argument = at[0].partition(" ")
    if layer not in LAYERS:
        raise NotFound(
            f'its entry under `surfaces` has "{layer}" in `at`; {suggestion(layer, list(LAYERS))}'
        )
    outer = LAYERS[layer](text, argument)
    inner = within(outer.value, at[1:])
    if outer.encode is str:
        # This container escapes nothing, so only the inner span need be rewritten.
        return Place(outer.start + inner.start, outer.start + inner.end, inner.value, inner.encode)
    head = outer.value[: inner.start]
    tail = outer.value[inner.end :]

    def encode(new: str) -> str:
        return outer.encode(head + inner.encode(new) + tail)

    return Place(outer.start, outer.end, inner.value, encode)


def _prose(text: str) -> Place:
    """The white space around a text, and a byte-order mark, are the file's."""
    value = text.removeprefix("\ufeff").strip()
    start = text.index(value) if value else len(text)
    return Place(start, start + len(value), value.replace("\r\n", "\n"), str)


def each(text: str, kind: str) -> Iterator[tuple[str, str]]:
    """Every container of a numbered kind in the text: its address, and its value."""
    with contextlib.suppress(NotFound):
        for number in range(1, _MAX_CONTAINERS):
            yield f"{kind} {number}", LAYERS[kind](text, str(number)).value
