"""Where an MCP server's text can stand: a named string of a source or data file, or a text file.

A string is named after the code around it, such as `python find_note.docstring`. So its address
outlives a change to any other string, and most edits to the code.
"""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import PurePosixPath

from optimizer.plugin import frontmatter
from optimizer.plugin.strings import javascript, python, yaml
from optimizer.plugin.strings.place import NotFound, Place
from optimizer.plugin.strings.scanner import language_of
from optimizer.plugin.surfaces import containers

_READERS = {
    "python": python.strings,
    "script": javascript.strings,
    "yaml": yaml.strings,
}
_DATA = {".json": "script", ".yaml": "yaml", ".yml": "yaml"}


@lru_cache(maxsize=16)
def _named(language: str, text: str) -> Mapping[str, Place]:
    """Each string by its address. Those that would share one are numbered."""
    places = {}
    counts: Counter[str] = Counter()
    for label, place in _READERS[language](text):
        address = f"{language} {'.'.join(label) or 'string'}"
        counts[address] += 1
        places[address if counts[address] == 1 else f"{address} #{counts[address]}"] = place
    return places


def locate(text: str, at: tuple[str, ...]) -> Place:
    language = at[0].partition(" ")[0] if len(at) == 1 else ""
    if language not in _READERS:
        return containers.within(text, at)
    place = _named(language, text).get(at[0])
    if place is None:
        raise containers.wrong_address(f"has no string at `{at[0]}`")
    return place


def places(file: str, text: str) -> Iterator[tuple[tuple[str, ...], Place]]:
    """Each `at` under which the file holds a text. One that holds another comes first."""
    language = _language(file, text)
    with contextlib.suppress(NotFound):
        if language:
            yield from (((at,), place) for at, place in _named(language, text).items())
            return
        whole = ("body",) if frontmatter.block(text) else ()
        sections = [(f"section {heading['title']}",) for heading in containers.headings(text)]
        for at in (whole, *sections):
            yield at, containers.within(text, at)


def _language(file: str, text: str) -> str | None:
    """As an address names it."""
    language = language_of(file, text) or _DATA.get(PurePosixPath(file).suffix)
    return "script" if language == "javascript" else language
