"""The paid part of a tuning run: search within the limits, then confirm."""

import math
import os
from collections.abc import Callable

from optimizer.checker.judge import COMMAND_VARIABLE
from optimizer.checks.delivery.listing_fit import entries_of, listing_fit
from optimizer.commands.confirm.command import confirm_candidate
from optimizer.commands.confirm.confirmation import why_no_test
from optimizer.commands.confirm.each_skill import own_names
from optimizer.commands.shared.lifecycle import Lifecycle, stop_for
from optimizer.commands.tune.planner import planner_for
from optimizer.errors import BadInput, CheckFailed, LimitReached
from optimizer.measure.bench import Bench, Drift
from optimizer.measure.budget import Amount
from optimizer.measure.plan import Plan
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.descriptions import ListedField
from optimizer.report.next_step import was_cut_short
from optimizer.report.sentences.listing import overflow_lines, still_overflowing
from optimizer.report.sentences.plan import plan_changes, plan_lines
from optimizer.report.sentences.refusals import refusals_text
from optimizer.report.sentences.stop_reasons import no_test_and_remedy, stop_reason
from optimizer.search.lab import BenchLab
from optimizer.search.proposers import proposers_for
from optimizer.search.room import Room
from optimizer.search.scoreboard import Scoreboard
from optimizer.search.short_lab import ShortLab
from optimizer.search.short_texts import short_proposer
from optimizer.search.shorten import ShorterSearch
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.use_counts import search_usage
from optimizer.store.confirmation import Confirmation
from optimizer.store.good_already import good_already
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.models import BASELINE, Run, wording_id
from optimizer.store.other_results import edit_id
from optimizer.store.stop import LeaderCounts, Stop
from optimizer.workspace.kept_workspace import is_kept

FIRST_REPRICING = 12
"""The plan is priced again after this many cells, and then each time that they have quadrupled."""


class Tuner:
    def __init__(
        self, lifecycle: Lifecycle, bench: Bench, run: Run, proposer_cmd: str | None
    ) -> None:
        self._lifecycle = lifecycle
        self._workspace = lifecycle.workspace
        self._run_store = lifecycle.run_store
        self._progress = lifecycle.progress
        self._bench = bench
        self._run = run
        self._proposer_cmd = proposer_cmd
        self._planner = planner_for(self._workspace, self._run_store, lifecycle.connection, run)
        self._next_repricing = FIRST_REPRICING
        self._told: Plan | None = None

    def work(self) -> None:
        """Goes on from wherever the run stands."""
        run = self._run
        # A search that has ended stands even if the model has changed since, because confirmation
        # measures its best afresh.
        if run.state.search_end is None:
            self._search()
        self._bench.hold_back(Amount())
        reps = run.state.confirm_reps
        if run.request.confirm and reps and not run.confirmation:
            self._confirm(reps)
        elif is_kept(self._workspace.root) and run.best != BASELINE and not run.confirmation:
            self._leave_unproven()
        run.state = run.state.finished()

    def _confirm(self, reps: int) -> None:
        """Where the limit stops both the search and a test that has not begun, it may search on."""
        run = self._run
        try:
            confirm_candidate(self._lifecycle, self._bench, run, run.best, reps)
        except LimitReached:
            store = self._run_store
            edit = edit_id(store.load(run), run.best)
            uses = HeldOutUses(
                self._workspace, store.record, store.ledger, rehearsal=False, edit=edit
            )
            if run.rehearsal or not was_cut_short(run) or uses.may_have_met():
                raise

    def _leave_unproven(self) -> None:
        """With no held-out test to come, the search's best is the result."""
        run = self._run
        if why := why_no_test(self._workspace, self._planner.sizes.opening, run.request.margin):
            result = Confirmation(run.best, lock=run.lock, rehearsal=run.rehearsal, not_tested=why)
            run.state = run.state.confirming().confirmed(result)

    def _search(self) -> None:
        run = self._run
        bench = self._bench
        say = self._progress.say
        if run.basis not in ("", bench.basis):
            say("The model, Claude Code or wordopt has changed, so the search needs new runs.")
        self._lifecycle.begin(run, bench, run.state.searching())
        if end := self._needless():
            run.state = run.state.searched(end, reps=0)
            return
        self._tell_plan()
        no_test = why_no_test(self._workspace, self._planner.sizes.opening, run.request.margin)
        # A kept workspace has the tasks that its limit could pay for, as the plan has said.
        if run.request.confirm and no_test and not is_kept(self._workspace.root):
            say(f"Warning: {no_test_and_remedy(no_test)}.")
        shortens = run.request.margin is not None
        room = self._room()
        if shortens:
            for line in overflow_lines(room.fits):
                say(line)
        self._refuse_crowding_entries(room)
        self._lifecycle.run_canary(bench, self._run_store.load(run).baseline.wording)
        self._lifecycle.try_text_models(bench, self._text_models())

        lab = BenchLab(
            self._workspace,
            self._run_store,
            run,
            bench=bench,
            proposers={} if shortens else proposers_for(self._workspace, bench, self._proposer_cmd),
            room=room,
            replan=self._replan,
            cells_left=lambda: self._planner.pace().cells_in(bench.left),
            progress=self._progress,
        )
        cells = bench.left.cells - self._replan(lab.board).cells
        self._progress.phase("search", None if math.isinf(cells) else int(cells))
        end = self._run_search(lab, self._shortening(lab, room).run if shortens else lab.search.run)
        refusals = lab.rejections.refusals
        if len(lab.candidates) == 1 and refusals:
            raise CheckFailed(f"no proposal could be raced; the last one: {refusals[-1]}")
        usage = search_usage(
            self._run_store.ledger.cells(run),
            wording_id(lab.candidates[0].wording),
            own_names(self._workspace),
        )
        run.state = run.state.searched(end, self._planner.reps, usage)
        say(f"The search has ended: {stop_reason(end)}.")
        fits = room.after(lab.candidates[lab.board.leader].wording)
        if shortens and (advice := still_overflowing(fits, set(room.entries.values()))):
            say(advice)

    def _needless(self) -> Stop | None:
        """Where `tune` did the drafting itself, nobody has asked to go on despite its finding."""
        run = self._run
        has_own_aim = run.request.margin or len(self._run_store.ledger.candidates(run.id)) > 1
        if has_own_aim or run.rehearsal or not is_kept(self._workspace.root):
            return None
        if (screened := good_already(self._workspace)) is None:
            return None
        if screened.model in run.models:
            self._take_over_stored_cells(screened.model)
        counts = LeaderCounts(True, screened.passed, screened.tasks)
        return Stop("screened_good", leader=counts, model=screened.model)

    def _take_over_stored_cells(self, model: str) -> None:
        """So that the report has the runs that the finding rests on."""
        workspace = self._workspace
        firsts = [
            CellRequest(workspace.baseline, task, model, 1) for task in workspace.tuning_tasks
        ]
        self._bench.gather([request for request in firsts if self._bench.known(request)])

    def _room(self) -> Room:
        workspace = self._workspace
        baseline = workspace.baseline
        kinds = (kind_of(workspace.plugin.surfaces[name]) for name in baseline)
        if not any(isinstance(kind, ListedField) for kind in kinds):
            return Room(baseline)
        connection = self._lifecycle.connection
        models = self._run.models
        fits = listing_fit(workspace, connection.binary, baseline, connection.access, models)
        return Room(baseline, fits, entries_of(workspace.plugin, fits[0]))

    def _refuse_crowding_entries(self, room: Room) -> None:
        for candidate in self._run_store.ledger.candidates(self._run.id):
            if candidate.entered_from and (refusal := room.why_crowding(candidate.wording)):
                raise BadInput(f"{candidate.entered_from}: {refusal}; shorten it")

    def _shortening(self, lab: BenchLab, room: Room) -> ShorterSearch:
        name, proposer = short_proposer(self._workspace, self._bench, self._proposer_cmd)
        short_lab = ShortLab(lab, self._workspace, name, proposer)
        return ShorterSearch(short_lab, room, short_lab.texts)

    def _run_search(self, lab: BenchLab, search: Callable[[], Stop]) -> Stop:
        try:
            return search()
        except LimitReached as limit:
            return stop_for(limit)
        except BaseException as error:
            # After a drift the search starts again, so the bench must stay open.
            if not isinstance(error, Drift):
                self._bench.halt(error)
            raise
        finally:
            lab.record(over=True)
            self._run.state = self._run.state.setting_aside(lab.set_aside())
            if refusals := lab.rejections.refusals:
                self._progress.say(refusals_text(refusals, lab.rejections.path))

    def _text_models(self) -> list[str]:
        workspace = self._workspace
        aliases = [] if self._proposer_cmd else [workspace.config.proposer_model]
        if workspace.checker.offer and not os.environ.get(COMMAND_VARIABLE):
            aliases.append(workspace.checker.judge.model)
        return aliases

    def _replan(self, board: Scoreboard) -> Amount:
        """Hold back what confirmation needs at today's prices."""
        bench = self._bench
        self._planner.observe(bench.fresh, bench.width)
        known = board.grid_cells_known(max(1, self._planner.reps))
        held_back = self._planner.to_hold_back(bench.left + bench.spent, known)
        bench.hold_back(held_back)
        if len(bench.fresh) >= self._next_repricing and not self._run.rehearsal:
            self._next_repricing = 4 * len(bench.fresh)
            self._tell_plan()
        return held_back

    def _tell_plan(self) -> None:
        plan = self._planner.plan(self._bench.left + self._bench.spent)
        kept = is_kept(self._workspace.root)
        rehearsal = self._run.rehearsal
        if self._told is None:
            lines = plan_lines(plan, rehearsal=rehearsal, kept=kept)
        else:
            lines = plan_changes(self._told, plan, rehearsal=rehearsal, kept=kept)
        self._told = plan
        if lines:
            self._progress.say("\n".join(lines))
