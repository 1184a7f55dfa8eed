"""Rows from JSON or YAML: records, and lists whose keys say what their queries are."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.schema import MAX_DEPTH, as_list
from optimizer.workspace.importing.labels import (
    NOTHING,
    ImportRow,
    ImportSource,
    Section,
    is_name,
    meaning,
    normalised,
    two_readings,
    under,
)

_QUERIES = re.compile(
    r"((test|eval|user|example|trigger)_)?(queries|prompts|phrases|utterances|examples|requests|inputs)"
)


def record_rows(parsed: Any, source: ImportSource) -> Iterator[ImportRow]:
    walk = _Walk(source)
    if isinstance(parsed, list):
        yield from walk.entries(parsed, Section(), None, 0)
    elif isinstance(parsed, dict):
        yield from walk.mapping(parsed, Section(), 0)


def record_row(
    where: str, item: Any, section: Section, source: ImportSource
) -> Iterator[ImportRow]:
    """The row of one entry, unless it is empty or about something else."""
    if not source.has_query(item) and (section.positive is not None or section.shared):
        if isinstance(item, dict):
            raise BadInput(
                f"{where}: has no query; put text that holds `: ` in quotes, or under `query`"
            )
        yield ImportRow(where, {"query": item}, section)
    elif not isinstance(item, dict):
        raise BadInput(f'{where}: has no label; write {{"query": "...", "should_trigger": true}}')
    elif "task" in item and any(isinstance(item.get(key), list) for key in ("expect", "absent")):
        named = {key: _skills_checked(item.get(key), source.skills) for key in ("expect", "absent")}
        if any(named.values()):  # One of `reach`'s trigger evals. Its `agent` is the one who asks.
            calls = {"expect_skill": named["expect"], "forbid_skill": named["absent"]}
            yield ImportRow(where, item | dict.fromkeys(named, "") | calls, section)
        else:
            source.not_carried.append(f"{where}: it is about none of the plugin's skills")
    elif any(map(normalised, item.values())):
        yield ImportRow(where, item, section)


class _Walk:
    def __init__(self, source: ImportSource) -> None:
        self.source = source
        self.numbers = count(1)

    def entries(
        self, items: list[Any], section: Section, title: str | None, depth: int
    ) -> Iterator[ImportRow]:
        """Rows are numbered through the file, or within their list if it has a `title`."""
        groups = [item for item in items if isinstance(item, dict)]
        naming = {key for group in groups for key in self._naming(group)}
        for number, item in enumerate(items, 1):
            place = f"{number} of {title}" if title else next(self.numbers)
            is_group = isinstance(item, dict) and not self.source.has_query(item)
            if is_group and self._holds_rows(item, depth):
                yield from self.mapping(item, section, depth + 1, naming)
            else:
                yield from record_row(
                    f"{self.source.path}, row {place}", item, section, self.source
                )

    def mapping(
        self, fields: dict[Any, Any], outer: Section, depth: int, naming: Collection[Any] = ()
    ) -> Iterator[ImportRow]:
        """`naming` holds the keys under which the groups beside this one name their skills."""
        unread = []
        outer, read = self._opened(fields, outer, naming, depth)
        sections = self._sections(fields, outer)
        for key, value in fields.items():
            section = sections[key]
            records = isinstance(value, list) and any(isinstance(item, dict) for item in value)
            is_titled = key in self.source.skills or _QUERIES.fullmatch(normalised(key))
            if isinstance(value, list) and is_titled and not records and section.positive is None:
                records = bool(section.subject or section.shared)
                section = replace(section, shared=(("skill", section.subject), *section.shared))
            if isinstance(value, list) and (records or section.positive is not None):
                title = key if section != outer and is_name(key) else None
                if depth == 0 or section != outer or self._holds_rows(value, depth):
                    yield from self.entries(value, section, title, depth)
                    continue
            if isinstance(value, dict) and self._holds_rows({key: value}, depth):
                yield from self.mapping(value, section, depth + 1)
            elif key not in ("version", *read):
                unread.append(key if is_name(key) else "(not shown)")
        if unread:
            level = "key" if depth else "top-level"
            names = ", ".join(dict.fromkeys(unread))
            self.source.not_carried.append(f"{self.source.path}: the {level} {names:.200}")

    def _naming(self, fields: dict[Any, Any]) -> list[Any]:
        naming = [key for key in fields if meaning(str(fields[key])[:200], self.source.skills)]
        return [key for key in naming if key != "plugin" and not self.source.role(key)]

    def _opened(
        self, fields: dict[Any, Any], outer: Section, naming: Collection[Any], depth: int
    ) -> tuple[Section, list[Any]]:
        """What a group's own fields say of all its rows, and the keys of those that do."""
        plain = {key: each for key, each in fields.items() if not isinstance(each, list | dict)}
        roles = {key: self.source.role(key) for key in plain}
        owners = [key for key in plain if roles[key] == "about" and plain[key]]
        owners = owners or [key for key in plain if key in (*naming, *self._naming(plain))]
        if len({plain[key] for key in owners}) > 1:
            one, other = "name what its queries are about", "the group's other name may"
            raise two_readings(str(self.source.path), normalised(owners[0]), one, other, "about")
        shared = {
            key: value
            for key, value in plain.items()
            if key not in owners and (roles[key] or (depth and is_name(value)))
        }
        subject = str(plain[owners[0]]) if owners else outer.subject
        section = replace(outer, subject=subject, shared=(*outer.shared, *shared.items()))
        return section, [*owners, *shared]

    def _sections(self, fields: dict[Any, Any], outer: Section) -> dict[Any, Section]:
        sections = {key: under(str(key), outer, self.source.skills) for key in fields}
        has_negatives = any(section.positive is False for section in sections.values())
        by_skill = any(key in self.source.skills for key in fields)
        for key in fields:
            # Alone, `triggers` is as often a list of keywords.
            if has_negatives and normalised(key) in ("trigger", "triggers"):
                sections[key] = replace(outer, positive=True)
            elif normalised(key) in NOTHING:
                sections[key] = replace(outer, positive=False)
            elif by_skill and sections[key] == outer and isinstance(fields[key], dict):
                sections[key] = replace(outer, subject=str(key))
        return sections

    def _holds_rows(self, value: Any, depth: int) -> bool:
        """Whether there is a labelled list or a record with a query anywhere in it."""
        if depth > MAX_DEPTH:
            raise BadInput(f"{self.source.path}: nests deeper than {MAX_DEPTH} levels; flatten it")
        if isinstance(value, list):
            return any(self.source.has_query(v) or self._holds_rows(v, depth + 1) for v in value)
        if not isinstance(value, dict):
            return False
        sections = self._sections(value, Section())
        return any(
            (sections[key].positive is not None and isinstance(inner, list | dict))
            or (isinstance(inner, list) and _QUERIES.fullmatch(normalised(key)))
            or self._holds_rows(inner, depth + 1)
            for key, inner in value.items()
        )


def _skills_checked(checks: Any, skills: Mapping[str, str]) -> list[str]:
    paths = [str(check.get("path")) for check in as_list(checks) if isinstance(check, dict)]
    names = [re.sub(r"/SKILL\.md$|\.md$", "", path).rpartition("/")[2] for path in paths]
    # A bare skill has no folder in its path.
    return [next(iter(skills)) if n == "SKILL" else n for n in names if n in ("SKILL", *skills)]
