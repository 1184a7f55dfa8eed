"""The strings of a JavaScript, TypeScript or JSON file, named after the keys around them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from optimizer.plugin.strings.place import NotFound, Place
from optimizer.plugin.strings.quoting import Padding, around, escaped, unescaped, wrapped
from optimizer.plugin.strings.scanner import EXPRESSION, javascript_strings, javascript_tokens

MAX_DEPTH = 200
_NAME = re.compile(r"""["'`]?([\w$.-]+)["'`]?""")


@dataclass
class _Bracket:
    key: str
    """The key or variable that it is the value of."""
    name: str = ""
    """Its `name` entry, or the first argument of a call that registers a tool."""


def strings(text: str) -> Iterator[tuple[tuple[str, ...], Place]]:
    opened = [_Bracket("")]
    found = []
    earlier = last = ""
    for token in javascript_tokens(text):
        word = token[0]
        key = _name_in(earlier) if last in (":", "=") else ""
        if word in "([{":
            opened.append(_Bracket(key))
            if len(opened) > MAX_DEPTH:
                raise NotFound(f"nests brackets over {MAX_DEPTH} deep; move the text out")
        elif word in ")]}" and len(opened) > 1:
            opened.pop()
        elif token.lastgroup == "string":
            names_a_tool = key == "name" or (last == "(" and earlier.lower().endswith("tool"))
            if names_a_tool and _name_in(word):
                opened[-1].name = _name_in(word)
            else:
                found.append((list(opened), key, token))
        earlier, last = last, word
    # A `name` may follow the description, so labels are made only now.
    for brackets, key, token in found:
        names = [name for bracket in brackets for name in (bracket.key, bracket.name)]
        is_key = not key and text.startswith(":", token.end())
        if not is_key:
            yield tuple(filter(None, (*names, key))), _place(token)


def _name_in(word: str) -> str:
    found = _NAME.fullmatch(word)
    return found[1] if found else ""


def _place(token: re.Match[str]) -> Place:
    pieces = javascript_strings(token)
    templates = [piece.inside for piece in pieces if piece.quote == "`"]
    tokens = re.findall(rf"\\.|{EXPRESSION}", "".join(templates), re.DOTALL)
    live = {each for each in tokens if each.startswith("$")}
    sources = [piece.inside for piece in pieces]
    string = "".join(around(each.replace("\r\n", "\n"), live, unescaped, str) for each in sources)
    quote = "`" if templates else token[0][0]
    padding = Padding.of(string, spans_lines=quote == "`")
    gap = token.string[pieces[0].end : pieces[1].start] if len(pieces) > 1 else ""

    def plain(text: str) -> str:
        return escaped(text, quote, lambda character: json.dumps(character)[1:-1])

    def literal(text: str) -> str:
        return f"{quote}{around(text, live, plain, str)}{quote}"

    def encode(new: str) -> str:
        padded = padding.add(new)
        return gap.join(map(literal, wrapped(padded, sources) if "\n" in gap else [padded]))

    return Place(*token.span(), padding.remove(string), encode)
