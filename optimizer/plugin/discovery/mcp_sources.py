"""Find in a plugin's files the texts that its MCP servers send, and prove that a change arrives."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from optimizer.files.text import MAX_TEXT_BYTES
from optimizer.plugin.mcp import CUT_MARK, ServerTexts, is_prefix
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import named_strings
from optimizer.plugin.surfaces.kinds.mcp import plain
from optimizer.plugin.surfaces.surface import PLACEHOLDER, KindName, Surface, Wording

MAX_PROOF_RUNS = 12
_MAX_PLACES_A_TEXT = 8
_MIN_PART_CHARACTERS = 20
"""A string that is only a part of what is sent must be this long to count."""
_START_CHARACTERS = 200
_DEPENDENCIES = frozenset({"node_modules", "site-packages"})
_PROOF = 'Proof {}: "a", it\'s `b`, ${{c d}}, {{1+1}}, 5% and a \\n, all as text.'
AskServers = Callable[[Plugin, Wording], ServerTexts]


@dataclass(frozen=True)
class TextSource:
    """A text of a file that reads like all or a part of what a server sent."""

    file: str
    at: tuple[str, ...]
    text: str
    owners: tuple[str, ...]
    """The tools, or the servers' prefixes, for which such a text is sent."""

    def surface(self, owner: str) -> Surface:
        kind: KindName = "mcp_instructions" if is_prefix(owner) else "mcp_description"
        return Surface(kind=kind, file=self.file, at=self.at, of=owner)


def sources(plugin: Plugin, served: ServerTexts) -> list[TextSource]:
    sent = {owner: plain(text) for owner, text in served.texts.items() if text}
    found: list[TextSource] = []
    counts: Counter[str] = Counter()
    for file in _searchable(plugin):
        taken: list[range] = []
        for at, place in named_strings.places(file, plugin.text(file)):
            parts = [plain(part) for part in PLACEHOLDER.split(place.value)]
            owners = [
                owner
                for owner, text in sent.items()
                if _is_in(parts, text) and counts[owner] < _MAX_PLACES_A_TEXT
            ]
            if owners and not any(place.start in span for span in taken):
                taken.append(range(place.start, place.end))
                counts.update(owners)
                found.append(TextSource(file, at, place.value, tuple(owners)))
    return found


def _searchable(plugin: Plugin) -> Iterator[str]:
    """Code and data come before documents, and tests last, since those often quote the text."""
    for name in sorted(plugin.files, key=lambda name: ("test" in name, name.endswith(".md"))):
        file = plugin.files[name]
        is_dependency = not _DEPENDENCIES.isdisjoint(name.split("/"))
        if file.link or is_dependency or len(file.data) > MAX_TEXT_BYTES or b"\0" in file.data:
            continue
        if plugin.text(name).encode() == file.data:  # It is UTF-8.
            yield name


def _is_in(parts: Sequence[str], sent: str) -> bool:
    """`parts` are a text's stretches between its placeholders."""
    if sum(map(len, parts)) < min(_MIN_PART_CHARACTERS, len(sent)):
        return False
    if sent.endswith(plain(CUT_MARK)):
        return max(parts, key=len)[:_START_CHARACTERS] in sent
    return all(part in sent for part in parts)


def proven(
    plugin: Plugin, served: ServerTexts, found: Sequence[TextSource], ask: AskServers
) -> list[Surface]:
    """The sources whose changed text, awkward characters and all, reaches the model.

    All are changed at once. If that breaks a server, they are halved until the culprit is alone.
    """
    arrived: dict[int, Surface] = {}
    batches = [list(range(len(found)))] if found else []
    for batch in itertools.islice(batches, MAX_PROOF_RUNS):  # The list grows as it is read.
        surfaces = {str(number): found[number].surface(found[number].owners[0]) for number in batch}
        # The proof goes first, since a long text loses its end.
        wording = {str(number): f"{_PROOF.format(number)} {found[number].text}" for number in batch}
        now = ask(replace(plugin, surfaces=surfaces), wording).texts
        if not served.texts.keys() <= now.keys():
            if len(batch) > 1:
                batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            continue
        for number in batch:
            owners = [each for each in found[number].owners if _PROOF.format(number) in now[each]]
            if owners:
                arrived[number] = found[number].surface(owners[0])
    return [arrived[number] for number in sorted(arrived)]
