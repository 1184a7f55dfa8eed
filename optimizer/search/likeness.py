"""Which tasks read alike, so that an edit can be tried on the neighbours of its failures."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence, Set

import numpy as np

from optimizer.stats.score import Floats

ALIKE = 0.3
"""Tasks of one kind seldom share more than this, so it counts as fully alike."""


class TaskLikeness:
    """The cosine of two tasks' features, each weighted by how rare it is in the tuning tasks."""

    def __init__(self, features: Sequence[Set[Hashable]]) -> None:
        self._features = features
        counts = Counter(feature for task in features for feature in task)
        # A feature that only one task has can make none alike, and would only dilute the others.
        self._weight = {
            feature: math.log(len(features) / count) ** 2 if count > 1 else 0.0
            for feature, count in counts.items()
        }
        self._holders = defaultdict(list)
        for number, task in enumerate(features):
            for feature in task:
                self._holders[feature].append(number)
        lengths = [sum(self._weight[feature] for feature in task) for task in features]
        self._length = np.sqrt(np.maximum(lengths, 1e-9))

    def __call__(self, task: int) -> Floats:
        shared = np.zeros(len(self._features))
        for feature in self._features[task]:
            shared[self._holders[feature]] += self._weight[feature]
        cosine = shared / self._length / self._length[task]
        return np.asarray(np.minimum(1, cosine / ALIKE) ** 2)
