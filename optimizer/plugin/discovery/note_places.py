"""The places in a plugin's files that may hold what a hook printed. Only a run proves one."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from optimizer.errors import BadInput
from optimizer.plugin import frontmatter
from optimizer.plugin.hooks import hook_scripts
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.strings.place import NotFound
from optimizer.plugin.strings.scanner import language_of
from optimizer.plugin.surfaces import containers, splice
from optimizer.plugin.surfaces.surface import KindName, Surface, arrives

Address = tuple[str, ...]
"""A surface's `at`. The empty one is the whole file."""
_MIN_NOTE_CHARACTERS = 12
_MAX_NOTE_FILE_BYTES = 200_000
_MAX_QUOTES_BACK = 20
_MAX_HEREDOC_MARKS = 300
"""Each `<<` that opens no heredoc, such as a shift, costs a search to the end of the file."""
_PROSE_SUFFIXES = (".md", ".txt", ".markdown")
_QUOTE = re.compile(r"(?<!\\)(?:\"\"\"|'''|[\"'`])")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\s*\n\s*")


def note_surfaces(plugin: Plugin, printed: str, kind: KindName) -> Iterator[Surface]:
    """Each place whose text is in `printed`."""
    scripts = set(hook_scripts(plugin))
    for file, content in plugin.files.items():
        if content.link or len(content.data) > _MAX_NOTE_FILE_BYTES:
            continue
        for at in _addresses(plugin, file, printed, is_run=file in scripts):
            surface = Surface(kind=kind, file=file, at=at)
            with contextlib.suppress(BadInput):
                if _is_printed(splice.read(content.data, surface), printed):
                    yield surface


def is_part(surface: Surface) -> bool:
    """Whether it is a string in a script, which may be no more than a label."""
    return any(layer.partition(" ")[0] in containers.PARTS for layer in surface.at)


def _is_printed(value: str, printed: str) -> bool:
    without_variables = re.sub(r"\$\S+", "", value.strip())
    return len(without_variables) >= _MIN_NOTE_CHARACTERS and arrives(value, printed)


def _addresses(plugin: Plugin, file: str, printed: str, *, is_run: bool) -> Iterator[Address]:
    """Only a script that a hook may run is taken apart, since a plugin can bundle much code."""
    text = plugin.text(file)
    suffix = PurePosixPath(file).suffix
    if suffix in _PROSE_SUFFIXES:
        yield ("body",) if frontmatter.block(text) else ()
        return
    yield ()
    if file in plugin.hook_files:
        for outer, command in containers.each(text, "command"):
            for inner in _shell_addresses(command, printed):
                yield (outer, *inner)
    elif text.lstrip().startswith("{"):
        yield from _json_addresses(text)
    elif is_run and (language := language_of(file, text)):
        yield from _part_addresses(text, "js" if language == "javascript" else language, printed)
    elif text.count("<<") <= _MAX_HEREDOC_MARKS:
        yield from _shell_addresses(text, printed) if is_run else _command_addresses(text)


def _shell_addresses(script: str, printed: str) -> Iterator[Address]:
    yield from _command_addresses(script)
    yield from _part_addresses(script, "shell", printed)
    if any(key in script for key in containers.JSON_KEYS.values()):
        yield from _escaped_addresses(script, printed)


def _escaped_addresses(script: str, printed: str) -> Iterator[Address]:
    """A shell has no JSON writer, so a script may paste its strings into a JSON one."""
    for number, part in enumerate(containers.PARTS["shell"](script), 1):
        with contextlib.suppress(NotFound):
            value = containers.json_escaped(part.value, "").value
            if _is_printed(value, printed):
                yield (f"shell {number}", "escaped", *_whole_sentences(value))


def _command_addresses(script: str) -> Iterator[Address]:
    for container in ("heredoc", "echo", "stderr"):
        for outer, value in containers.each(script, container):
            for inner in _json_addresses(value) or [()]:
                yield (outer, *inner)


def _json_addresses(text: str) -> list[Address]:
    found = [address for key in containers.JSON_KEYS for address, _ in containers.each(text, key)]
    return [(address.removesuffix(" 1"),) for address in found]


def _part_addresses(script: str, language: str, printed: str) -> Iterator[Address]:
    for number, part in enumerate(containers.PARTS[language](script), 1):
        outer = f"{language} {number}"
        if _is_printed(part.value, printed):
            yield (outer, *_whole_sentences(part.value))
        else:
            yield from ((outer, *inner) for inner in _json_addresses(part.value))


def _whole_sentences(part: str) -> Address:
    """Leaves out the ends of sentences that go on in a computed value, if anything is left."""
    text = part.strip()
    breaks = [found for found in _BETWEEN_SENTENCES.finditer(text) if found.end() < len(text)]
    at = []
    if breaks and (text[0].islower() or text[0] in ".,;:)。、"):
        at.append(f"after {text[: breaks[0].start()]}")
    is_open = part.endswith((" ", ":", "(", "=")) and text[-1] not in ".!?。！？"
    if len(breaks) > len(at) and is_open:
        at.append(f"before {text[breaks[-1].end() :]}")
    with contextlib.suppress(NotFound):
        if len(containers.within(part, tuple(at)).value) >= _MIN_NOTE_CHARACTERS:
            return tuple(at)
    return ()


def pointed_surfaces(plugin: Plugin, file: str, start: str, kind: KindName) -> Iterator[Surface]:
    """The quoted strings in a file that hold the text which the user pointed at."""
    if file not in plugin.files:
        raise BadInput(
            f"{plugin.root / file}: is no file of the plugin; "
            "give its path from the plugin's folder"
        )
    text = plugin.text(file)
    position = text.find(start)
    if position < 0:
        raise BadInput(
            f"{plugin.root / file}: does not hold that text; "
            "give a few words of the note as they stand there"
        )
    layers = ["shell-after", "string-after"]
    if language_of(file, text) or file.endswith(".json"):
        layers.reverse()
    # The nearest quote may be one inside the note, so earlier ones are tried too.
    quotes = list(_QUOTE.finditer(text[:position]))
    for quote in reversed(quotes[-_MAX_QUOTES_BACK:]):
        anchor = _anchor(text, quote.start())
        for container in layers:
            surface = Surface(kind=kind, file=file, at=(f"{container} {anchor}",))
            with contextlib.suppress(BadInput):
                if start in splice.read(plugin.files[file].data, surface):
                    yield surface


def _anchor(text: str, position: int) -> str:
    """The text just before `position`: its line, or as much more as it takes to occur no sooner."""
    before = text[:position].rstrip()
    last_line = before.rpartition("\n")[2].lstrip()
    for length in range(max(1, len(last_line)), len(before) + 1):
        anchor = before[-length:]
        if text.find(anchor) == len(before) - length:
            return anchor
    return ""
