"""What the proposer's model is shown of the plugin and the run. Each part has a bounded size."""

from collections.abc import Mapping, Sequence
from typing import Any

from optimizer.files.text import one_line
from optimizer.files.words import fingerprint, sentences
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.search.proposal import Brief
from optimizer.search.subject import Subject
from optimizer.store.models import Candidate

BODY_CHARACTERS = 60_000
MAX_SKILLS = 12
MAX_TRACES = 6
MAX_TASKS = 8
MAX_TRIED = 8
EDIT_CHARACTERS = 6000
LINE_CHARACTERS = 300


def surfaces(subject: Subject) -> dict[str, str]:
    described = {}
    for name, text in subject.plugin.baseline.items():
        kind = kind_of(subject.plugin.surfaces[name])
        owner = subject.owner(name)
        whose = f"belongs to {owner.name}; " if owner else ""
        limit = kind.length_limit(text)
        limit = min(limit, subject.plugin.style.max_characters or limit)
        described[name] = f"{whose}{kind.when_seen}; at most {limit} characters"
    return described


def within(texts: Mapping[str, str], room: int) -> dict[str, str]:
    """Each text whole, in order, until the room is used up. A cut is marked."""
    shown = {}
    for name, text in texts.items():
        if room <= 0:
            break
        shown[name] = text if len(text) <= room else f"{text[:room]} [cut here]"
        room -= len(text)
    return shown


def bodies(subject: Subject, brief: Brief) -> dict[str, str]:
    """A body that is tuned is left out, since the wording holds it."""
    tuned_texts = [text.strip() for text in subject.plugin.baseline.values()]
    skills = subject.by_concern(brief.failures)
    texts = {skill.name: skill.body for skill in skills if skill.body not in tuned_texts}
    return within(texts, BODY_CHARACTERS)


def other_skills(subject: Subject) -> dict[str, str]:
    """Those most like the tuned ones, since Claude may choose them instead."""
    tuned = fingerprint(" ".join(skill.description for skill in subject.skills))
    nearest = sorted(subject.others, key=lambda skill: -len(tuned & fingerprint(skill.description)))
    return {
        skill.name: one_line(skill.description, LINE_CHARACTERS) for skill in nearest[:MAX_SKILLS]
    }


def failures(brief: Brief) -> list[dict[str, Any]]:
    """All of them. Only the first few have a trace, which is their longest part."""
    shown = []
    for number, failure in enumerate(brief.failures):
        left_out = {"level", "model", "counts"} | ({"trace"} if number >= MAX_TRACES else set())
        filled = {key: value for key, value in failure.items() if value and key not in left_out}
        for key in filled.keys() & {"fact", "detail", "kind"}:
            filled[key] = one_line(filled[key], LINE_CHARACTERS)
        if counts := failure.get("counts"):
            filled["failed"] = ", ".join(
                f"{count['cells'] - count['passed']} of {count['cells']} on {model}"
                for model, count in counts.items()
            )
        shown.append(filled)
    return shown


def tasks(cases: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [
        {"polarity": case["polarity"], "task": one_line(case["task"], LINE_CHARACTERS)}
        for case in cases
    ]


def tried(brief: Brief) -> list[dict[str, Any]]:
    """The latest edits, but first those that were written for the same failures."""
    failing = {failure["scenario"] for failure in brief.failures}
    edits = [candidate for candidate in brief.candidates if candidate.parent]
    edits.sort(key=lambda edit: (not failing.isdisjoint(edit.aims), edit.number))
    by_id = {candidate.id: candidate for candidate in brief.candidates}
    shown = [_edit(edit, by_id[str(edit.parent)], brief) for edit in edits[-MAX_TRIED:]]
    refused = [one_line(reason, LINE_CHARACTERS) for reason in brief.rejected[-MAX_TRIED:]]
    return shown + [{"rejected_before_it_ran": reason} for reason in refused]


def _edit(child: Candidate, parent: Candidate, brief: Brief) -> dict[str, Any]:
    """Its new texts whole. Of one as long as a skill's body, the sentences that changed."""
    standing = child.standing
    new = {name: text for name, text in child.wording.items() if text != parent.wording.get(name)}
    changes: dict[str, Any] = {"wrote": new}
    if sum(map(len, new.values())) > EDIT_CHARACTERS:
        changes = {
            "added": _only_in(child.wording, parent.wording),
            "removed": _only_in(parent.wording, child.wording),
        }
    failing = [failure["scenario"] for failure in brief.failures]
    changes["written_for"] = [name for name in failing if name in child.aims]
    changes["broke"] = tasks(brief.broke.get(child.id, ())[:MAX_TASKS])
    return {
        "id": child.id,
        "result": f"{standing.verdict}: fixed {standing.fixed} tasks and broke {standing.broke}",
        **{key: value for key, value in changes.items() if value},
    }


def _only_in(wording: Mapping[str, str], other: Mapping[str, str]) -> dict[str, str]:
    """By surface, the sentences that the other wording lacks."""
    new = {}
    for name, text in wording.items():
        if lacking := [each for each in sentences(text) if each not in other.get(name, "")]:
            new[name] = " ".join(lacking)
    return within(new, EDIT_CHARACTERS // 2)
