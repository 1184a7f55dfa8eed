"""Where a surface's text stands whole in another file, and how a new one is written there."""

import contextlib
import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from optimizer.plugin import frontmatter
from optimizer.plugin.strings.place import NotFound, Place
from optimizer.plugin.surfaces import named_strings
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.surface import Surface

FIELDS = ("description", "when_to_use")
_TEMPLATE = re.compile(
    r"\.(?:tmpl|template|tpl|j2|jinja2?|hbs|mustache|liquid|ejs|erb|in|src)(?=\.\w+$|$)"
)
_MARKDOWN = (".md", ".mdc", ".mdx")
_INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "copilot-instructions.md")
_TOML_STRING = re.compile(
    r'(?m)^[ \t]*([\w.-]+)[ \t]*=[ \t]*("""(?s:\\.|[^\\])*?"{3,5}|'
    r"""'''(?s:.)*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*')"""
)
_GENERATED = re.compile(
    r"(?im)^[ \t]*(?:<!--\s*|#(?!#)|//|/?\*|>)?[\W_]{0,6}(?:(?:note|warning):\W*)?"
    r"(?:@generated\b|(?:this (?:file|skill) (?:is|was) )(?:auto\w*[- ]?)?generated\b"
    r"|(?:auto\w*[- ]?|code )?generated(?: file\b| (?:from|by)\b|\W+do not (?:edit|modify))"
    r"|auto-?generated\W*$|do not (?:edit|modify)\b[^\n]*generated)"
)
_HEADER_LINES = 8


def built_name(file: str) -> PurePosixPath:
    """The path without what marks it as a template."""
    return PurePosixPath(_TEMPLATE.sub("", file))


def says_generated(text: str) -> bool:
    """By a remark in its frontmatter or its first lines."""
    found = frontmatter.block(text)
    start = found.end() if found else 0
    comments = re.findall(r"(?m)^#.*", text[:start])
    first_lines = text[start:].lstrip().split("\n", _HEADER_LINES)[:_HEADER_LINES]
    return any(_GENERATED.match(line[:300]) for line in (*comments, *first_lines))


def places_of(file: str, text: str, surface: Surface, value: str) -> list[tuple[str, Place]]:
    """Each place that holds just this value, however folded, with the keys that lead to it."""
    words = value.split()
    found: list[tuple[str, Place]] = []
    with contextlib.suppress(NotFound):
        for keys, place in _places(file, text, surface, value):
            is_new = all(place.start >= seen.end or place.end <= seen.start for _, seen in found)
            if words and is_new and place.value.split() == words:
                found.append((keys, place))
    return found


def rewritten(text: str, places: list[Place], value: str) -> str:
    has_windows_line_ends = text.partition("\n")[0].endswith("\r")
    for place in sorted(places, key=lambda each: -each.start):
        written = place.encode(value)
        if has_windows_line_ends:
            written = re.sub(r"\r?\n", "\r\n", written)
        text = text[: place.start] + written + text[place.end :]
    return text


def _places(file: str, text: str, surface: Surface, value: str) -> Iterator[tuple[str, Place]]:
    name = built_name(file)
    is_namesake = name.name == PurePosixPath(surface.file).name
    is_more_than_a_quote = is_namesake or str(name) != file or name.name in _INSTRUCTIONS
    is_markdown = name.suffix in _MARKDOWN or (not name.suffix and bool(frontmatter.block(text)))
    if is_namesake or (is_markdown and surface.kind in (*FIELDS, "body")):
        with contextlib.suppress(NotFound):
            yield "", kind_of(surface).locate(text, surface)
    if name.suffix == ".toml":
        yield from _toml_strings(text)
    elif not is_markdown and name.suffix not in ("", ".txt", ".rst", ".html"):
        yield from ((" ".join(at), place) for at, place in named_strings.places(str(name), text))
    elif surface.kind not in FIELDS and is_markdown and is_more_than_a_quote:
        lines = r"(?m)^" + r"\s+".join(map(re.escape, value.split())) + r"(?=[ \t]*\r?$)"
        for found in re.finditer(lines, text):
            yield "", Place(*found.span(), found[0], str)


def _toml_strings(text: str) -> Iterator[tuple[str, Place]]:
    def encode(new: str) -> str:
        return json.dumps(new, ensure_ascii=False).replace("\x7f", "\\u007f")

    for found in _TOML_STRING.finditer(text):
        with contextlib.suppress(tomllib.TOMLDecodeError):
            place = Place(*found.span(2), "", encode)
            tables = re.findall(r"(?m)^\[+([^\]\n]+)", text[: found.start()])
            keys = ".".join([*tables[-1:], found[1]])
            yield keys, replace(place, value=tomllib.loads(f"key = {found[2]}")["key"])
