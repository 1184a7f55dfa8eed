"""A plugin's files that hold held-out tasks, found by their text, so that no cell can read them."""

import codecs
import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from optimizer.errors import BadInput
from optimizer.files.workbook import is_workbook, read_workbook
from optimizer.plugin.dependencies import SCRIPTS
from optimizer.plugin.layout import ENTRY, MANIFEST, instruction_files
from optimizer.plugin.mcp import declaring_files
from optimizer.plugin.plugin import Plugin
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import Task

MIN_CHARACTERS = 20
"""Of held-out tasks in one file. Less, such as "run the tests", is there by chance."""
_CODE_POINT = re.compile(r"\\u([0-9a-fA-F]{4})")
_ESCAPED_SPACE = re.compile(r"\\+[nrt]")
_WORD = re.compile(r"\w+")


def withholding(snapshot: Snapshot, held_out: Iterable[Task]) -> Snapshot:
    """The same snapshot, whose plugin and rivals install no such file."""
    by_longest_word = defaultdict(set)
    for task in held_out:
        for words in filter(None, map(_words, task.messages)):
            by_longest_word[max(words, key=len)].add(f" {' '.join(words)} ")
    if not by_longest_word:
        return snapshot

    def holds_tasks(name: str, data: bytes) -> bool:
        words = _words(_text(name, data))
        text = f" {' '.join(words)} "
        found = 0
        for word in by_longest_word.keys() & words:
            found += sum(len(task.strip()) for task in by_longest_word[word] if task in text)
            if found >= MIN_CHARACTERS:
                return True
        return False

    def without_them(plugin: Plugin) -> Plugin:
        others = plugin.files.keys() - _loaded(plugin)
        names = {name for name in others if holds_tasks(name, plugin.files[name].data)}
        names -= _used_by_programs(plugin) if names else set()
        return replace(plugin, withheld=plugin.withheld | names) if names else plugin

    before = [snapshot.plugin, *snapshot.rivals]
    after = list(map(without_them, before))
    if not any(plugin.withheld for plugin in after):
        return snapshot
    return replace(snapshot, plugin=after[0], rivals=tuple(after[1:]))


def _words(text: str) -> list[str]:
    """The same whether JSON, YAML, CSV or Markdown has quoted, escaped or wrapped the text."""
    text = _CODE_POINT.sub(lambda found: chr(int(found[1], 16)), text)
    return _WORD.findall(_ESCAPED_SPACE.sub(" ", text).casefold())


def _text(name: str, data: bytes) -> str:
    if is_workbook(data):
        with contextlib.suppress(BadInput):
            sheets = read_workbook(data, name).sheets
            return " ".join(cell for sheet in sheets for row in sheet.rows for cell in row)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    if b"\0" in data:
        return ""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _loaded(plugin: Plugin) -> set[str]:
    """What Claude Code loads, which is the very thing that is measured."""
    names = {MANIFEST, ENTRY, *plugin.skills.values(), *plugin.commands.values()}
    names.update(plugin.agents.values(), plugin.hook_files, declaring_files(plugin))
    names.update(surface.file for surface in plugin.surfaces.values())
    if plugin.layout == "project":
        names.update(instruction_files(plugin.files))
        names.update(name for name in plugin.files if name.startswith(".claude/rules/"))
    return names


def _used_by_programs(plugin: Plugin) -> set[str]:
    """What a hook or a server names at any remove, such as a list of phrases to react to."""
    by_mention = defaultdict(list)
    for name in plugin.files:
        path = PurePosixPath(name)
        by_mention[path.name].append(name)
        if name.endswith(SCRIPTS):  # An import leaves the suffix out.
            by_mention[path.stem].append(name)
    used = [*plugin.hook_files, *declaring_files(plugin)]
    for name in used:  # The list grows as it is read.
        if name in plugin.files and not name.endswith(".md"):
            text = plugin.text(name)
            for mention in re.findall(r"[\w.-]+", text) + _WORD.findall(text):
                used += by_mention.pop(mention, [])
    return set(used)
