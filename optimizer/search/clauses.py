"""optuna chooses which forms and clauses stand in which places.

The study is rebuilt from the candidates for each proposal. So it survives a resume, and always
sees the latest scores. It is about one skill: the one that the failures most concern.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.samplers import BaseSampler
from optuna.trial import TrialState

from optimizer.claude.faults import Fault
from optimizer.files.text import one_line
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.lint import lint
from optimizer.search.forms import OFF, Arrangement, Form, arranged, arrangement_of, for_one_skill
from optimizer.search.proposal import Brief, Proposal
from optimizer.search.sampler import FormSampler
from optimizer.search.subject import Subject
from optimizer.store.models import Candidate

MAX_ASKS = 40
"""A sampler may repeat itself, or ask for more text than a surface holds."""


class ClauseSearch:
    def __init__(
        self,
        plugin: Plugin,
        forms: Sequence[Form],
        sampler: Callable[[int], BaseSampler] = FormSampler,
    ) -> None:
        """`sampler` makes one from a seed."""
        self._plugin = plugin
        self._forms = forms
        self._sampler = sampler
        self._subject = Subject.of(plugin)
        # What is on its way to the ledger, or was turned down, is among no brief's candidates.
        self._offered: dict[str, list[Arrangement]] = defaultdict(list)
        self._lock = threading.Lock()
        optuna.logging.set_verbosity(optuna.logging.ERROR)

    def __call__(self, brief: Brief) -> Proposal:
        concerned = self._subject.by_concern(brief.failures)[:1]
        forms = for_one_skill(self._forms, self._subject, *concerned) if concerned else self._forms
        space: dict[str, BaseDistribution] = {
            form.name: CategoricalDistribution([OFF, *form.texts]) for form in forms
        }
        present = arrangement_of(brief.parent.wording, forms)
        tried = [arrangement_of(each.wording, forms) for each in brief.candidates]
        with self._lock:
            offered = self._offered[concerned[0].name if concerned else ""]
            study = self._study(space, worths(brief.candidates, forms), [*tried, *offered])
            for _ in range(MAX_ASKS):
                wanted = study.ask(space).params
                if wanted in tried or wanted in offered:
                    continue
                offered.append(wanted)
                wording = arranged(brief.parent.wording, forms, wanted)
                if lint(wording, self._plugin) is None:
                    return Proposal(wording, _changes(present, wanted), broad=True)
        raise Fault("broken", "every arrangement of the forms that fits has been tried")

    def _study(
        self,
        space: dict[str, BaseDistribution],
        measured: list[tuple[Arrangement, float]],
        taken: list[Arrangement],
    ) -> optuna.Study:
        study = optuna.create_study(direction="maximize", sampler=self._sampler(len(taken)))
        for params, worth in measured:
            study.add_trial(optuna.create_trial(params=params, distributions=space, value=worth))
        known = [params for params, _ in measured]
        for params in taken:
            if params not in known:
                known.append(params)
                trial = optuna.create_trial(
                    params=params, distributions=space, state=TrialState.FAIL
                )
                study.add_trial(trial)
        return study


def worths(
    candidates: Sequence[Candidate], forms: Sequence[Form]
) -> list[tuple[Arrangement, float]]:
    """What each measured arrangement adds to a wording that has no form.

    A candidate's score also holds the other edits of its ancestors. So along each line of descent,
    only the steps that changed the arrangement are added up.
    """
    by_id = {candidate.id: candidate for candidate in candidates}
    arrangements = {each.id: arrangement_of(each.wording, forms) for each in candidates}
    worth = dict.fromkeys(by_id, 0.0)
    measured = [(arrangements[candidates[0].id], 0.0)]
    for child in candidates[1:]:
        parent = by_id[str(child.parent)]
        worth[child.id] = worth[parent.id]
        if arrangements[child.id] == arrangements[parent.id]:
            continue
        if child.standing.score is None or parent.standing.score is None:
            continue
        worth[child.id] += child.standing.score - parent.standing.score
        if child.standing.verdict != "racing":
            measured.append((arrangements[child.id], worth[child.id]))
    return measured


def _changes(before: Arrangement, after: Arrangement) -> str:
    changes = []
    for name, place in after.items():
        if place == before[name]:
            continue
        form = f'"{one_line(name, 80)}"'
        changes.append(f"Drop {form}." if place == OFF else f"Put {form} in the {place}.")
    return " ".join(changes)
