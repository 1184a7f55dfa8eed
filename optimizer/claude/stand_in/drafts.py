"""The stand-in as a drafter. It puts a skill's commonest words into stock sentences.

That is enough to rehearse with, and no test of anything.
"""

import json
import random
import re
from collections import Counter
from typing import Any

from optimizer.claude.stand_in.overlap import overlap, terms
from optimizer.files.words import words
from optimizer.workspace.mentioned_files import mentions
from optimizer.workspace.task import BY_STAND_IN

TOPICS = 6
_PLACEHOLDER = "A placeholder, written for a rehearsal.\n"
_AFTER_ARTICLE = re.compile(
    r"\b(?:an?|the|our|my|every|each) (\w+)(?=[.,;:]| (?:of|in|to|for|and)\b)"
)
_CHORES = """invoices payroll rota newsletter passwords backups postage timesheets receipts parking
    laundry insurance""".split()
_VERBS = "review improve explain finish simplify tidy update rework".split()
_PLACES = """bakery ferry clinic orchard museum garage choir harbour library studio market hostel
    pottery dairy cinema vineyard nursery brewery gallery stable""".split()
_PEOPLE = """Amara Bruno Chen Dalia Emeka Freya Goran Hana Imran Jonas Keiko Lars Mirela Nadia Omar
    Priya Quentin Rosa Sven Tomasz""".split()
_TIMES = """Monday Tuesday Wednesday Thursday Friday Saturday noon tonight Easter spring autumn
    payday""".split()
_FORMS = (
    "Can you {verb} the {place}'s {topic} before {time}? {person} asked.",
    "{person} wants me to {verb} our {topic} at the {place} by {time}.",
    "{verb} {topic} for {person}'s {place}, due {time}",
    "Before {time}, help {person} {verb} the {topic} for the {place}.",
    "The {place} opens {time}, so {verb} {person}'s {topic}.",
    "I promised {person} by {time}: please {verb} the {place} {topic}.",
)
_STOCK = terms(" ".join([*_VERBS, *_PLACES, *_PEOPLE, *_TIMES, *_FORMS, *_CHORES, "part"]))


def _lines(items: list[dict[str, Any]]) -> str:
    return "\n".join(json.dumps(item, ensure_ascii=False) for item in items)


def _short(name: str) -> str:
    """A user does not say which plugin a skill is in."""
    return name.rpartition(":")[2]


def _topics(name: str, text: str) -> list[str]:
    counts = Counter(word for word in words(f"{name} {name} {text}") if terms(word) - _STOCK)
    # A word that follows an article is likely a noun, and so fits the stock sentences.
    nouns = set(_AFTER_ARTICLE.findall(text.lower()))
    ranked = sorted(counts, key=lambda word: (word not in nouns, -counts[word]))
    return ranked[:TOPICS] or [name]


def survey(goal: str, skills: dict[str, str]) -> str:
    """It has nothing to add to the goal."""
    items: list[dict[str, Any]] = [{"goal": goal}]
    for name, text in skills.items():
        for topic in _topics(_short(name), text):
            items.append({"kind": f"{name} and {topic}", "skill": name, "about": topic})
    items += [{"kind": f"about {chore}", "skill": None, "about": chore} for chore in _CHORES]
    return _lines(items)


def write(kinds: dict[str, Any], orders: list[str], noise: random.Random) -> str:
    items = []
    for order in orders:
        number, _, rest = order.partition(". ")
        kind = kinds[rest.rpartition(" | ")[0]]
        topic = kind["about"]
        if kind["skill"]:
            title = words(_short(kind["skill"]))
            thing = "part" if topic in title else topic
            topic = f'{thing} in "{" ".join(title)}"'
        task = noise.choice(_FORMS).format(
            topic=topic,
            verb=noise.choice(_VERBS),
            place=noise.choice(_PLACES),
            person=noise.choice(_PEOPLE),
            time=noise.choice(_TIMES),
        )
        items.append({"n": int(number), "task": task, "fact": task})
    return _lines(items)


def label(skills: dict[str, str], requests: dict[str, str]) -> str:
    """The skill whose name the request holds; of several, the one that it names first.

    Of namesakes, it is the one whose text is nearest.
    """
    items = []
    for number, task in requests.items():
        said = f" {' '.join(words(task))} "
        places = {name: said.find(f" {' '.join(words(_short(name)))} ") for name in skills}
        named = [name for name in skills if places[name] >= 0]
        use = min(
            named,
            key=lambda name: (places[name], -len(_short(name)), -overlap(task, skills[name])),
            default="none",
        )
        items.append({"n": int(number), "use": use})
    return _lines(items)


def sort(kinds: dict[str, Any], unsorted: list[dict[str, Any]]) -> str:
    """Of the kinds of a request's skill, the one that shares most words with it."""
    items = []
    for each in unsorted:
        nearness = {
            name: overlap(each["request"], kind["about"])
            for name, kind in kinds.items()
            if kind["skill"] == each["skill"] or (kind["skill"] and each["skill"] == "any")
        }
        items.append({"n": each["n"], "kind": max(nearness, key=nearness.__getitem__, default="")})
    return _lines(items)


def projects(requests: list[dict[str, Any]]) -> str:
    """Placeholder files under the names that each task gives."""
    return _lines([_project(request) for request in requests])


def _project(request: dict[str, Any]) -> dict[str, Any]:
    spoken_of = mentions(request["request"])
    paths = [f"{path}notes.txt" if path.endswith("/") else path for path in spoken_of.paths]
    if spoken_of.needs_files:
        paths.append("notes.txt")
    project = {"n": request["n"], "by": BY_STAND_IN, "files": dict.fromkeys(paths, _PLACEHOLDER)}
    if spoken_of.git:
        project["staged"] = paths
    return project
