"""The words by which people label queries: in columns, in cells, and in the titles of lists."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any


def _spellings(verbs: str, nouns: str) -> tuple[str, ...]:
    pairs = [f"{verb}_{noun}" for noun in nouns.split() for verb in verbs.split()]
    return (*pairs, *(f"{pair}s" for pair in pairs))


_CALLED = "skill agent subagent tool mcp_tool command"
COLUMNS = {
    "query": (
        *"query prompt task input question text request utterance message".split(),
        *"user_query user_prompt user_input user_message user_request test_prompt".split(),
    ),
    "label": (
        *"should_trigger expected_trigger shouldtrigger trigger label polarity expected".split(),
        *"should_fire should_activate should_invoke expect_trigger".split(),
    ),
    "expects": _spellings("expect expected", _CALLED),
    "forbids": _spellings("forbid forbidden", _CALLED),
    "subject": ("skill", "skill_name", "target_skill", "agent"),
    "split": ("split",),
    "level": ("level",),
}
"""Each column that is read, and the names that it goes by."""
READ = frozenset(name for names in COLUMNS.values() for name in names)
SPLITS = {
    **dict.fromkeys(("train", "training", "dev", "run", "run_set"), False),
    **dict.fromkeys(("test", "val", "valid", "validation", "holdout", "held_out", "reserve"), True),
}
"""Each name for a split, and whether it is held out."""
NOTHING = ("none", "null", "no_skill", "(none)", "nothing", "~")
"""What stands for no skill at all."""

_YES = "true yes y on 1 1.0 positive trigger wahr vrai ✅ ✓ ✔".split()
_NO = "false no n off 0 0.0 negative no_trigger falsch faux ❌ ✗ ✘".split()
_VERB = r"(trigger|fire|activat|invok|use|match|load|call)(e|s|es|d|ed|ing)?"
_POSITIVE = re.compile(rf"(should|must)( be)?( {_VERB})?|positives?|pos|true|yes")
_NEGATIVE = re.compile(
    rf"((should|must|do|does) ?(not|never|nt)|not|no|non|never|anti)( be)? {_VERB}"
    r"|(should|must) ?(not|never|nt)|((hard|near miss) )?negatives?|neg|near miss(es)?|false|no"
)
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
    not_carried: list[str] = field(default_factory=list)


def normalised(value: Any) -> str:
    """A header or a label as it is looked up: "**Should trigger?**" is `should_trigger`."""
    if value is None:
        return ""
    bare = re.sub("[\ufeff\ufe0f\u200b]", "", str(value)).strip().strip("*`").rstrip("?:").strip()
    return re.sub(r"[\s-]+|(?<=[a-z]{2})(?=[A-Z][a-z]{2})", "_", bare).lower()


def polarity(label: Any) -> bool | None:
    """What a cell says, if it says yes or no."""
    word = normalised(label)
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
    return Section(positive, split, subject)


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
    """What a name stands for, even as `/draw`, `Draw` or `plugin:draw`."""
    bare = name.removeprefix("/").rpartition(":")[2]
    return skills.get(name) or skills.get(bare) or skills.get(bare.lower())


def is_name(text: Any) -> bool:
    """Whether a message may show it. Anything else could be a query in the wrong place."""
    return re.fullmatch(r"[\w:./$*-]{1,60}", str(text), re.ASCII) is not None


def shown(text: Any) -> str:
    return f'"{text}"' if is_name(text) else "(not shown)"
