"""The free check that a proposed wording must pass before a cell is spent on it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from optimizer.errors import BadInput
from optimizer.files.text import has_control
from optimizer.files.words import runs
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.copied_tasks import why_copied
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.surface import PLACEHOLDER, Surface, Wording

_ERROR_MESSAGE = re.compile(
    r"^\W*(?:(?:api )?error\b\s*[:(\d]|traceback \(most"
    r"|i(?:'m| am) (?:sorry|unable)|i (?:can(?:no|')t|apologi[sz]e)\b|sorry, |as an ai\b"
    r"|invalid api key|not logged in|credit balance is|rate limit (?:exceeded|reached)"
    r"|you(?:'ve| have) hit your|request timed out|prompt is too long"
    r"|execution error|type\W+error\b)",
    re.IGNORECASE | re.MULTILINE,
)
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\ufff9-\ufffb\U000e0000-\U000e007f]")
_LIST_ITEM = re.compile(r"\A\s*(?:[-*+•]|\d{1,2}[.)])\s+\w")
_FRAGMENTS = {
    "starts in the middle of a sentence or a thought": re.compile(
        r"\A\s*(?:[,;:)\]…、，。]|\.+\s|(?i:and|or|but|also|otherwise|however)[ ,])"
    ),
    "ends in the middle of a sentence": re.compile(r"(?:[,:(、，]|\s(?:and|or|the|an))\s*\Z"),
}
_ONLY_AN_OCCASION = re.compile(
    r"\A\W*(?:(?:use|trigger|invoke)\b[^.]{0,20}?\b)?(?:when(?:ever)?|if)\b", re.I
)
_CUT_OFF = re.compile(r"(?:…|\.\.\.)\s*\Z")
_LEAST_WORDS = 3
_LEAST_OWN_WORDS = 2
RefusalCause = Literal["duplicate", "copied", "malformed", "unusable"]


@dataclass(frozen=True)
class Refusal:
    """Why a proposed wording does not run."""

    cause: RefusalCause
    message: str
    """What its author, a person or a proposer, needs to know to mend it."""

    def __str__(self) -> str:
        return self.message


def canonical(wording: Wording) -> tuple[tuple[str, str], ...]:
    """Equal for wordings that differ only in white space."""
    return tuple(sorted((name, " ".join(text.split())) for name, text in wording.items()))


def tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def lint(
    wording: Wording, plugin: Plugin, tasks: Sequence[str] = (), tried: Iterable[Wording] = ()
) -> Refusal | None:
    """Why the wording may not run, or None. `tasks` are tuning tasks, never held-out ones."""
    if unknown := sorted(set(wording) - set(plugin.baseline)):
        known = ", ".join(plugin.baseline)
        return Refusal("unusable", f"{unknown[0]} is not a tuned text; use {known}")
    if canonical(wording) in map(canonical, tried):
        return Refusal("duplicate", "a duplicate of a wording that was already tried")
    for name, text in wording.items():
        before = plugin.baseline[name]
        if text == before:
            continue
        problems = chain(
            _problems(text, before, plugin.surfaces[name]),
            _fragments(text, before),
            plugin.style.problems(text, before),
        )
        if problem := next(problems, None):
            return Refusal("unusable", f"{name} {problem}")
    if lost := _lost_in_file(wording, plugin):
        return Refusal("unusable", lost)
    if copied := why_copied(wording, plugin, tasks):
        return Refusal("copied", copied)
    return None


def lint_shorter(
    name: str, text: str, limit: int, plugin: Plugin, tasks: Sequence[str] = ()
) -> Refusal | None:
    """The same for one description that was to be written within a limit."""
    if len(text) > limit:
        return Refusal(
            "unusable", f"{name} is too long: {len(text):,} characters, and the limit is {limit:,}"
        )
    if refusal := lint({name: text}, plugin, tasks):
        return refusal
    problem = _no_description(text, plugin.baseline[name], plugin.surfaces[name])
    return Refusal("unusable", f"{name} {problem}") if problem else None


def _no_description(text: str, before: str, surface: Surface) -> str | None:
    """Signs that it no longer says what its skill is. They catch only the plain cases."""
    if _CUT_OFF.search(text) and not _CUT_OFF.search(before):
        return "is cut off; write it whole"
    if surface.kind != "description":
        return None
    if _ONLY_AN_OCCASION.search(text) and not _ONLY_AN_OCCASION.search(before):
        return "starts with when to use the skill; first say what it is or does"
    # Short words are mostly those that any two texts share.
    kept = {run for run in runs(text, 1) & runs(before, 1) if len(run) > 1 or len(run[0]) > 3}
    if not runs(text, _LEAST_WORDS) or len(kept) < _LEAST_OWN_WORDS:
        return "does not say what its skill is; keep the words that name its subject"
    return None


def _problems(text: str, before: str, surface: Surface) -> Iterator[str]:
    kind = kind_of(surface)
    limit = kind.length_limit(before)
    if not text.strip():
        yield "is empty"
    if len(text) > limit:
        yield f"is too long: {len(text):,} characters, and the limit is {limit:,}"
    if has_control(text):
        yield "holds control characters"
    for placeholder in PLACEHOLDER.findall(before):
        if placeholder not in text:
            yield f"lost the placeholder {placeholder}"
    if len(_ERROR_MESSAGE.findall(text)) > len(_ERROR_MESSAGE.findall(before)):
        yield "reads like an error message or a refusal, not like wording"
    if reason := kind.why_dropped(text):
        yield reason
    if _INVISIBLE.search(text):
        yield "holds invisible characters, which Claude Code would drop"
    if reason := kind.why_altered(text, before):
        yield reason


def _fragments(text: str, before: str) -> Iterator[str]:
    """Signs that a text does not stand alone, unless its author's own has them too."""
    if before.strip() and _LIST_ITEM.search(text) and not _LIST_ITEM.search(before):
        yield "starts with a list item that nothing introduces"
    for problem, sign in _FRAGMENTS.items():
        if sign.search(text) and not sign.search(before):
            yield problem


def _lost_in_file(wording: Wording, plugin: Plugin) -> str | None:
    try:
        files = plugin.spliced(wording)
        for name, text in wording.items():
            surface = plugin.surfaces[name]
            if text == plugin.baseline[name]:
                continue
            data = files[surface.file].data
            if splice.read(data, surface) != text:
                return f"{name} would not read back whole from {surface.file}"
            if reason := kind_of(surface).why_cut(data, surface):
                return f"{name} {reason}"
    except BadInput as error:
        return f"the wording would break its file: {error}"
    return None
