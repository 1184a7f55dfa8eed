"""Labelled queries from other tools. Messages give the row and never its text."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.text import one_line
from optimizer.workspace.import_formats import COLUMNS, Row, normalised, read_rows
from optimizer.workspace.scenario import MAX_SCENARIOS
from optimizer.workspace.task_text import TYPED_COMMAND, is_typed_command

__all__ = ["Imported", "Query", "Row", "read_queries"]

_YES = ("true", "yes", "y", "1", "1.0", "positive", "trigger", "wahr", "vrai")
_NO = ("false", "no", "n", "0", "0.0", "negative", "no_trigger", "falsch", "faux")
# Each name for a split, and whether it is held out.
_SPLITS = {
    **dict.fromkeys(("train", "training", "dev", "run", "run_set"), False),
    **dict.fromkeys(("test", "val", "valid", "validation", "holdout", "held_out", "reserve"), True),
}


@dataclass(frozen=True)
class Query:
    where: str
    text: str
    positive: bool
    skill: str | None = None
    """The skill that must be called, or for a negative the one that must not."""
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
    result = Imported()
    rows = list(read_rows(path, skills, result.not_carried))
    if len(rows) > MAX_SCENARIOS:
        raise BadInput(
            f"{path}: holds {len(rows):,} queries, and the limit is {MAX_SCENARIOS:,}; "
            "import a sample"
        )
    unused: list[str] = []
    for where, fields in rows:
        row, others = _by_column(fields)
        unused += others
        query = _query(where, row, skills)
        if is_typed_command(query.text, skills):
            result.not_carried.append(f"{where}: {TYPED_COMMAND}")
        else:
            result.queries.append(query)
    if not result.queries:
        raise BadInput(
            f"{path}: holds no labelled query; give each a `query` and a `should_trigger`. "
            + " ".join(result.not_carried[:3])
        )
    own = _own(result.queries, tuned or set(skills.values()))
    result.queries = [_settled(query, own) for query in result.queries]
    if unused:
        names = ", ".join(dict.fromkeys(unused))
        result.not_carried.append(f"{path}: the fields {one_line(names)}")
    return result


def _by_column(fields: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """A row's values by column, and the names of its other fields. Empty fields are dropped."""
    rest = {normalised(key): value for key, value in fields.items() if normalised(value)}
    row = {}
    for column, names in COLUMNS.items():
        present = [name for name in names if name in rest]
        if present:
            row[column] = rest.pop(present[0])
    return row, list(rest)


def _query(where: str, row: Mapping[str, Any], skills: Mapping[str, str]) -> Query:
    label = normalised(row.get("label"))
    split = normalised(row.get("split"))
    level = normalised(row.get("level"))
    positive = label not in _NO  # A row with no label is a positive by the skill that it expects.
    expects = _resolved(where, row.get("expects"), skills)
    if isinstance(row.get("query"), dict | list | None):
        raise BadInput(f"{where}: has no query; put the user's words under `query`")
    if not label and not expects:
        raise BadInput(f"{where}: has no label; add `should_trigger`, true or false")
    if label and label not in _YES + _NO:
        raise BadInput(
            f"{where}: the label is neither true nor false; use true, false, yes, no, 1 or 0"
        )
    if split and split not in _SPLITS:
        raise BadInput(f'{where}: the split is "{one_line(split, 20)}"; use train or test')
    if level and level.removeprefix("l") not in ("1", "2", "3"):
        raise BadInput(f'{where}: the level is "{one_line(level, 20)}"; use L1, L2 or L3')
    text = str(row["query"]).replace("\r\n", "\n").strip()
    text = text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair.
    return Query(
        where=where,
        text=text,
        positive=positive,
        expects=expects,
        forbids=() if positive else _resolved(where, row.get("forbids"), skills),
        held_out=_SPLITS.get(split),
        level=f"L{level[-1]}" if level else None,
    )


def _own(queries: list[Query], tuned: Collection[str]) -> set[str]:
    """What the file's labels are about."""
    if len(tuned) == 1:
        return set(tuned)
    return {name for query in queries if query.positive for name in query.expects if name in tuned}


def _settled(query: Query, own: set[str]) -> Query:
    """A negative that names what the labels are about says that it must not be called."""
    if not query.positive:
        siblings = tuple(name for name in query.expects if name not in own)
        forbids = query.forbids + tuple(name for name in query.expects if name in own)
        query = replace(query, expects=siblings, forbids=forbids)
    named = query.expects if query.positive else query.forbids
    return replace(query, skill=named[0] if len(named) == 1 else None)


def _resolved(where: str, value: Any, skills: Mapping[str, str]) -> tuple[str, ...]:
    names = value if isinstance(value, list) else re.split(r"[,;|]| or ", str(value))
    named = [str(name).strip() for name in names if normalised(name) not in ("", "none", "null")]
    return tuple(_known_skill(where, name, skills) for name in named)


def _known_skill(where: str, name: str, skills: Mapping[str, str]) -> str:
    if name in skills:
        return skills[name]
    without_plugin = name.rpartition(":")[2]
    if without_plugin not in skills:
        known = ", ".join(sorted(set(skills.values())))
        raise BadInput(f'{where}: expects the skill "{one_line(name, 40)}"; the plugin has {known}')
    return skills[without_plugin]
