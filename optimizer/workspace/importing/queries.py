"""Labelled queries from other tools. Messages give the row and never its text."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.as_typed import Altered
from optimizer.workspace.importing.formats import read_rows
from optimizer.workspace.importing.labels import (
    COLUMNS,
    NOTHING,
    READ,
    SPLITS,
    ImportRow,
    ImportSource,
    is_name,
    meaning,
    normalised,
    polarity,
    shown,
)
from optimizer.workspace.task import MAX_TASKS
from optimizer.workspace.typed_commands import TYPED_COMMAND, is_typed_command

_NULLABLE = ("expects", "subject")


@dataclass(frozen=True)
class Query:
    where: str
    text: str
    positive: bool
    held_out: bool | None = None
    level: str | None = None
    group: str | None = None
    """Shared by near-duplicates, once they are split."""
    expects: tuple[str, ...] = ()
    """Any one of these should be called. On a negative, they are the siblings that should."""
    forbids: tuple[str, ...] = ()
    """What a negative must not call. With none named, that is whatever is tuned."""

    @property
    def normalised(self) -> str:
        return " ".join(self.text.casefold().split())


@dataclass
class Imported:
    queries: list[Query] = field(default_factory=list)
    not_carried: list[str] = field(default_factory=list)


def read_queries(path: Path, skills: Mapping[str, str], tuned: Collection[str] = ()) -> Imported:
    """`skills` maps each name that a skill, agent or tool answers to onto what it means.

    `tuned` holds those of its values whose wording is tuned, if that is known.
    """
    source = ImportSource(path, skills)
    rows = read_rows(source)
    if len(rows) > MAX_TASKS:
        raise BadInput(
            f"{path}: holds {len(rows):,} queries, and the limit is {MAX_TASKS:,}; import a sample"
        )
    queries = []
    unused: list[str] = []
    for row in rows if _titles_split(rows) else map(_without_split, rows):
        query = _query(row, source, unused)
        if is_typed_command(query.text, skills):
            source.not_carried.append(f"{row.where}: {TYPED_COMMAND}")
        else:
            queries.append(query)
    if not queries:
        raise BadInput(
            f"{path}: holds no labelled query; give each a `query` and a `should_trigger`. "
            + " ".join(source.not_carried[:3])
        )
    if unused:
        names = dict.fromkeys(name if is_name(name) else "(not shown)" for name in unused)
        source.not_carried.append(f"{path}: the fields {', '.join(names):.200}")
    tuned = tuned or set(skills.values())
    own = _own(queries, tuned)
    return Imported([_settled(query, own, tuned) for query in queries], source.not_carried)


def _titles_split(rows: list[ImportRow]) -> bool:
    """Whether titles divide the rows in two. "Test cases" with no "Train" beside it does not."""
    names = {row.section.split for row in rows}
    sides = {SPLITS.get(name or "") for name in names}
    return True in sides and (False in sides or (None in sides and "test" not in names))


def _without_split(row: ImportRow) -> ImportRow:
    return replace(row, section=replace(row.section, split=None))


def _query(row: ImportRow, source: ImportSource, unused: list[str]) -> Query:
    """The names of the fields that it does not read are added to `unused`."""
    where = row.where
    values = _by_column(row.fields, unused)
    text = _text(where, _first(values["query"], unused), source)
    positive, expects, forbids = _label(row, values, source, unused)
    split = normalised(_first(values["split"], unused)) or row.section.split or ""
    level = normalised(_first(values["level"], unused))
    if split and split not in SPLITS:
        raise BadInput(f"{where}: the split is {_cell(row, 'split')}; use train or test")
    if level and level.removeprefix("l") not in ("1", "2", "3"):
        raise BadInput(f"{where}: the level is {_cell(row, 'level')}; use L1, L2 or L3")
    return Query(
        where=where,
        text=text,
        positive=positive,
        held_out=SPLITS.get(split),
        level=f"L{level[-1]}" if level else None,
        expects=tuple(dict.fromkeys(expects)),
        forbids=tuple(dict.fromkeys(forbids)),
    )


def _cell(row: ImportRow, column: str) -> str:
    return shown(next(value for key, value in row.fields.items() if normalised(key) == column))


def _by_column(fields: Mapping[str, Any], unused: list[str]) -> dict[str, dict[str, Any]]:
    """Each column's fields, by name. Empty ones are dropped, but a null skill says something."""
    named = {normalised(key): value for key, value in fields.items()}
    unused += [name for name in named if name not in READ and _is_filled(named[name])]
    return {
        column: {
            name: named[name]
            for name in names
            if name in named
            and (_is_filled(named[name]) or (named[name] is None and column in _NULLABLE))
        }
        for column, names in COLUMNS.items()
    }


def _is_filled(value: Any) -> bool:
    return value is not None and bool(str(value).strip())


def _first(fields: dict[str, Any], unused: list[str]) -> Any:
    unused += list(fields)[1:]
    return next(iter(fields.values()), None)


def _text(where: str, value: Any, source: ImportSource) -> str:
    if not isinstance(value, str):
        raise BadInput(f"{where}: has no query; put the user's words under `query`, in quotes")
    if isinstance(value, Altered):
        if value.surely:
            raise BadInput(f"{where}: the query is not as it was typed: {value.why}")
        source.not_carried.append(f"{where}: {value.why} if that is part of the query")
    text = value.replace("\r\n", "\n").strip()
    return text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair.


def _label(
    row: ImportRow, values: dict[str, dict[str, Any]], source: ImportSource, unused: list[str]
) -> tuple[bool, list[str], list[str]]:
    """Whether the row is a positive, what it expects, and what it forbids."""
    label = _first(values["label"], unused)
    positive = row.section.positive if label is None else polarity(label)
    expected = dict(values["expects"])
    if label is not None and polarity(label) is None:
        # As in `expected: draw` or `expected: none`.
        if not all(meaning(name, source.skills) for name in _names(label)):
            raise BadInput(
                f"{row.where}: the label is neither true nor false; "
                "use true, false, yes, no, 1 or 0"
            )
        expected["label"] = label
    if positive is None and not expected:
        expected = values["subject"]
    # An unknown name is an error only where the row would otherwise ask for something else.
    vital = [key for key in expected if positive is None or (positive and "_skill" in key)]
    expects = _resolved(row.where, expected, vital, source, unused)
    forbidden = values["forbids"]
    says_no = positive is False or (positive is None and not expects)
    forbids = _resolved(row.where, forbidden, forbidden if says_no else (), source, unused)
    if positive is None and not expected and not forbids:
        raise BadInput(
            f"{row.where}: has no label; add `should_trigger`, true or false, "
            "or the expected skill, or `none` for no skill"
        )
    if positive is None:
        positive = bool(expects)

    subjects = _resolved(row.where, values["subject"], (), source, unused)
    if not subjects and (titled := meaning(row.section.subject or "", source.skills)):
        subjects = [titled]
    if len(set(source.skills.values())) == 1:  # Then it goes without saying.
        subjects = []
    if positive:
        return True, expects or subjects, forbids
    return False, [name for name in expects if name not in subjects], forbids or subjects


def _names(value: Any) -> list[str]:
    """The names in a list, or in a cell such as "draw, paint" or "draw or paint"."""
    parts = value if isinstance(value, list) else re.split(r"[,;|\n]| or | / ", str(value))
    names = [str(part).strip().strip("[]`'\"").strip() for part in parts]
    return [name for name in names if name and normalised(name) not in NOTHING]


def _resolved(
    where: str,
    fields: dict[str, Any],
    vital: Collection[str],
    source: ImportSource,
    unused: list[str],
) -> list[str]:
    """What the names in these fields mean. An unknown one is refused in a `vital` field."""
    found = []
    for key, value in fields.items():
        for name in _names(value):
            if meant := meaning(name, source.skills):
                found.append(meant)
            elif key in vital:
                verb = "forbids" if key in COLUMNS["forbids"] else "expects"
                known = ", ".join(sorted(set(source.skills.values())))
                raise BadInput(f"{where}: {verb} the skill {shown(name)}; the plugin has {known}")
            elif key in COLUMNS["subject"]:
                unused.append(key)
            else:
                source.not_carried.append(f"{where}: its {key} {shown(name)}, which is unknown")
    return found


def _own(queries: list[Query], tuned: Collection[str]) -> set[str]:
    """What the file's labels are about."""
    if len(tuned) == 1:
        return set(tuned)
    return {name for query in queries if query.positive for name in query.expects if name in tuned}


def _settled(query: Query, own: set[str], tuned: Collection[str]) -> Query:
    """Tells a sibling that should be called from a tuned skill that should not."""
    if query.positive:
        for_a_sibling = query.expects and not any(name in tuned for name in query.expects)
        if for_a_sibling and any(name in tuned for name in query.forbids):
            query = replace(query, positive=False)
        else:
            query = replace(query, forbids=())
    elif not query.forbids:
        siblings = tuple(name for name in query.expects if name not in own)
        forbids = tuple(name for name in query.expects if name in own)
        query = replace(query, expects=siblings, forbids=forbids)
    return query
