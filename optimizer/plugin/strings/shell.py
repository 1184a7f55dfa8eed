"""A shell script's texts: heredocs, what `echo` prints, and the fixed parts of strings."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from optimizer.plugin.strings.fixed_parts import BRACES, PERCENT_FIELD, StringInside
from optimizer.plugin.strings.place import MASK, Place
from optimizer.plugin.strings.quoting import unescaped

HEREDOC = re.compile(
    r"(?<!<)(?P<start><<(?P<tabs>-?)[ \t]*)"
    r"""(?P<quote>['"\\]?)(?P<word>\w+)['"]?(?P<rest>[^\n]*\n)"""
    r"(?P<body>(?s:.*?))^(?P<indent>\t*)(?P=word)(?=\r?$)",
    re.MULTILINE,
)
_PRINTF = "printf '%s\\n'"
_STRING = r"""'[^']*'(?:\\''[^']*')*|"(?:[^"\\]|\\.)*\""""
_PRINTING = (
    rf"\b(?P<command>echo|{re.escape(_PRINTF)})[ \t]+"
    rf"(?P<argument>{_STRING}|\w[\w ,.:-]*[\w.])"
)
# The command ends there, so the text is its only argument.
ECHO = re.compile(rf"{_PRINTING}(?=[ \t]*(?:$|[\r\n;&|)#]))", re.DOTALL)
ECHO_TO_STDERR = re.compile(rf"{_PRINTING}(?<! 1)(?=[ \t]*1?>[ \t]*(?:&2|/dev/stderr))", re.DOTALL)
_EXPANSION = r"\$\{[^{}]*\}|\$\([^()]*\)|\$[A-Za-z_]\w*"
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*\)"
_FIELD = rf"\${BRACES}|{_SUBSTITUTION}|\$[A-Za-z_]\w*|\$[\d@*#?$!]|`[^`]*`"

_TOKEN = re.compile(
    r"(?<!\S)#.*|\\.|<<|\b(?:echo|printf)\b"
    r"""|'(?P<single>(?>(?:'\\''|[^'])*))'"""
    rf"""|"(?P<double>(?>(?:\\(?s:.)|{_SUBSTITUTION}|[^"\\])*))\""""
)
_AFTER_PRINTF = re.compile(r"\bprintf[ \t]+(?:-v[ \t]+\w+[ \t]+|--[ \t]+)?\Z")
_MAX_PRINTF_LENGTH = 100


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


def _quoted(source: str) -> tuple[str, Callable[[str], str]]:
    """The value of a shell word, and the function that quotes another. A bare word gains quotes."""
    if source[0] == '"':
        value, escape = _expanding(source[1:-1], r'\\$`"')
        return value, lambda new: f'"{escape(new)}"'
    value = _from_single_quotes(source[1:-1]) if source[0] == "'" else source
    return value, lambda new: f"'{_for_single_quotes(new)}'"


def _from_single_quotes(source: str) -> str:
    return source.replace("'\\''", "'")


def _for_single_quotes(value: str) -> str:
    return value.replace("'", "'\\''")


def heredoc(found: re.Match[str]) -> Place:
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


def printed(found: re.Match[str]) -> Place:
    value, quote = _quoted(found["argument"])

    def encode(new: str) -> str:
        # Some shells' `echo` acts on backslashes, and all take a leading dash for an option.
        needs_printf = "\\" in new or new.startswith("-")
        # The lock must see the same file whichever command a wording needed.
        keeps_printf = found["command"] == _PRINTF and MASK not in new
        command = _PRINTF if needs_printf or keeps_printf else "echo"
        return f"{command} {quote(new)}"

    return Place(*found.span(), value, encode)


def string_at(text: str, position: int) -> Place | None:
    """The one that comes next but for white space."""
    found = re.compile(rf"\s*({_STRING})", re.DOTALL).match(text, position)
    return Place(*found.span(1), *_quoted(found[1])) if found else None


def parts(text: str) -> Iterator[Place]:
    """Heredocs and `echo` commands are containers in their own right, and are passed over."""
    position = 0
    while found := _TOKEN.search(text, position):
        commands = (
            pattern.match(text, found.start()) for pattern in (HEREDOC, ECHO, ECHO_TO_STDERR)
        )
        command = next(filter(None, commands), None)
        position = (command or found).end()
        if found.lastgroup and not text.endswith("$", 0, found.start()):
            yield from _inside(text, found).parts(text)


def _inside(text: str, found: re.Match[str]) -> StringInside:
    if found.lastgroup == "single":
        literal = StringInside(
            *found.span("single"),
            decode=_from_single_quotes,
            encode=_for_single_quotes,
            escape=r"'\\''",
        )
    else:
        literal = StringInside(
            *found.span("double"),
            decode=lambda source: re.sub(r'\\(?:([\\$`"])|\n)', r"\1", source),
            encode=lambda value: re.sub(r'[\\$`"]', r"\\\g<0>", value),
            field=_FIELD,
        )
    if not _AFTER_PRINTF.search(text, max(0, found.start() - _MAX_PRINTF_LENGTH), found.start()):
        return literal
    return replace(
        literal,
        decode=lambda source: unescaped(literal.decode(source), keeps_unknown=True),
        encode=lambda value: literal.encode(value.replace("\\", "\\\\").replace("\n", "\\n")),
        field=f"{literal.field}|{PERCENT_FIELD}",
        doubled="%",
    )
