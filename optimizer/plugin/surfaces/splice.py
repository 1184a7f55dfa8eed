"""Read and replace a surface by its span, so that no other byte of the file changes."""

import re

from optimizer.errors import BadInput
from optimizer.files.text import refuse_large
from optimizer.plugin.strings.place import MASK, NotFound, Place
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.surface import Surface


def read(data: bytes, surface: Surface) -> str:
    _, place = _find(data, surface)
    return place.value


def splice(data: bytes, surface: Surface, value: str) -> bytes:
    text, place = _find(data, surface)
    if value == place.value:
        return data
    written = place.encode(value)
    first_line = text.partition("\n")[0]
    if first_line.endswith("\r"):  # A file with Windows line ends keeps them.
        written = re.sub(r"\r?\n", "\r\n", written)
    return _replaced(text, place, written)


def transplant(data: bytes, source: bytes, surface: Surface) -> bytes:
    """The file with the surface exactly as `source` spells it, quoting and folding included.

    If the surface's container has changed since, only the value is carried over.
    """
    text, place = _find(data, surface)
    source_text, source_place = _find(source, surface)
    if place.encode(MASK) != source_place.encode(MASK):
        return splice(data, surface, source_place.value)
    return _replaced(text, place, source_text[source_place.start : source_place.end])


def masked(data: bytes, surface: Surface) -> bytes:
    """The file with a fixed word for its surface, and so the same whatever the wording is."""
    text, place = _find(data, surface)
    return _replaced(text, place, place.encode(MASK))


def _replaced(text: str, place: Place, written: str) -> bytes:
    return (text[: place.start] + written + text[place.end :]).encode()


def _find(data: bytes, surface: Surface) -> tuple[str, Place]:
    refuse_large(surface.file, len(data))
    try:
        text = data.decode()
        if "\0" in text:  # UTF-16 with no byte-order mark decodes without an error.
            raise UnicodeError
        return text, kind_of(surface).locate(text, surface)
    except UnicodeError:
        raise BadInput(
            f"{surface.file}: is not UTF-8, the only encoding Claude Code reads; save it as UTF-8"
        ) from None
    except NotFound as problem:
        raise BadInput(f"{surface.file}: {problem}") from None
