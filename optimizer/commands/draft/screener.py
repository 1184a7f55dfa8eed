"""Measure the present wording while tuning tasks are drafted, and draft more of what it fails."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from optimizer.commands.draft import own_kinds
from optimizer.commands.draft.drafter import Miss
from optimizer.commands.draft.prompts import STYLES, TaskKind, WantedTask
from optimizer.commands.draft.supply import Supply
from optimizer.commands.shared.lifecycle import Lifecycle
from optimizer.errors import CheckFailed
from optimizer.measure.bench import Bench
from optimizer.measure.connection import Connection
from optimizer.measure.options import Options
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.weak_kinds import Screening, Tally, likeliest_to_fail, screen
from optimizer.store.memo import Memo
from optimizer.store.models import Run
from optimizer.store.run_store import RunStore
from optimizer.workspace.task import Task

AHEAD = 8
"""So many cells go first, so that a set-up in which few can be scored costs little."""


class Screener:
    """Its cells are the baseline's, so a search finds them stored, and so does a later draft."""

    def __init__(
        self,
        supply: Supply,
        connection: Connection,
        run: Run,
        payer: Bench,
        model: str,
        options: Options,
    ) -> None:
        """It works within the budget of `payer`."""
        self.model = model
        self._supply = supply
        self._connection = connection
        self._run = run
        self._payer = payer
        self._options = options
        self._store = RunStore(supply.workspace.root)
        self._kind_of: dict[str, TaskKind] = {}
        self._scores: dict[str, int] = {}
        """At the first try, by id."""
        self._unscored: Counter[str] = Counter()
        """By cause."""
        self._rng = np.random.default_rng(options.seed)

    @property
    def failed(self) -> list[Task]:
        """The user's own come first."""
        tasks = self._supply.workspace.tasks
        failed = [tasks[name] for name, score in self._scores.items() if not score]
        return sorted(failed, key=lambda task: task.model_written)

    def screen(self, more: int) -> Screening:
        """On all the tuning tasks that there are, and on `more` that it drafts."""
        supply = self._supply
        supply.give_projects(task.id for task in supply.workspace.tuning_tasks)
        workspace = supply.workspace.require_both_polarities()
        self._require_projects(workspace.tuning_tasks)
        lifecycle = Lifecycle(workspace, self._store, self._connection, self._options)
        lifecycle.require_checks(workspace.baseline)
        with self._bench() as bench:
            lifecycle.run_canary(bench, workspace.baseline)
        self._kind_of = own_kinds.kinds_of(
            workspace.tuning_tasks,
            supply.listed.kinds,
            list(supply.drafter_input.skills),
            supply.ask,
            Memo(self._store.ledger, "kind of task", TaskKind),
            self._run.backend,
        )
        first = {name: kind.name for name, kind in self._kind_of.items()}
        return screen(first, more, self._draft, self._measure, self._options.seed)

    def held_out_orders(self, weak: Sequence[str], count: int) -> list[WantedTask]:
        """The kinds take turns, and each has the styles of its failures, in like shares."""
        turns = []
        for name in weak:
            failed = [task for task in self.failed if self._kind_of[task.id].name == name]
            styles = [style for task in failed if (style := self._supply.style_of(task))]
            orders = [WantedTask(self.kind(name), style) for style in styles or STYLES]
            turns.append(itertools.cycle(orders))
        return [next(turn) for turn in itertools.islice(itertools.cycle(turns), count)]

    def kind(self, name: str) -> TaskKind:
        return next(kind for kind in self._kind_of.values() if kind.name == name)

    def _bench(self) -> Bench:
        workspace = self._supply.workspace
        models = [self.model]
        return self._connection.bench(
            self._run, None, models, workspace=workspace, beside=self._payer
        )

    def _draft(self, names: Sequence[str]) -> Mapping[str, str]:
        missed = [Miss(self._kind_of[task.id].name, task.text) for task in self.failed]
        failing = {miss.kind for miss in missed}
        styles = {style.asked: style for style in STYLES}
        drawn = likeliest_to_fail(self._style_tallies(failing), len(names), self._rng)
        orders = [
            WantedTask(self.kind(name), styles[style])
            for name, style in zip(names, drawn, strict=True)
        ]
        tasks = self._supply.write_tuning(orders, failing, missed)
        self._supply.give_projects(task.id for task in tasks)
        self._kind_of |= {task.id: self.kind(task.kind or "") for task in tasks}
        return {task.id: self._kind_of[task.id].name for task in tasks}

    def _style_tallies(self, failing: set[str]) -> dict[str, Tally]:
        """Within the kinds that have failed, since the others say nothing of a style."""
        scores: dict[str, list[int]] = {style.asked: [] for style in STYLES}
        for name, score in self._scores.items():
            style = self._supply.style_of(self._supply.workspace.tasks[name])
            if style and self._kind_of[name].name in failing:
                scores[style.asked].append(score)
        return {style: Tally(len(each), each.count(0)) for style, each in scores.items()}

    def _measure(self, ids: Sequence[str], rep: int) -> list[int | None]:
        """A task that lacks its project is not run, since it would fail for that alone."""
        workspace = self._supply.workspace
        ready = [name for name in ids if name not in self._supply.without_project]
        scores: dict[str, int | None] = {}
        if ready:
            self._options.progress.phase("screening", len(ready))
        with self._bench() as bench:
            for part in (ready[:AHEAD], ready[AHEAD:]):
                tasks = [workspace.tasks[name] for name in part]
                requests = [
                    CellRequest(workspace.baseline, task, self.model, rep) for task in tasks
                ]
                for name, cell in zip(part, bench.gather(requests), strict=True):
                    scores[name] = score = cell.verdict.score
                    if rep == 1 and score is None:
                        self._unscored[cell.verdict.cause] += 1
                    elif rep == 1 and score is not None:
                        self._scores[name] = score
                self._require_scores()
        return [scores.get(name) for name in ids]

    def _require_projects(self, tasks: Sequence[Task]) -> None:
        if 2 * (bare := len(self._supply.without_project)) > len(tasks):
            why = self._supply.project_problem
            raise CheckFailed(
                f"{bare} of {len(tasks)} tasks lack their files, so none was run: {why}"
            )

    def _require_scores(self) -> None:
        if (errors := self._unscored.total()) > len(self._scores):
            raise CheckFailed(
                f"{errors} of {errors + len(self._scores)} runs could not be scored, so drafting "
                f"stopped: {self._unscored.most_common(1)[0][0]}"
            )
