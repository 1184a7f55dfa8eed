"""What string literals of Python and JavaScript share: escapes, margins and live expressions."""

import contextlib
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from optimizer.plugin.strings.place import MASK

_MIN_WIDTH = 60
_WORD = re.compile(r"(?:\$\{[^{}]+\}|[^ \n])* *\n*")
_SHORT_ESCAPES = {"\n": "\\n", "\t": "\\t", "\\": "\\\\"}
_ESCAPE = re.compile(r"\\(?:u\{(\w{1,6})\}|u(\w{4})|U(00\w{6})|x(\w{2})|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": ""}


@dataclass(frozen=True)
class Padding:
    """The white space around a string's text, and before each later line. It is the file's."""

    lead: str
    tail: str
    margin: str

    @classmethod
    def of(cls, string: str, *, spans_lines: bool, indent: str = "") -> "Padding":
        """`indent` is the margin of a text that starts on the line of its opening quote."""
        lead = string[: len(string) - len(string.lstrip())]
        tail = string[len(lead) + len(string.strip()) :]
        margin = (lead.rpartition("\n")[2] or indent) if spans_lines else ""
        return cls(lead, tail, margin)

    def remove(self, string: str) -> str:
        return string.strip().replace(f"\n{self.margin}", "\n")

    def add(self, text: str) -> str:
        return self.lead + re.sub(r"\n(?!\n)", f"\n{self.margin}", text) + self.tail


def wrapped(text: str, present: list[str]) -> list[str]:
    """Pieces that add up to the text, about as wide as the `present` ones."""
    if MASK in text:  # The lock must see the same file however many lines a wording took.
        return [text]
    width = max(_MIN_WIDTH, *map(len, present))
    pieces = [""]
    for word in filter(None, _WORD.findall(text)):
        if pieces[-1] and (pieces[-1].endswith("\n") or len(pieces[-1] + word) > width):
            pieces.append("")
        pieces[-1] += word
    return pieces


def unescaped(source: str, *, keeps_unknown: bool = False) -> str:
    """A string's value. Python and `printf` keep the backslash of an escape that means nothing."""

    def character(escape: re.Match[str]) -> str:
        if escape.lastindex:
            with contextlib.suppress(ValueError):
                return chr(int(escape[escape.lastindex], 16))
        mark = escape[0][1:]
        is_kept = keeps_unknown and mark not in ("\\", "'", '"')
        return _ESCAPED.get(mark, escape[0] if is_kept else mark)

    text = _ESCAPE.sub(character, source)
    # Two `\u` escapes may be the halves of one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def escaped(text: str, quote: str, code_point: Callable[[str], str] = str) -> str:
    """The text as it must stand between these quotes. `code_point` spells what is unprintable."""
    spans_lines = quote in ('"""', "'''", "`")

    def spell(character: str) -> str:
        if spans_lines and character in "\n\t":
            return character
        if character in _SHORT_ESCAPES:
            return _SHORT_ESCAPES[character]
        return character if character.isprintable() else code_point(character)

    # Only a mark that could help to close the string, or to open a `${}`, needs a backslash.
    if MASK in text:  # Locks hold every such mark with one.
        marks = "[`$]" if quote == "`" else quote[0]
    elif len(quote) == 3:
        marks = rf"{quote[0]}(?={quote[0]}|\Z)"
    else:
        marks = r"`|\$(?=\{|\Z)" if quote == "`" else quote
    return re.sub(marks, r"\\\g<0>", "".join(map(spell, text)))


def around(
    text: str, live: Collection[str], fixed: Callable[[str], str], kept: Callable[[str], str]
) -> str:
    """Writes each of the `live` expressions with `kept`, and all between them with `fixed`."""
    if not live:
        return fixed(text)
    parts = re.split(f"({'|'.join(map(re.escape, sorted(live)))})", text)
    return "".join(kept(part) if index % 2 else fixed(part) for index, part in enumerate(parts))
