"""The stand-in as a proposer. It borrows sentences, since it cannot write any.

It takes them from the skill's own text where that speaks of the failed tasks, and otherwise quotes
a phrase of theirs, as authors list trigger phrases. Like a real model, it first pastes in whole
tasks, which the lint turns down.
"""

import itertools
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from optimizer.claude.stand_in.overlap import FORBIDS, terms
from optimizer.files.words import runs, sentences
from optimizer.plugin.surfaces.copied_tasks import COPIED_WORDS

FailedCase = Mapping[str, Any]
MOST_SENTENCES = 3
_VERBS = """add analyse analyze answer build check choose compare convert create debug describe
    draft draw edit explain export find fix format generate list look make plan read record remove
    review run save search show store summarise summarize test translate update write""".split()
_MARKUP = re.compile(r"^(?:[-*]|\d+\.)\s+|\*\*")
_PLAIN_SENTENCE = re.compile(r"[A-Z][\w ,'’-]{20,140}\.")
_NOUN_PHRASE = re.compile(
    r"\b(?:an?|the|our|my|this|every) ((?:[^\W\d_]{3,} )??[^\W\d_]{3,})"
    r"(?=[.,;:?!]|$| (?:for|of|in|on|at|to|from|with|and|is|are)\b)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.,;:?!\n。、，？！\"]")


@dataclass(frozen=True)
class Asked:
    """What the proposer's prompt holds."""

    skill: str
    bodies: Mapping[str, str]
    surfaces: Mapping[str, str]
    wording: Mapping[str, str]
    failures: Sequence[FailedCase]
    passes: Sequence[FailedCase]
    tried: Sequence[Mapping[str, Any]]
    assignment: str

    def owners(self, surface: str) -> list[str]:
        return [name for name in self.bodies if f"belongs to {name};" in self.surfaces[surface]]

    def name_in(self, surface: str) -> str:
        """How a sentence on this surface refers to the skill."""
        return "it" if self.owners(surface) else self.skill


@dataclass(frozen=True)
class Offered:
    edits: dict[str, str]
    why: str
    aims: list[str]


def propose(asked: Asked, noise: random.Random) -> Offered:
    """An edit adds a sentence to one surface, and a rewrite several, for each polarity."""
    surfaces = noise.sample(sorted(asked.wording), len(asked.wording))
    missed = [case for case in asked.failures if case["polarity"] == "positive"]
    if missed and not asked.tried:
        return _pasting(asked, surfaces[0], missed[:2])

    is_rewrite = asked.assignment.startswith("Rewrite")
    polarities = sorted({case["polarity"] for case in asked.failures}, reverse=True)
    if polarities and not is_rewrite:
        polarities = [noise.choice(asked.failures)["polarity"]]
    edits: dict[str, str] = {}
    aims: list[str] = []
    for polarity, surface in zip(polarities, itertools.cycle(surfaces)):
        text = edits.get(surface, asked.wording[surface])
        most = MOST_SENTENCES if is_rewrite and polarity == "positive" else 1
        longer, reached = _extended(asked, surface, text, polarity, most)
        if reached:
            edits[surface] = longer
            aims += _ids(reached)
    if edits:
        return Offered(edits, "Name the occasions that the failed tasks share.", aims)
    shorter = " ".join(sentences(asked.wording[surfaces[0]])[:-1])
    return Offered({surfaces[0]: shorter}, "Nothing new to name, so try a shorter text.", [])


def _pasting(asked: Asked, surface: str, missed: Sequence[FailedCase]) -> Offered:
    examples = _either([case["task"].rstrip(".") for case in missed])
    text = f"{asked.wording[surface]} Use {asked.name_in(surface)} for {examples}."
    return Offered({surface: text}, "Give the missed requests as examples.", _ids(missed))


def _extended(
    asked: Asked, surface: str, text: str, polarity: str, most: int
) -> tuple[str, list[FailedCase]]:
    """The text with at most so many more sentences, and the failures that they speak of."""
    name = asked.name_in(surface)
    body = " ".join(asked.bodies[owner] for owner in asked.owners(surface) or asked.bodies)
    opposites = " ".join(case["task"] for case in asked.passes if case["polarity"] != polarity)
    failed = [case for case in asked.failures if case["polarity"] == polarity]
    reached: list[FailedCase] = []
    for _ in range(most):
        left = [case for case in failed if case not in reached]
        rule = _borrowed(body, left, text, name) or _quoting(left, text, opposites, name)
        if rule is None:
            break
        new_terms = terms(rule) - terms(text)
        reached += [case for case in left if terms(case["task"]) & new_terms]
        text = f"{text} {rule}".strip()
    return text, reached


def _ids(cases: Sequence[FailedCase]) -> list[str]:
    return [case["scenario"] for case in cases]


def _either(phrases: Sequence[str]) -> str:
    return " or ".join(f'"{phrase}"' for phrase in phrases)


def _borrowed(body: str, failed: Sequence[FailedCase], text: str, name: str) -> str | None:
    """The skill's own sentence that has most to say of these tasks, beyond what the text says."""
    if not failed:
        return None
    forbidding = failed[0]["polarity"] == "negative"

    def reach(rule: str) -> int:
        return sum(len(terms(case["task"]) & terms(rule) - terms(text)) for case in failed)

    rules = [rule for rule in _rules_in(body, name) if bool(FORBIDS.search(rule)) == forbidding]
    return max(filter(reach, rules), key=reach, default=None)


def _rules_in(body: str, name: str) -> Iterator[str]:
    """Its plain instructions, each made to say when the skill is to be used."""
    for part in sentences(body):
        sentence = _MARKUP.sub("", part)
        if not _PLAIN_SENTENCE.fullmatch(sentence):
            continue
        first, _, rest = sentence.partition(" ")
        if first.lower() in _VERBS:
            yield f"Use {name} to {first.lower()} {rest}"
        elif re.match(r"(?:Do not use|Use) (?:it|this skill) ", sentence):
            yield re.sub(r"\b(?:it|this skill)\b", lambda _: name, sentence, count=1)


def _quoting(failed: Sequence[FailedCase], text: str, opposites: str, name: str) -> str | None:
    """Names a thing from each of two tasks, with words that no task of the other kind has."""
    taken = terms(f"{text} {opposites}")
    phrases: list[str] = []
    for case in failed:
        best = max(_phrases(case["task"]), key=lambda each: len(terms(each) - taken), default="")
        if terms(best) - taken and len(phrases) < 2:
            phrases.append(best)
            taken |= terms(best)
    if not phrases:
        return None
    if failed[0]["polarity"] == "positive":
        return f"Use {name} when the user says something like {_either(phrases)}."
    return f"Do not use {name} just because the user says {_either(phrases)}."


def _phrases(task: str) -> list[str]:
    """Its noun phrases, and its clauses that are short enough to quote whole."""
    nouns = [phrase[0].lower() for phrase in _NOUN_PHRASE.finditer(task)]
    clauses = [clause.strip() for clause in _CLAUSE_END.split(task)]
    short = [clause for clause in clauses if clause and not runs(clause, COPIED_WORDS)]
    return nouns or short
