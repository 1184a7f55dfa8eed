"""How each skill, agent or tool did on its own tasks, for any verdict on two wordings."""

from collections.abc import Mapping

from optimizer.files.english import counted
from optimizer.store.confirmation import Harm, SkillChange

SKILL_COLUMNS = ("before", "after", "taken by", "note")
"""The headers of `skill_rows`, after the one over the names."""
MOST_NAMED = 3
_NOTES: dict[Harm, str] = {"harmed": "harmed", "unsettled": "harm not ruled out", "clear": ""}


def in_state(skills: Mapping[str, SkillChange], state: Harm) -> list[str]:
    """Their names, the one that lost the largest share of its runs first."""
    return [name for name in _worst_first(skills) if skills[name].state == state]


def names(skills: list[str], most: int = MOST_NAMED, more: str = "more") -> str:
    """Such as "a, b, c and 4 more"."""
    shown = skills if len(skills) <= most + 1 else [*skills[:most], f"{len(skills) - most} {more}"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def harmed_sentences(skills: Mapping[str, SkillChange]) -> str:
    """Names every harmed skill, and gives the counts of the worst. Empty if there is none."""
    harmed = in_state(skills, "harmed")
    sentences = [_harm(name, skills[name]) for name in harmed[:MOST_NAMED]]
    if rest := harmed[MOST_NAMED:]:
        sentences.append(f"It also harms {names(rest, len(rest))}.")
    return " ".join(sentences)


def _harm(name: str, change: SkillChange) -> str:
    passed = f"{change.after} of {counted(change.runs, 'run')} passed ({change.before} before)"
    takers = [f"{taker} in {runs}" for taker, runs in change.taken_by.items()]
    taken = f", and its place was taken by {names(takers)}" if takers else ""
    return f"It harms {name}: on that one's own tasks {passed}{taken}."


def skill_rows(skills: Mapping[str, SkillChange]) -> list[tuple[str, str, str, str, str]]:
    """One for each skill: the harmed, those in doubt, those that moved, and then the rest."""
    return [_row(name, skills[name]) for name in _worst_first(skills)]


def _row(name: str, change: SkillChange) -> tuple[str, str, str, str, str]:
    if not change.runs:
        return name, "", "", "", "not run"
    before, after = (f"{passed} of {change.runs}" for passed in (change.before, change.after))
    takers = ", ".join(f"{taker} ({runs})" for taker, runs in change.taken_by.items())
    return name, before, after, takers, _NOTES[change.state]


def is_unmoved(change: SkillChange) -> bool:
    return change.state == "clear" and change.before == change.after and not change.taken_by


def _worst_first(skills: Mapping[str, SkillChange]) -> list[str]:
    def rank(name: str) -> tuple[int, bool, float, str]:
        change = skills[name]
        gain = (change.after - change.before) / max(change.runs, 1)
        return list(_NOTES).index(change.state), is_unmoved(change), gain, name

    return sorted(skills, key=rank)
