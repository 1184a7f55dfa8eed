"""An optuna sampler for a dozen trials over forms and places.

TPE compares good trials with bad ones, and needs more of each than a night has. This is Bayesian
optimisation with expected improvement (Jones, Schonlau and Welch, 1998) on a Gaussian process whose
kernel says how forms act: each has an effect of its own and one in each place, and each pair has a
smaller one together. It suits only categorical parameters whose first choice means "absent".
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

# Standard deviations, in units of the score.
FORM_EFFECT = 0.04
PLACE_EFFECT = 0.03
PAIR_EFFECT = 0.02
NOISE = 0.015
MAX_NEIGHBOURS = 2000
Points = NDArray[np.int64]
"""A row for each arrangement, with the index of each parameter's choice."""
Floats = NDArray[np.float64]


class FormSampler(BaseSampler):
    """Gives the most promising new point within two changes of the best trial.

    Values are to be maximised, and to be 0 where all is absent.
    """

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return study.best_trial.distributions

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        choices = {
            name: distribution.choices
            for name, distribution in search_space.items()
            if isinstance(distribution, CategoricalDistribution)
        }

        def point(of: FrozenTrial) -> tuple[int, ...]:
            return tuple(options.index(of.params[name]) for name, options in choices.items())

        asked = [each for each in study.get_trials(deepcopy=False) if each.params]
        scored = [each for each in asked if each.value is not None]
        sizes = [len(options) for options in choices.values()]
        near = _within_two_changes(point(study.best_trial), sizes) - set(map(point, asked))
        if not near:
            return {}
        untried = self._rng.permutation(sorted(near))[:MAX_NEIGHBOURS]
        seen = np.array([point(each) for each in scored])
        values = np.array([each.value for each in scored])
        chosen = untried[_expected_improvement(untried, seen, values).argmax()]
        return {name: choices[name][index] for name, index in zip(choices, chosen, strict=True)}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Any
    ) -> Any:
        """Asked only once all that is near the best trial has been tried."""
        options = param_distribution.choices
        return options[self._rng.integers(len(options))]


def _within_two_changes(centre: tuple[int, ...], sizes: Sequence[int]) -> set[tuple[int, ...]]:
    changes = [(index, choice) for index, size in enumerate(sizes) for choice in range(size)]
    points = set()
    for pair in itertools.combinations_with_replacement(changes, 2):
        changed = dict(pair)
        points.add(tuple(changed.get(index, choice) for index, choice in enumerate(centre)))
    return points


def _covariance(one: Points, other: Points) -> Floats:
    """Between points that broadcast against each other, by the effects that they share."""
    both_present = (one > 0) & (other > 0)
    forms = both_present.sum(axis=-1)
    places = (both_present & (one == other)).sum(axis=-1)
    pairs = forms * (forms - 1) / 2
    return np.asarray(FORM_EFFECT**2 * forms + PLACE_EFFECT**2 * places + PAIR_EFFECT**2 * pairs)


def _expected_improvement(untried: Points, seen: Points, values: Floats) -> Floats:
    among_seen = _covariance(seen[:, None], seen) + NOISE**2 * np.eye(len(seen))
    across = _covariance(untried[:, None], seen)
    weights = np.linalg.solve(among_seen, across.T).T
    variance = _covariance(untried, untried) - (weights * across).sum(axis=1)
    spread = np.sqrt(np.maximum(variance, 1e-12))
    lead = (weights @ values - values.max()) / spread
    density = np.exp(-(lead**2) / 2) / np.sqrt(2 * np.pi)
    below = np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in lead])
    return np.asarray(spread * (lead * below + density))
