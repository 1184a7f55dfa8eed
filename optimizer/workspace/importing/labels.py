"""The words by which people label queries: in columns, in cells, and in the titles of lists."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from optimizer.errors import BadInput

QUERY_NOUNS = "query prompt task input question text request utterance message phrase".split()
ROLES = ("query", "label", "not-label", "about", "expects", "forbids", "split", "level", "ignore")
"""What a field can be to its row."""
SPLITS = {
    **dict.fromkeys(("train", "training", "dev", "run", "run_set"), False),
    **dict.fromkeys(("test", "val", "valid", "validation", "holdout", "held_out", "reserve"), True),
}
"""Each name for a split, and whether it is held out."""
NOTHING = ("none", "null", "no_skill", "(none)", "nothing", "~", "n/a", "_", "—")
"""What stands for no skill at all."""

_YES = """true yes y on 1 1.0 trigger fire activate ✅ ✓ ✔
    wahr vrai verdadero verdadeiro vero waar""".split()
_NO = "false no n off 0 0.0 skip silent falsch faux falso onwaar ❌ ✗ ✘".split()
_VERB = r"(trigger|fire|activat|invo[kc]|use|match|load|call)(e|s|es|d|ed|ing|ion|ation)?"
_POSITIVE = re.compile(rf"(should|must)( be)?( {_VERB})?|positives?|pos|true|yes|in scope")
_NEGATIVE = re.compile(
    rf"((should|must|do|does) ?(not|never|nt)|not|no|non|never|anti)( be)? {_VERB}"
    r"|(should|must) ?(not|never|nt)|((hard|near miss) )?negatives?|neg|near miss(es)?|false|no"
    r"|out of scope|off topic|irrelevant|decoys?|false positives?"
)
_CALLED = r"(skill|(sub)?agent|(mcp_)?tool|command)s?"
_ROLE_BY_NAME = {
    "query": rf"((user|test|input|example|trigger)_)?({'|'.join(QUERY_NOUNS)})(_text)?",
    "label": rf"(should|expect(ed|s)?)_?(to_)?{_VERB}|trigger|label|polarity|expected",
    "expects": rf"expect(ed|s)?_{_CALLED}",
    "forbids": rf"forbid(den)?_{_CALLED}",
    "about": r"(target_)?skill(_name)?",
    "split": "split",
    "level": "level",
}
_FILLER = frozenset(
    """a the this these that which it on for skill query queries prompt prompts example examples
    case cases tests phrase phrases request requests task tasks set sets split list""".split()
)


@dataclass(frozen=True)
class Section:
    """What the titles above a row say of it. The row's own fields count for more."""

    positive: bool | None = None
    split: str | None = None
    subject: str | None = None
    """The skill that should, or should not, be called."""
    shared: tuple[tuple[str, Any], ...] = ()
    """Fields that stand once for a whole list of rows."""


@dataclass(frozen=True)
class ImportRow:
    where: str
    fields: Mapping[str, Any]
    section: Section = Section()


@dataclass(frozen=True)
class ImportSource:
    """What each reader is given."""

    path: Path
    skills: Mapping[str, str]
    chosen: Mapping[str, str] = field(default_factory=dict)
    """The roles that the user gave to fields."""
    not_carried: list[str] = field(default_factory=list)

    def role(self, key: Any) -> str | None:
        """What a field is by its name alone. `fields` goes on to its values."""
        name = normalised(key)
        fitting = (role for role, names in _ROLE_BY_NAME.items() if re.fullmatch(names, name))
        return self.chosen.get(name) or next(fitting, None)

    def has_query(self, item: Any) -> bool:
        return isinstance(item, dict) and any(self.role(key) == "query" for key in item)


def normalised(value: Any) -> str:
    """A header or a label as it is looked up: "**Should trigger?**" is `should_trigger`."""
    if value is None:
        return ""
    bare = re.sub("[\ufeff\ufe0f\u200b]", "", str(value)).strip().strip("*`").rstrip("?:").strip()
    return re.sub(r"[\s-]+|(?<=[a-z]{2})(?=[A-Z][a-z]{2})", "_", bare).lower()


def polarity(label: Any) -> bool | None:
    """What a cell says, if it says yes or no."""
    word = normalised(re.split(r"(?<=\w)\**(?:[,;.] | [—–(-])", str(label))[0])  # "No, use paint"
    word = re.sub(r"^[✅✓✔]_?(?=yes|true)|^[❌✗✘]_?(?=no|false)", "", word)
    if word in _YES or word in _NO:
        return word in _YES
    return _polarity_of_phrase(word.replace("_", " ").replace("'", ""))


def _polarity_of_phrase(phrase: str) -> bool | None:
    if _NEGATIVE.fullmatch(phrase):
        return False
    return True if _POSITIVE.fullmatch(phrase) else None


def under(title: str, outer: Section, skills: Mapping[str, str]) -> Section:
    """The section that a heading, a key or a sheet's name opens.

    A title counts only where all of it, or all of a part, is understood: "Negative cases (8)" is a
    label, and "Why negatives matter" is none.
    """
    whole = title.strip(" *`:")
    if whole in skills and polarity(whole) is None and normalised(whole) not in SPLITS:
        return replace(outer, subject=whole)
    parts = [_understood(part, skills) for part in re.split(r"[(),/—–]|: | - ", title)]
    labels = {part.positive for part in parts} - {None}
    positive = outer.positive
    if len(labels) == 1:
        positive = labels.pop()
    elif labels or re.search(r"(?i)(?<![a-z])(should|must|not(?![a-z])|negative)", title):
        positive = None  # It says something of the label, and we cannot tell what.
    split = next((part.split for part in parts if part.split), outer.split)
    subject = next((part.subject for part in parts if part.subject), outer.subject)
    return Section(positive, split, subject, outer.shared)


def _understood(part: str, skills: Mapping[str, str]) -> Section:
    words = _words(part)
    if (section := _section_of(words)) is not None:
        return section
    for name in re.findall(r"[\w:-]*\w", part):
        if name in skills or name.lower() in skills:
            section = _section_of(_words(part.replace(name, "", 1)))
            if section is not None:
                return replace(section, subject=name if name in skills else name.lower())
    return Section()


def _words(text: str) -> list[str]:
    joined = re.sub(r"h[eo]ld_out", "holdout", re.sub("['’]", "", normalised(text)))
    return [word for word in re.findall(r"[^\W\d_]+", joined) if word not in _FILLER]


def _section_of(words: list[str]) -> Section | None:
    split = next((word for word in words if word in SPLITS), None)
    phrase = " ".join(word for word in words if word != split)
    positive = _polarity_of_phrase(re.sub(r"(?<=tive) triggers?$", "", phrase))
    return None if phrase and positive is None else Section(positive, split)


def meaning(name: str, skills: Mapping[str, str]) -> str | None:
    """What a name stands for, even as `/draw`, `Draw`, `plugin:draw` or `skills/draw/SKILL.md`."""
    bare = re.sub(r"^[/$@]|^\S*:|^(?:\S*/)?skills/|/SKILL\.md$|\.$", "", normalize("NFKC", name))
    return skills.get(name) or skills.get(bare) or skills.get(bare.lower())


def names_in(value: Any) -> list[str]:
    """The names in a list, or in a cell such as "draw, paint" or "draw or paint"."""
    parts = value if isinstance(value, list) else re.split(r"[,;|\n]| or | / ", str(value))
    names = [str(part).strip().strip("[]`'\"").strip() for part in parts]
    return [name for name in names if name and normalised(name) not in NOTHING]


def two_readings(where: str, field: str, one: str, other: str, role: str) -> BadInput:
    name = field if is_name(field) else "NAME"
    return BadInput(
        f"{where}: the field {shown(field)} may {one}, or {other}; "
        f"choose with `init --field {name}={role}` or `--field {name}=ignore`"
    )


def is_name(text: Any) -> bool:
    """Whether a message may show it. Anything else could be a query in the wrong place."""
    return re.fullmatch(r"[\w:./$*-]{1,60}", str(text), re.ASCII) is not None


def shown(text: Any) -> str:
    return f'"{text}"' if is_name(text) else "(not shown)"
