"""What each field of a file is: told by its name where that is plain, and else by its values."""

import re
from collections import defaultdict
from collections.abc import Sequence

from optimizer.workspace.importing.labels import (
    ImportRow,
    ImportSource,
    is_name,
    meaning,
    names_in,
    polarity,
    two_readings,
)

_ROLE_OF_NAMES = {
    "ignore": r"actual|observed|predicted|got|plugin",
    "forbids": r"not|never|forbid\w*|exclud\w+|avoid|absent|wrong|negative",
    "accepts": r"accept\w*|allow\w*|also|alternat\w+",
    "expects": r"expect\w*|should|must|routes?|correct|gold|instead|label|trigger",
}
"""For a field that holds the plugin's skills, by a word in its name."""


def field_roles(rows: Sequence[ImportRow], source: ImportSource) -> dict[str, str]:
    """A `kind` is a field with words such as "negative", which speaks where no label does."""
    holders = defaultdict(list)
    for row in rows:
        for key in row.fields:
            holders[key].append(row)
    roles = {key: _role(key, holders[key], source) for key in holders}
    for key in (key for key in roles if roles[key] == "truths"):
        roles[key] = _role_of_truths(key, holders[key], roles, len(rows))
    for key in (key for key in roles if roles[key] == "names"):
        roles[key] = _role_of_names(key, holders[key], roles, source)
    return roles


def _role(key: str, rows: list[ImportRow], source: ImportSource) -> str:
    values = [row.fields[key] for row in rows]
    named = source.role(key)
    if key in source.chosen or named not in (None, "label"):
        return str(named)
    names = [name for value in values for name in names_in(value)]
    said = [polarity(value) for value in values]
    known = sum(meaning(name, source.skills) is not None for name in names)
    if known and known * 2 >= len(names) and set(said) == {None}:
        hinted = (r for r, word in _ROLE_OF_NAMES.items() if re.search(rf"(^|_)({word})(_|$)", key))
        return next(hinted, "names")
    if known and not named and all(map(is_name, values)):
        return "names"
    if named:
        return named
    if any(polarity(value) is not None and _is_word(value) for value in values):
        return "kind"
    if None in said or re.search(r"(^|_)(id|no|number)$|^\W*$", key):
        return "ignore"
    by_name = polarity(re.sub(r"^(is|expect(ed)?)_", "", key))
    return "truths" if by_name is None else "label" if by_name else "not-label"


def _is_word(value: object) -> bool:
    """Whether it says more than true or false, and so needs no field's name to be understood."""
    return re.search(r"(?i)pos|neg|should|must|trigger|scope|miss|topic", str(value)) is not None


def _role_of_truths(key: str, rows: list[ImportRow], roles: dict[str, str], total: int) -> str:
    """True and false under a name that says nothing are the label, unless something else is."""
    telling = [name for name in roles if roles[name] in ("label", "not-label", "kind")]
    if all(row.section.positive is not None or row.fields.keys() & telling for row in rows):
        return "ignore"
    said = [polarity(row.fields[key]) for row in rows]
    if all(said):
        return "ignore"
    rivals = [name for name in roles if roles[name] in ("truths", "names", "about", "expects")]
    if rivals == [key] and len(rows) == total and len(set(said)) == 2:
        return "label"
    raise two_readings(rows[0].where, key, "be the label", "say something else", "label")


def _role_of_names(
    key: str, rows: list[ImportRow], roles: dict[str, str], source: ImportSource
) -> str:
    """Skills under a name that says nothing are what a row is about, unless something else is."""
    owners = [name for name in roles if roles[name] in ("about", "expects") and source.role(name)]
    if all(row.fields.keys() & owners for row in rows):
        return "ignore"
    naming = [row for row in rows if names_in(row.fields[key])]
    if all(_is_negative(row, roles) for row in naming):
        if all(row.section.subject for row in naming):
            return "ignore"
        one, other = "name what should be called instead", "what must not be (`=about`)"
        raise two_readings(naming[0].where, key, one, other, "expects")
    for row in naming:
        others = [row.fields.get(name) for name in roles if roles[name] == "names"]
        meant = {meaning(str(name), source.skills) for name in (*others, row.section.subject)}
        if len(meant - {None}) > 1 and not _is_negative(row, roles):
            one, other = "name what the query is about", "the row's other name may"
            raise two_readings(row.where, key, one, other, "about")
    has_owner = any(row.section.subject for row in rows)
    return "expects" if has_owner or len(naming) < len(rows) else "about"


def _is_negative(row: ImportRow, roles: dict[str, str]) -> bool:
    labels = [value for key, value in row.fields.items() if roles[key] in ("label", "kind")]
    return False in (row.section.positive, *map(polarity, labels))
