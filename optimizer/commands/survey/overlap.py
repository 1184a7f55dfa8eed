"""Which descriptions read most alike: the cosine of their stems, weighted by rarity (TF-IDF).

It sees shared words and not shared meaning, so it only says where to look.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from optimizer.files.stems import stem
from optimizer.files.words import runs, spelled
from optimizer.report.results.survey import Overlap, SurveyedSkill

ALIKE = 0.2
"""Pairs below this are not reported."""
_NEIGHBOURS = 3
_SHOWN_WORDS = 6
_UNSEEN_SKILLS = 10
"""Counted as if they were there too. Else, of two skills, every shared word would be common."""
_FILLER = frozenset(
    """about after agent all also an and any anything are as ask asked asks at be before but by
    can claude do does each eg etc even every example for from has have help helps how if in
    including into invoke is it its like may mention mentions must need needs not of on or other
    proactively request requests say says should skill so something such than that the their them
    then there these they this to trigger triggers use used user users uses using want wants was
    what when whenever where which who why will with you your""".split()
)


def telling_words(text: str) -> dict[str, str]:
    """By stem, the words that say what a description is about."""
    found = sorted(spelled(run) for run in runs(text, 1))
    return {stem(word): word for word in found if _is_telling(word)}


def _is_telling(word: str) -> bool:
    is_a_letter = len(word) == 1 and word.isascii()
    return not (word in _FILLER or word.isdigit() or is_a_letter)


def overlaps(skills: Sequence[SurveyedSkill]) -> list[Overlap]:
    """Each skill's few nearest neighbours, the closest pairs first."""
    # Claude reads a skill's name too. Its plugin's name would only make siblings alike.
    words = [telling_words(f"{each.name.rpartition(':')[2]} {each.description}") for each in skills]
    counts = Counter(root for each in words for root in each)
    weight = {
        root: math.log((len(skills) + _UNSEEN_SKILLS) / count) ** 2
        for root, count in counts.items()
    }
    holders = defaultdict(list)
    for number, each in enumerate(words):
        for root in each:
            holders[root].append(number)
    lengths = np.sqrt([sum(weight[root] for root in each) or 1.0 for each in words])

    pairs = {}
    for one, own in enumerate(words):
        shared = np.zeros(len(skills))
        for root in own:
            shared[holders[root]] += weight[root]
        shared[one] = 0
        cosines = shared / lengths / lengths[one]
        for other in np.argsort(-cosines, kind="stable")[:_NEIGHBOURS].tolist():
            if cosines[other] >= ALIKE:
                pairs[min(one, other), max(one, other)] = round(float(cosines[other]), 3)

    found = []
    for (one, other), similarity in pairs.items():
        common = sorted(words[one].keys() & words[other].keys())
        rarest = sorted(common, key=lambda root: -weight[root])[:_SHOWN_WORDS]
        names = (skills[one].name, skills[other].name)
        found.append(Overlap(names, similarity, [words[one][root] for root in rarest]))
    return sorted(found, key=lambda overlap: (-overlap.similarity, overlap.skills))
