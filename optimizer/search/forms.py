"""Forms of wording that may lift many tasks at once, and the places where each can stand."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from optimizer.files.text import one_line
from optimizer.files.words import sentences
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.descriptions import ListedField
from optimizer.plugin.surfaces.surface import Wording
from optimizer.search.subject import Subject, TunedSkill

OFF = "(off)"
MAX_ROWS = 8
Arrangement = dict[str, str]
"""Each form's place, or `OFF`. A place is a kind of surface."""

_SENTENCES = {
    "directive": "Whenever a task falls under {skill}, you must call it first, "
    "even if you could do the work without it.",
    "initiative": "Use {skill} on your own initiative, also when the user does not name it.",
    "last check": "Before your final reply, check whether {skill} applies to anything that "
    "came up, and if so use it.",
    "boundary": "Do not use {skill} when a task only shares keywords with its purpose.",
}
_OCCASION = re.compile(r"\b(?:when|whenever|for)\s+(.+)", re.IGNORECASE | re.DOTALL)
_QUOTED = re.compile(r"""(?<!\w)["'“「]([^"'“”「」|\n]{3,60})["'”」](?!\w)""")


@dataclass(frozen=True)
class Form:
    name: str
    texts: Mapping[str, Mapping[str, str]]
    """For each of its places, what it adds to each surface there."""

    def place_in(self, wording: Wording) -> str:
        for place, additions in self.texts.items():
            if any(text in wording[surface] for surface, text in additions.items()):
                return place
        return OFF


def forms_for(subject: Subject, clauses: Sequence[str] = ()) -> list[Form]:
    """The user's clauses, and then the general forms that the plugin has a place for."""
    listed: dict[str, list[str]] = {}
    standing: dict[str, list[str]] = {}
    other: dict[str, list[str]] = {}
    for name in subject.plugin.baseline:
        kind = kind_of(subject.plugin.surfaces[name])
        if isinstance(kind, ListedField):
            listed.setdefault(kind.name, []).append(name)
        elif kind.always_loaded:
            standing.setdefault(kind.name, [name])  # One note is enough to say it in.
        else:
            other.setdefault(kind.name, []).append(name)

    in_view = listed | standing
    forms = [_form(clause, clause, in_view or other, subject) for clause in dict.fromkeys(clauses)]
    forms += [
        _form(name, text, in_view, subject)
        for name, text in _SENTENCES.items()
        if text not in clauses
    ]
    skills = subject.skills[:MAX_ROWS]
    if skills:
        forms.append(_form("yes or no", _yes_or_no(skills), standing, subject))
    if described := [skill for skill in skills if skill.description]:
        forms.append(_form("phrase table", _phrase_table(described), standing, subject))
    # What the author already says is theirs to keep.
    return [form for form in forms if form.texts and form.place_in(subject.plugin.baseline) == OFF]


def for_one_skill(forms: Sequence[Form], subject: Subject, skill: TunedSkill) -> list[Form]:
    """The forms, less their places in the texts of the other skills."""
    theirs = {name for other in subject.skills if other != skill for name in other.surfaces}
    narrowed = []
    for form in forms:
        texts = {
            place: own
            for place, additions in form.texts.items()
            if (own := {name: text for name, text in additions.items() if name not in theirs})
        }
        if texts:
            narrowed.append(Form(form.name, texts))
    return narrowed


def _form(name: str, text: str, places: Mapping[str, Sequence[str]], subject: Subject) -> Form:
    def filled(surface: str) -> str:
        owner = subject.owner(surface)
        return text.replace("{skill}", owner.name if owner else subject.name).strip()

    texts = {
        place: {surface: filled(surface) for surface in surfaces}
        for place, surfaces in places.items()
    }
    return Form(name, texts)


def _yes_or_no(skills: Sequence[TunedSkill]) -> str:
    names = ", ".join(skill.name for skill in skills)
    if len(skills) == 1:
        return f"For each request, first say yes or no to whether {names} fits, and on yes call it."
    return f"For each request, first say yes or no to each of {names}, and call those with a yes."


def _phrase_table(skills: Sequence[TunedSkill]) -> str:
    rows = [f"| {_cues(skill.description)} | {skill.name} |" for skill in skills]
    return "\n".join(["| When the work is about | Call |", "|---|---|", *rows])


def _cues(description: str) -> str:
    """The phrases that a description quotes, or else the occasion that it names, or its start."""
    phrases = _QUOTED.findall(description)
    if len(phrases) > 2:  # Fewer are likely an aside.
        cues = ", ".join(f'"{phrase}"' for phrase in phrases[:6])
    else:
        parts = sentences(description)
        about_use = [part for part in parts if part.lower().startswith(("use ", "trigger "))]
        occasion = _OCCASION.search(about_use[0]) if about_use else None
        cues = occasion[1] if occasion else parts[0]
    return one_line(cues.replace("|", "/").rstrip(".。"), 240)


def arrangement_of(wording: Wording, forms: Sequence[Form]) -> Arrangement:
    return {form.name: form.place_in(wording) for form in forms}


def arranged(wording: Wording, forms: Sequence[Form], wanted: Arrangement) -> dict[str, str]:
    """The wording with each form where it is wanted, and the rest of its text as it was."""
    result = dict(wording)
    for form in forms:
        present = form.place_in(wording)
        if present == wanted[form.name]:
            continue
        for surface, text in form.texts.get(present, {}).items():
            result[surface] = re.sub(rf"\s*{re.escape(text)}", "", result[surface]).strip()
        for surface, text in form.texts.get(wanted[form.name], {}).items():
            result[surface] = _appended(result[surface], text)
    return result


def _appended(text: str, addition: str) -> str:
    runs_on = "\n" not in text + addition and text.endswith(".")
    separator = " " if runs_on else "\n\n"
    return f"{text}{separator}{addition}".strip()
