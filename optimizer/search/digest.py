"""What the proposer's model is shown of the plugin and the run. Each part has a bounded size."""

from collections.abc import Mapping, Sequence
from typing import Any

from optimizer.files.text import one_line
from optimizer.files.words import fingerprint, sentences
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.search.proposal import Brief
from optimizer.search.subject import Subject
from optimizer.store.models import Candidate

BODY_CHARACTERS = 4000
MAX_SKILLS = 12
MAX_PASSES = 6
MAX_TRIED = 8
CHANGE_CHARACTERS = 400
LINE_CHARACTERS = 300


def surfaces(subject: Subject) -> dict[str, str]:
    described = {}
    for name, text in subject.plugin.baseline.items():
        kind = kind_of(subject.plugin.surfaces[name])
        owner = subject.owner(name)
        whose = f"belongs to {owner.name}; " if owner else ""
        described[name] = f"{whose}{kind.when_seen}; at most {kind.length_limit(text)} characters"
    return described


def bodies(subject: Subject) -> dict[str, str]:
    """A body that is tuned is left out, since the wording holds it."""
    tuned_texts = [text.strip() for text in subject.plugin.baseline.values()]
    skills = [skill for skill in subject.skills if skill.body not in tuned_texts][:MAX_SKILLS]
    return {skill.name: one_line(skill.body, BODY_CHARACTERS // len(skills)) for skill in skills}


def other_skills(subject: Subject) -> dict[str, str]:
    """Those most like the tuned ones, since Claude may choose them instead."""
    tuned = fingerprint(" ".join(skill.description for skill in subject.skills))
    nearest = sorted(subject.others, key=lambda skill: -len(tuned & fingerprint(skill.description)))
    return {
        skill.name: one_line(skill.description, LINE_CHARACTERS) for skill in nearest[:MAX_SKILLS]
    }


def failures(brief: Brief) -> list[dict[str, Any]]:
    shown = []
    for failure in brief.failures:
        filled = {key: value for key, value in failure.items() if value}
        for key in filled.keys() & {"fact", "detail"}:
            filled[key] = one_line(filled[key], LINE_CHARACTERS)
        shown.append(filled)
    return shown


def passes(brief: Brief) -> list[dict[str, Any]]:
    return [
        {"polarity": case["polarity"], "task": one_line(case["task"], LINE_CHARACTERS)}
        for case in brief.passes[:MAX_PASSES]
    ]


def tried(brief: Brief) -> list[dict[str, Any]]:
    """The latest edits, but first those that were written for the same failures."""
    failing = {failure["scenario"] for failure in brief.failures}
    edits = [candidate for candidate in brief.candidates if candidate.parent]
    edits.sort(key=lambda edit: (not failing.isdisjoint(edit.aims), edit.number))
    by_id = {candidate.id: candidate for candidate in brief.candidates}
    shown = [_edit(edit, by_id[str(edit.parent)], failing) for edit in edits[-MAX_TRIED:]]
    refused = [one_line(reason, LINE_CHARACTERS) for reason in brief.rejected[-MAX_TRIED:]]
    return shown + [{"rejected_before_it_ran": reason} for reason in refused]


def _edit(child: Candidate, parent: Candidate, failing: set[str]) -> dict[str, Any]:
    standing = child.standing
    changes = {
        "added": _only_in(child.wording, parent.wording),
        "removed": _only_in(parent.wording, child.wording),
        "written_for": sorted(failing.intersection(child.aims)),
    }
    return {
        "id": child.id,
        **{key: value for key, value in changes.items() if value},
        "result": f"{standing.verdict}: fixed {standing.fixed} tasks and broke {standing.broke}",
    }


def _only_in(wording: Mapping[str, str], other: Mapping[str, str]) -> dict[str, str]:
    """By surface, the sentences that the other wording lacks."""
    new: dict[str, Sequence[str]] = {}
    for name, text in wording.items():
        if lacking := [each for each in sentences(text) if each not in other.get(name, "")]:
            new[name] = lacking
    shown = list(new)[:4]
    return {name: one_line(" ".join(new[name]), CHANGE_CHARACTERS // len(shown)) for name in shown}
