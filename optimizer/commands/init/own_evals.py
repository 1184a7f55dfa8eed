"""The labelled queries that a plugin already has. What cannot be used is a note, never an error."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.plugin.plugin import Plugin
from optimizer.workspace.importing.queries import Imported, Query

_FOLDERS = ("evals", "eval", "tests/evals", "test/evals")
_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".csv", ".tsv", ".md", ".xlsx")
_NAME_IN_EVALS = re.compile(r"trigger|eval|quer|promptfoo", re.IGNORECASE)
# Among a skill's own files, only a name that can mean little else.
_NAME_ELSEWHERE = re.compile(r"trigger.?(eval|quer|test)|eval.?(quer|set)|promptfoo", re.IGNORECASE)


def own_queries(
    plugin: Plugin,
    targets: Sequence[str],
    read: Callable[[Path, str | None], Imported],
    notes: list[str],
    say: Callable[[str], None],
) -> list[Query]:
    """Those of the whole plugin, and those kept beside each of the skills in `targets`."""
    queries: list[Query] = []
    used = []
    found: list[str] = []
    for path, skill in _sources(plugin, targets, found):
        try:
            imported = read(path, skill)
        except BadInput as error:
            found.append(str(error).rstrip(". "))
            continue
        found += imported.not_carried
        queries += imported.queries
        used.append(path.relative_to(plugin.root).as_posix())
    if used:
        source = used[0] if len(used) == 1 else f"{used[0]} and {len(used) - 1} more"
        say(f"Found {len(queries)} labelled queries in {source}.")
    queries = _without_contradictions(queries, found)
    notes += _merged(found)
    return queries


def _merged(notes: Sequence[str]) -> Iterator[str]:
    """Notes that differ only in their place, as one."""
    places = defaultdict(list)
    for note in notes:
        place, _, text = note.partition(": ")
        places[text].append(place)
    for text, (first, *others) in places.items():
        yield f"{first} and {len(others)} more: {text}" if others else f"{first}: {text}"


def _sources(
    plugin: Plugin, targets: Sequence[str], notes: list[str]
) -> Iterator[tuple[Path, str | None]]:
    """Each file or folder of cases, and the one skill among several that it is about."""
    # A project's top level holds the evals of its own code.
    top = plugin.root / ".claude" if plugin.layout == "project" else plugin.root
    homes: dict[Path, str | None] = {top: None}
    for skill, file in plugin.skills.items():
        if skill in targets and file.endswith("/SKILL.md"):
            homes[(plugin.root / file).parent] = skill
    if top != plugin.root and any(plugin.root.glob("evals/*/graders")):
        yield plugin.root / "evals", None
    for home, owner in homes.items():
        paths = list(_eval_files(home))
        evals = home / "evals"
        if evals.is_dir() and not any(path.is_relative_to(evals) for path in paths):
            notes.append(
                f"{evals}: no labelled queries were found there; name them with `init --import`"
            )
        for path in paths:
            about = owner or _skill_named(path.relative_to(home), plugin)
            if about is None or about in targets:
                yield path, about if len(plugin.skills) > 1 else None


def _eval_files(home: Path) -> Iterator[Path]:
    if any(home.glob("evals/*/graders")):
        yield home / "evals"
    for folder in _FOLDERS:
        yield from _matching(home, f"{folder}/*", _NAME_IN_EVALS)
        yield from _matching(home, f"{folder}/*/*", _NAME_ELSEWHERE)
    yield from _matching(home, "*", _NAME_ELSEWHERE)
    yield from _matching(home, "tests/*", _NAME_ELSEWHERE)


def _matching(home: Path, pattern: str, name: re.Pattern[str]) -> list[Path]:
    paths = sorted(home.glob(pattern))
    return [path for path in paths if path.suffix.lower() in _SUFFIXES and name.search(path.stem)]


def _skill_named(path: Path, plugin: Plugin) -> str | None:
    """As in `evals/save/trigger-eval.json` or `evals/trigger-eval-save.json`."""
    for skill in sorted(plugin.skills, key=len, reverse=True):
        rest = re.sub(rf"^{re.escape(skill)}[-_.]|[-_.]{re.escape(skill)}$", "", path.stem)
        if path.parent.name == skill or (rest != path.stem and _NAME_ELSEWHERE.search(rest)):
            return skill
    return None


def _without_contradictions(queries: list[Query], notes: list[str]) -> list[Query]:
    """One skill's negative is often its sibling's positive, which then says both."""
    by_text = defaultdict(list)
    for query in queries:
        by_text[query.normalised].append(query)
    kept = []
    for query in queries:
        opposed = [each for each in by_text[query.normalised] if each.positive != query.positive]
        forbids_a_sibling = all(
            each.forbids and set(each.forbids).isdisjoint(query.expects) for each in opposed
        )
        if not opposed or (query.positive and forbids_a_sibling):
            kept.append(query)
        else:
            notes.append(f"{query.where}: {opposed[0].where} gives it the opposite label")
    return kept
