"""Labelled queries from other tools. Messages give the row and never its text."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.as_typed import Altered
from optimizer.workspace.importing.fields import field_roles
from optimizer.workspace.importing.formats import read_rows
from optimizer.workspace.importing.labels import (
    QUERY_NOUNS,
    ROLES,
    SPLITS,
    ImportRow,
    ImportSource,
    is_name,
    meaning,
    names_in,
    normalised,
    polarity,
    shown,
    two_readings,
)
from optimizer.workspace.task import MAX_TASKS
from optimizer.workspace.typed_commands import TYPED_COMMAND, is_typed_command

_GRADING = ("expected_output", "expectations", "assertions")
"""These grade a skill's answer, so the prompt beside them is one for that skill."""
_DOUBT = re.compile(
    r"(?i)(not|n't|never)( be)? (trigger|activat|invok|fire)|out.of.scope|^\S*neg(ative|[-_])\S*$"
    r"|(\bdefer|redirect|\broute|hand.?off|not use|not apply)[^.]{0,80}\bskill"
)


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


def read_queries(
    path: Path,
    skills: Mapping[str, str],
    tuned: Collection[str] = (),
    *,
    fields: Sequence[str] = (),
    beside: str | None = None,
) -> Imported:
    """`skills` maps each name that a skill, agent or tool answers to onto what it means.

    `tuned` holds those of its values whose wording is tuned, `fields` the user's NAME=ROLE, and
    `beside` the skill with which the file is kept.
    """
    chosen = {normalised(each.rpartition("=")[0]): each.rpartition("=")[2] for each in fields}
    if "" in chosen or not set(chosen.values()) <= set(ROLES):
        raise BadInput(f"--field: write NAME=ROLE, where the role is one of {', '.join(ROLES)}")
    source = ImportSource(path, skills, chosen)
    rows = read_rows(source)
    if len(rows) > MAX_TASKS:
        raise BadInput(
            f"{path}: holds {len(rows):,} queries, and the limit is {MAX_TASKS:,}; import a sample"
        )
    titles_split = _titles_split(rows)
    only = next(iter(skills.values())) if len(set(skills.values())) == 1 else None
    rows = [_prepared(row, source, beside, titles_split) for row in rows]
    roles = field_roles(rows, source)
    subjects = {row.section.subject for row in rows}
    if (beside or only) and len(subjects) == 1 and not meaning(subjects.pop() or "", skills):
        # The file speaks of one skill, by no name or an old one, and only one can be meant.
        rows = [replace(row, section=replace(row.section, subject=beside or only)) for row in rows]
    queries = []
    for row in rows:
        query = _query(row, roles, source)
        if query and is_typed_command(query.text, skills):
            source.not_carried.append(f"{row.where}: {TYPED_COMMAND}")
        elif query:
            queries.append(query)
    if not queries:
        raise BadInput(
            f"{path}: holds no labelled query; give each a `query` and a `should_trigger`. "
            + " ".join(source.not_carried[:3])
        )
    if unused := [name for name in roles if roles[name] == "ignore" and name not in chosen]:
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


def _prepared(row: ImportRow, source: ImportSource, beside: str | None, split: bool) -> ImportRow:
    """With flat fields, and no empty ones. A null stays where it may stand for no skill."""
    fields: dict[str, Any] = {}
    for key, value in (*row.section.shared, *row.fields.items()):
        inner = value if isinstance(value, dict) else {"": value}
        fields |= {normalised(f"{key} {name}"): each for name, each in inner.items()}
    filled = {
        key: value
        for key, value in fields.items()
        if str(value).strip()
        and (
            value is not None or key == "expected" or source.role(key) in (None, "expects", "about")
        )
    }
    subject = row.section.subject or beside
    section = replace(row.section, split=row.section.split if split else None, subject=subject)
    return ImportRow(row.where, filled, section)


def _query(row: ImportRow, roles: Mapping[str, str], source: ImportSource) -> Query | None:
    """None for a row whose meaning rests on something that cannot be carried over."""
    where = row.where
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in row.fields.items():
        values[roles[key]][key] = value
    texts = values["query"]
    order = (*source.chosen, *QUERY_NOUNS, *texts)
    ranked = [texts[key] for key in order if key in texts]
    text = _text(where, min(ranked, key=is_name, default=None), source)  # A `task` may be an id.
    split = next(iter(values["split"].values()), row.section.split or "")
    level = next(iter(values["level"].values()), "")
    if split and normalised(split) not in SPLITS:
        raise BadInput(f"{where}: the split is {shown(split)}; use train or test")
    if level and normalised(level).removeprefix("l") not in ("1", "2", "3"):
        raise BadInput(f"{where}: the level is {shown(level)}; use L1, L2 or L3")
    label = _label(row, values, source)
    if label is None:
        return None
    positive, expects, forbids = label
    return Query(
        where=where,
        text=text,
        positive=positive,
        held_out=SPLITS.get(normalised(split)),
        level=f"L{normalised(level)[-1]}" if level else None,
        expects=tuple(dict.fromkeys(expects)),
        forbids=tuple(dict.fromkeys(forbids)),
    )


def _text(where: str, value: Any, source: ImportSource) -> str:
    if not isinstance(value, str):
        raise BadInput(f"{where}: has no query; put the user's words under `query`, in quotes")
    if isinstance(value, Altered):
        if value.surely:
            raise BadInput(f"{where}: the query is not as it was typed: {value.why}")
        source.not_carried.append(f"{where}: {value.why} if that is part of the query")
    text = value.replace("\r\n", "\n").strip()
    return text.encode(errors="replace").decode()  # JSON can hold half a surrogate pair.


def _said(row: ImportRow, values: dict[str, dict[str, Any]], source: ImportSource) -> bool | None:
    """The label in the row's own fields, or else in its title. `expected: draw` joins `expects`."""
    said = {key: polarity(value) for key, value in (values["label"] | values["not-label"]).items()}
    for key in (key for key in said if said[key] is None and set(said.values()) == {None}):
        if not all(meaning(name, source.skills) for name in names_in(row.fields[key])):
            raise BadInput(
                f"{row.where}: the label is neither true nor false; "
                f"use true, false, yes, no, 1 or 0, or pass `init --field {key}=ignore`"
            )
        values["expects"][key] = row.fields[key]
    labels = {
        said[key] != (key in values["not-label"]): key for key in said if said[key] is not None
    }
    kinds = {polarity(value): key for key, value in values["kind"].items()}
    stated = labels or {kind: key for kind, key in kinds.items() if kind is not None}
    if len(stated) > 1:
        other = f"{shown(stated[False])} may, which says the opposite"
        raise two_readings(row.where, stated[True], "be the label", other, "label")
    return next(iter(stated), row.section.positive)


def _label(
    row: ImportRow, values: dict[str, dict[str, Any]], source: ImportSource
) -> tuple[bool, list[str], list[str]] | None:
    """Whether the row is a positive, what it expects, and what it forbids."""
    positive = _said(row, values, source)
    expects = _resolved(row.where, values["expects"], source, vital=positive)
    forbids = _resolved(row.where, values["forbids"], source, vital=not (positive or expects))
    named = [name for value in values["about"].values() for name in names_in(value)]
    named = named or names_in(row.section.subject)
    subjects = [meant for name in named if (meant := meaning(name, source.skills))]
    if named and not subjects and not (expects and positive is not False):
        source.not_carried.append(f"{row.where}: it is about {shown(named[0])}, which is unknown")
        return None
    if positive is None and (values["expects"] or forbids):
        positive = bool(expects)
    elif positive is None:
        graded = any(key in row.fields for key in _GRADING)
        if not values["about"] and not (subjects and graded):
            raise BadInput(
                f"{row.where}: has no label; add `should_trigger`, true or false, "
                "or the expected skill, or `none` for no skill"
            )
        dropped = values["ignore"] | values["kind"]
        for key in () if graded else (key for key in dropped if key not in source.chosen):
            if is_name(dropped[key]) and not re.search(r"(^|_)(id|name)$|^\W*$", key):
                raise two_readings(row.where, key, "be the label", "say something else", "label")
        if any(_DOUBT.search(str(each)) for each in dropped.values()):
            source.not_carried.append(f"{row.where}: it has no label, and may be another skill's")
            return None
        positive = all(map(names_in, values["about"].values()))
    if len(set(source.skills.values())) == 1:  # Then it goes without saying.
        subjects = []
    if positive:
        accepted = _resolved(row.where, values["accepts"], source, vital=False)
        return True, (expects or subjects) and [*(expects or subjects), *accepted], forbids
    return False, [name for name in expects if name not in subjects], forbids or subjects


def _resolved(
    where: str, fields: dict[str, Any], source: ImportSource, vital: bool | None
) -> list[str]:
    """What the names in these fields mean. A `vital` skill must be known; with None, a tool too."""
    found = []
    for key, value in fields.items():
        for name in names_in(value):
            if meant := meaning(name, source.skills):
                found.append(meant)
            elif vital is None or (vital and not re.search("tool|command", key)):
                verb = "forbids" if "forbid" in key else "expects"
                known = ", ".join(sorted(set(source.skills.values())))
                raise BadInput(f"{where}: {verb} the skill {shown(name)}; the plugin has {known}")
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
