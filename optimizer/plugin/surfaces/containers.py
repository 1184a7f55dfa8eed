"""The containers that a text can stand in: a section, a heredoc, an `echo`, a string in code.

Each finds its span in a text, and knows how to write any value there so that it stays text. They
nest: a note may be a JSON string, in an `echo`, in a hook's `command`.
"""

import contextlib
import itertools
import json
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from optimizer.files.schema import suggestion
from optimizer.plugin import frontmatter
from optimizer.plugin.strings import literals, quoting
from optimizer.plugin.surfaces.surface import MASK, NotFound, Place

_JSON_STRING = r'"(?:[^"\\]|\\.)*"'
_HEADING = re.compile(
    r"^(```|~~~).*?^\1"  # Fenced code is matched first, so that a `#` in it is no heading.
    r"|^\ufeff?(?P<marks>#{1,6}) +(?P<title>[^\r\n]*?)[ \t]*\r?$",
    re.MULTILINE | re.DOTALL,
)
_HEREDOC = re.compile(
    r"(?<!<)(?P<start><<(?P<tabs>-?)[ \t]*)"
    r"""(?P<quote>['"\\]?)(?P<word>\w+)['"]?(?P<rest>[^\n]*\n)"""
    r"(?P<body>(?s:.*?))^(?P<indent>\t*)(?P=word)(?=\r?$)",
    re.MULTILINE,
)
_PRINTF = "printf '%s\\n'"
_SHELL_STRING = r"""'[^']*'(?:\\''[^']*')*|"(?:[^"\\]|\\.)*\""""
_PRINTING = (
    rf"\b(?P<command>echo|{re.escape(_PRINTF)})[ \t]+"
    rf"(?P<argument>{_SHELL_STRING}|\w[\w ,.:-]*[\w.])"
)
# The command ends there, so the text is its only argument.
_ECHO = re.compile(rf"{_PRINTING}(?=[ \t]*(?:$|[\r\n;&|)#]))", re.DOTALL)
_ECHO_TO_STDERR = re.compile(rf"{_PRINTING}(?<! 1)(?=[ \t]*1?>[ \t]*(?:&2|/dev/stderr))", re.DOTALL)
_EXPANSION = r"\$\{[^{}]*\}|\$\([^()]*\)|\$[A-Za-z_]\w*"
_MAX_CONTAINERS = 200
_Item = TypeVar("_Item")


def _numbered(found: Iterator[_Item], number: str, what: str) -> _Item:
    for count, match in enumerate(found, 1):
        if str(count) == (number or "1"):
            return match
    raise NotFound(
        f"has no {what} number {number or 1}; correct the surface's `at` in wordopt.yaml"
    )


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
        raise NotFound(f'has no heading "{title}"; correct the surface\'s `at` in wordopt.yaml')
    heading, *later = found[titles.index(title) :]
    level = len(heading["marks"])
    ends = (other.start() for other in later if len(other["marks"]) <= level)
    end = next(ends, len(text))
    return Place(heading.end(), end, text[heading.end() : end], str)


def _expanding(source: str, special: str) -> tuple[str, Callable[[str], str]]:
    """The value of shell text in which `$` is live, and the function that escapes another.

    The expansions that it has now stay live, and no new one can be. `special` holds the characters
    that take a backslash there.
    """

    # In both patterns below, group 1 is a special character. A match without it is an expansion.
    def unescape(found: re.Match[str]) -> str:
        return found[0] if found[1] is None else found[1].strip("\n")

    def escape(found: re.Match[str]) -> str:
        return found[0] if found[1] is None else f"\\{found[1]}"

    value = re.sub(rf"\\([{special}\n])|{_EXPANSION}", unescape, source)
    to_escape = re.compile("|".join([*_live_expansions(source), f"([{special}])"]))
    return value, lambda new: to_escape.sub(escape, new)


def _live_expansions(source: str) -> Iterator[str]:
    """A pattern for each expansion that no backslash disarms."""
    tokens = re.findall(rf"\\.|{_EXPANSION}", source, re.DOTALL)
    for expansion in sorted({token for token in tokens if token.startswith("$")}):
        if expansion.endswith((")", "}")):
            yield re.escape(expansion)
        else:
            yield re.escape(expansion) + r"(?!\w)"  # $HOME must not let $HOMES through.


def _shell_quoted(source: str) -> tuple[str, Callable[[str], str]]:
    """The value of a shell word, and the function that quotes another. A bare word gains quotes."""
    if source[0] == '"':
        value, escape = _expanding(source[1:-1], r'\\$`"')
        return value, lambda new: f'"{escape(new)}"'
    value = source[1:-1].replace("'\\''", "'") if source[0] == "'" else source
    return value, lambda new: "'" + new.replace("'", "'\\''") + "'"


def heredoc(text: str, number: str) -> Place:
    found = _numbered(_HEREDOC.finditer(text), number, "heredoc")
    value = found["body"]
    if found["tabs"]:  # `<<-` drops the tabs that start a line.
        value = re.sub(r"(?m)^\t+", "", value)
    quote = found["quote"]
    escape: Callable[[str], str] = str
    if not quote:
        value, escape = _expanding(value, r"\\$`")
    closing_quote = "" if quote == "\\" else quote

    def encode(new: str) -> str:
        word = _delimiter(found["word"], new)
        opening = f"{found['start']}{quote}{word}{closing_quote}{found['rest']}"
        return f"{opening}{escape(new)}{found['indent']}{word}"

    return Place(*found.span(), value, encode)


def _delimiter(present: str, content: str) -> str:
    """The author's own word, unless a line of the content would then end the heredoc."""
    stem = re.sub(r"_NOTE\d+$", "", present)
    lines = {line.strip() for line in content.split("\n")}
    numbered = (f"{stem}_NOTE{number}" for number in itertools.count())
    return next(word for word in itertools.chain([stem], numbered) if word not in lines)


def echo(text: str, number: str) -> Place:
    return _printed(_numbered(_ECHO.finditer(text), number, "echo"))


def echo_to_stderr(text: str, number: str) -> Place:
    return _printed(_numbered(_ECHO_TO_STDERR.finditer(text), number, "echo to standard error"))


def _printed(found: re.Match[str]) -> Place:
    value, quote = _shell_quoted(found["argument"])

    def encode(new: str) -> str:
        # Some shells' `echo` acts on backslashes, and all take a leading dash for an option.
        needs_printf = "\\" in new or new.startswith("-")
        # The lock must see the same file whichever command a wording needed.
        keeps_printf = found["command"] == _PRINTF and MASK not in new
        command = _PRINTF if needs_printf or keeps_printf else "echo"
        return f"{command} {quote(new)}"

    return Place(*found.span(), value, encode)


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


def _after(text: str, anchor: str, pattern: str) -> re.Match[str]:
    if anchor in text:
        start = text.index(anchor) + len(anchor)
        found = re.compile(pattern, re.DOTALL).match(text, start)
        if found:
            return found
    raise NotFound(
        f"has no quoted text after `{anchor}`; correct the surface's `at` in wordopt.yaml"
    )


def shell_string(text: str, anchor: str) -> Place:
    found = _after(text, anchor, rf"\s*({_SHELL_STRING})")
    return Place(*found.span(1), *_shell_quoted(found[1]))


def code_string(text: str, anchor: str) -> Place:
    """A string literal of Python, JavaScript or JSON, with no interpolation in it."""
    found = _after(text, anchor, r"""\s*(\"\"\"|'''|["'`])((?:\\.|[^\\])*?)\1""")
    quote, source = found.groups()
    value = quoting.unescaped(source)
    return Place(*found.span(2), value, lambda new: literals.escaped(new, quote))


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
        raise NotFound(f"has no `{words}` there; correct the surface's `at` in wordopt.yaml")
    return found


PARTS: dict[str, Callable[[str], Iterator[Place]]] = {
    "python": literals.python_parts,
    "javascript": literals.javascript_parts,
    "shell": lambda text: literals.shell_parts(text, (_HEREDOC, _ECHO, _ECHO_TO_STDERR)),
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
        raise NotFound(f'its surface has "{layer}" in `at`; {suggestion(layer, list(LAYERS))}')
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
