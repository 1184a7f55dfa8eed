"""Rows from JSON or YAML: records, and lists whose keys say what their queries are."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.schema import MAX_DEPTH
from optimizer.workspace.importing.labels import (
    COLUMNS,
    NOTHING,
    ImportRow,
    ImportSource,
    Section,
    is_name,
    meaning,
    normalised,
    under,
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
    if section.positive is not None and not _has_query(item):
        if isinstance(item, dict):
            raise BadInput(
                f"{where}: has no query; put text that holds `: ` in quotes, or under `query`"
            )
        yield ImportRow(where, {"query": item}, section)
    elif not isinstance(item, dict):
        raise BadInput(f'{where}: has no label; write {{"query": "...", "should_trigger": true}}')
    elif "task" in item and any(isinstance(item.get(key), list) for key in ("expect", "absent")):
        if fields := _trigger_eval(item, source.skills):
            yield ImportRow(where, fields, section)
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
        for number, item in enumerate(items, 1):
            place = f"{number} of {title}" if title else next(self.numbers)
            if isinstance(item, dict) and not _has_query(item) and self._holds_rows(item, depth):
                yield from self.mapping(item, section, depth + 1)
            else:
                yield from record_row(
                    f"{self.source.path}, row {place}", item, section, self.source
                )

    def mapping(self, fields: dict[Any, Any], outer: Section, depth: int) -> Iterator[ImportRow]:
        unread = []
        subject_key = self._subject_key(fields)
        if subject_key is not None:
            outer = replace(outer, subject=str(fields[subject_key]))
        sections = self._sections(fields, outer)
        for key, value in fields.items():
            section = sections[key]
            records = isinstance(value, list) and any(isinstance(item, dict) for item in value)
            if isinstance(value, list) and not records and key in self.source.skills:
                section = replace(section, positive=section.positive is not False)
            if isinstance(value, list) and (records or section.positive is not None):
                title = key if section != outer and is_name(key) else None
                if depth == 0 or section != outer or self._holds_rows(value, depth):
                    yield from self.entries(value, section, title, depth)
                    continue
            if isinstance(value, dict) and self._holds_rows({key: value}, depth):
                yield from self.mapping(value, section, depth + 1)
            elif key not in ("version", subject_key):
                unread.append(key if is_name(key) else "(not shown)")
        if unread:
            level = "key" if depth else "top-level"
            names = ", ".join(dict.fromkeys(unread))
            self.source.not_carried.append(f"{self.source.path}: the {level} {names:.200}")

    def _subject_key(self, fields: dict[Any, Any]) -> Any:
        for key, value in fields.items():
            if normalised(key) in COLUMNS["subject"] and meaning(str(value), self.source.skills):
                return key
        return None

    def _sections(self, fields: dict[Any, Any], outer: Section) -> dict[Any, Section]:
        sections = {key: under(str(key), outer, self.source.skills) for key in fields}
        has_negatives = any(section.positive is False for section in sections.values())
        for key in fields:
            # Alone, `triggers` is as often a list of keywords.
            if has_negatives and normalised(key) in ("trigger", "triggers"):
                sections[key] = replace(outer, positive=True)
            elif normalised(key) in NOTHING:
                sections[key] = replace(outer, positive=False)
        return sections

    def _holds_rows(self, value: Any, depth: int) -> bool:
        """Whether there is a labelled list or a record with a query anywhere in it."""
        if depth > MAX_DEPTH:
            raise BadInput(f"{self.source.path}: nests deeper than {MAX_DEPTH} levels; flatten it")
        if isinstance(value, list):
            return any(_has_query(item) or self._holds_rows(item, depth + 1) for item in value)
        if not isinstance(value, dict):
            return False
        sections = self._sections(value, Section())
        return any(
            (sections[key].positive is not None and isinstance(inner, list | dict))
            or self._holds_rows(inner, depth + 1)
            for key, inner in value.items()
        )


def _has_query(item: Any) -> bool:
    return isinstance(item, dict) and any(normalised(key) in COLUMNS["query"] for key in item)


def _trigger_eval(item: Mapping[str, Any], skills: Mapping[str, str]) -> dict[str, Any] | None:
    """One of `reach`'s trigger evals as a row, or None if it is about none of the skills."""
    rest = {key: value for key, value in item.items() if key not in ("expect", "absent") and value}
    expected = _skills_checked(item.get("expect"), skills)
    if expected:
        return {**rest, "should_trigger": True, "expect_skill": expected}
    absent = _skills_checked(item.get("absent"), skills)
    if absent:
        return {**rest, "should_trigger": False, "forbid_skill": absent}
    return None


def _skills_checked(checks: Any, skills: Mapping[str, str]) -> list[str]:
    names = []
    for check in checks if isinstance(checks, list) else ():
        if not isinstance(check, dict):
            continue
        path = re.sub(r"/SKILL\.md$|\.md$", "", str(check.get("path")))
        name = path.rpartition("/")[2]
        if name == "SKILL":  # A bare skill has no folder in its path.
            names.append(next(iter(skills)))
        elif name in skills:
            names.append(name)
    return names
