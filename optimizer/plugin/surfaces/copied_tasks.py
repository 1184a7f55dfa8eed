"""Whether a wording copies from the tasks, as opposed to speaking the language of its domain."""

import re
from collections import Counter
from collections.abc import Sequence

from optimizer.files.words import runs, spaced_part, spelled, words
from optimizer.plugin import frontmatter
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Wording

COPIED_WORDS = 6
TASKS_FOR_A_TERM = 3
"""A name in this many tasks belongs to the domain. Two could be a positive and its near miss."""
_IDENTIFIER = re.compile(
    r"--[a-z][\w-]{2,}|\w+(?:[._/]\w{2,})+|\b[a-z]{2,}[A-Z]\w+|\b[A-Z][a-z]+[A-Z][a-z]+\w*"
)
_PROSE = re.compile(r"[^\W\d_]+/[^\W\d_]+|[\d./]+")
"""Such as `and/or`, `CI/CD` and `3.11`."""
_NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}")
_HOUSEHOLD_NAMES = frozenset(
    """github gitlab javascript typescript postgresql powershell powerpoint websocket youtube
    linkedin wordpress macos node.js next.js vue.js readme.md claude.md agents.md package.json
    pyproject.toml requirements.txt""".split()
)
_DOCUMENTS = (".md", ".mdx", ".rst", ".txt")


def why_copied(wording: Wording, plugin: Plugin, tasks: Sequence[str]) -> str | None:
    own = "\n".join([*plugin.baseline.values(), *map(plugin.text, plugin.skills.values())])
    phrases = {phrase for task in tasks for phrase in runs(task, COPIED_WORDS)}
    tasks_with = Counter(name for task in tasks for name in _identifiers(task))
    for surface, text in wording.items():
        shared = runs(text, COPIED_WORDS) & phrases
        if shared and (copied := shared - runs(own, COPIED_WORDS)):
            return _reason(surface, f'phrase "{spelled(min(copied))}"')
        for name in sorted(_identifiers(text) & tasks_with.keys()):
            if not _is_vocabulary(name, tasks_with[name], own, plugin):
                return _reason(surface, f"identifier {name}")
    return None


def _reason(surface: str, what: str) -> str:
    return f"{surface} copies the {what} from a task; state the general case"


def _identifiers(text: str) -> set[str]:
    found = _IDENTIFIER.findall(spaced_part(text))
    return {name for name in found if not _PROSE.fullmatch(name)}


def _is_vocabulary(name: str, tasks: int, own: str, plugin: Plugin) -> bool:
    if name.casefold() in _HOUSEHOLD_NAMES:
        return True
    documents = [plugin.text(file) for file in plugin.files if file.endswith(_DOCUMENTS)]
    if any(name.casefold() in text.casefold() for text in (own, *documents)):
        return True
    if not name.isalnum():
        return False  # A file, a path, a flag or a variable, which tasks on one project share.
    if tasks >= TASKS_FOR_A_TERM:
        return True
    parts = [part.lower() for part in _NAME_PART.findall(name)]
    if not parts:
        return False
    # A skill that is about views may name a kind of view, such as `ScrollView`.
    subject = " ".join(
        frontmatter.field(plugin.text(file), "description") for file in plugin.skills.values()
    )
    return _speaks_of(subject, parts[-1]) or all(_speaks_of(own, part) for part in parts)


def _speaks_of(text: str, word: str) -> bool:
    return not {word, f"{word}s", f"{word}ing"}.isdisjoint(words(text))
