"""`wordopt test`: two versions of a plugin, two models or two Claude Codes, on tuning tasks.

A test is never stored as a run, so no other verb takes it for one. Its cells are kept, and shared.
"""

import contextlib
import filecmp
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from optimizer.checks.stand_in_drafts import refuse_stand_in_drafts
from optimizer.commands.shared.edited_skills import edited_without_tasks
from optimizer.commands.shared.lifecycle import Lifecycle
from optimizer.commands.test.old_plugin import at_ref, lost_surfaces, without_lost_surfaces
from optimizer.commands.test.pair_runner import PairRunner
from optimizer.commands.test.static_checks import (
    PluginVersion,
    breakage,
    changed_files,
    removed_callees,
    seen,
    share_keys,
    vanished_callees,
)
from optimizer.errors import BadInput, WordoptError
from optimizer.files.text import digest
from optimizer.measure.budget import spent_by
from optimizer.measure.connection import connect
from optimizer.measure.options import Options
from optimizer.measure.staleness import last_measured, staleness
from optimizer.report.results.test import Compared, Tested
from optimizer.report.sentences.change_verdict import (
    StaticCause,
    measured_reason,
    never_passed_notes,
    no_tasks_note,
    old_side_reason,
    static_reason,
)
from optimizer.report.sentences.staleness import staleness_lines
from optimizer.stats.paired_table import PairedTable
from optimizer.store.ledger import Ledger
from optimizer.store.limits import Limits
from optimizer.store.run_store import RunStore
from optimizer.workspace.lock import RELOCK, differences, require_lock
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task_folders import read_tasks
from optimizer.workspace.withheld_files import withholding
from optimizer.workspace.workspace import Workspace

_NOTHING = Limits(usd=0.0, cells=0)


@dataclass(frozen=True)
class Against:
    """How the old side differs. With none of these, it is the plugin on the main branch."""

    ref: str | None = None
    model: str | None = None
    binary: Path | None = None

    @property
    def is_a_ref(self) -> bool:
        return self.ref is not None or not (self.model or self.binary)


def compare(snapshot: Snapshot, options: Options, against: Against, margin: float) -> Tested:
    require_lock(snapshot, plugins=False)
    models = tuple(dict.fromkeys(options.models or snapshot.config.models))
    if against.model and len(models) > 1:
        raise BadInput(
            f"--against-model compares with one model, and there are {len(models)}; "
            f"choose it, as in --models {models[0]}"
        )
    lost = lost_surfaces(snapshot.plugin)
    new = _tuning_only(without_lost_surfaces(snapshot)).require_both_polarities()
    result = Tested(
        subject=_label("the plugin on disk" if against.is_a_ref else "", models, against),
        against="",
        margin=margin,
        rehearsal=options.rehearse,
    )
    with contextlib.ExitStack() as stack:
        old, version = new, ""
        if against.is_a_ref:
            earlier = stack.enter_context(at_ref(snapshot, against.ref))
            old = _tuning_only(earlier.snapshot)
            version = earlier.label
            changed = changed_files(old, new)
            result = replace(result, commit=earlier.commit, changed=changed, notes=earlier.notes)
        old_models = (against.model,) if against.model else models
        result = replace(result, against=_label(version, old_models, against))

        faults = [*_lost_since(old, new, lost), *vanished_callees(old, new)]
        removed = list(removed_callees(old, new)) if result.changed else []
        # A relock is how an author says that a removal is meant.
        relocked = not differences(snapshot)
        if relocked:
            result = replace(result, notes=[*result.notes, *(f"{line}." for line in removed)])
        else:
            faults += [f"{line}; if that is meant, accept it: {RELOCK}" for line in removed]
        if faults:
            return _broken(result, faults)
        if not (result.changed or against.model or against.binary):
            return _unchanged(result, "no_file_changed")

        refuse_stand_in_drafts(new, rehearsal=options.rehearse)
        connection = stack.enter_context(connect(new, options, spends=False))
        other = connection.through(against.binary) if against.binary else connection
        connection.resolve_meanwhile(models)
        other.resolve_meanwhile(old_models)
        old_side = PluginVersion(result.against, old, old_models, other)
        new_side = PluginVersion(result.subject, new, models, connection)
        return _compare(old_side, new_side, options, result, relocked=relocked)


def _tuning_only(snapshot: Snapshot) -> Workspace:
    """So not even a free check shows a held-out task to the changed plugin's hooks."""
    snapshot = withholding(snapshot, read_tasks(snapshot.files, "reserve").values())
    files = {name: file for name, file in snapshot.files.items() if not name.startswith("reserve/")}
    return Workspace(replace(snapshot, files=files))


def _label(version: str, models: tuple[str, ...], against: Against) -> str:
    return " on ".join(filter(None, (version, models[0] if against.model else "")))


def _broken(result: Tested, faults: list[str]) -> Tested:
    return replace(result, verdict="worse", reason=static_reason("something_broke"), faults=faults)


def _unchanged(result: Tested, cause: StaticCause) -> Tested:
    return replace(result, verdict="same", reason=static_reason(cause), gain=0.0)


def _lost_since(old: Workspace, new: Workspace, lost: Mapping[str, str]) -> Iterator[str]:
    for name, problem in lost.items():
        if old is new or name not in old.plugin.surfaces:
            raise BadInput(problem)
        yield f"the tuned text {name} is lost: {problem}"


def _compare(
    old: PluginVersion,
    new: PluginVersion,
    options: Options,
    result: Tested,
    *,
    relocked: bool,
) -> Tested:
    if old.connection is not new.connection:
        old, new = _with_version(old), _with_version(new)
        result = replace(result, against=old.label, subject=new.label)
    if not result.changed and _answers(old) == _answers(new):
        binaries = old.connection.binary, new.connection.binary
        if filecmp.cmp(*binaries, shallow=False):
            return _unchanged(result, "same_sides")
        # Cells are keyed by Claude Code's version, which does not tell these two apart.
        old = replace(old, draw=digest(str(binaries[0]), binaries[0].stat().st_mtime_ns))
    elif result.changed and share_keys(old.workspace, new.workspace):
        old, new = (replace(side, draw=digest(seen(side.workspace))) for side in (old, new))

    options.progress.say(f"Comparing {new.label} with {old.label}.")
    faults, notes = breakage(old, new, options.progress, relocked=relocked)
    if unguarded := edited_without_tasks(old.workspace, new.workspace):
        notes.append(no_tasks_note(unguarded))
    ledger = Ledger(new.workspace.root)
    last = last_measured(ledger, new.connection.access.backend)
    found = staleness(new.workspace, ledger, last, new.connection.models(new.models))
    # The note above has named any new skill.
    notes += staleness_lines(found)[:1]
    result = replace(result, notes=[*result.notes, *notes])
    if faults:
        return _broken(result, faults)
    if problem := old.why_unmeasurable():
        return replace(result, reason=old_side_reason(problem))
    if options.free:
        return replace(result, reason=static_reason("not_measured"))
    return _measure(old, new, options, result)


def _with_version(side: PluginVersion) -> PluginVersion:
    version = f"Claude Code {side.connection.model(side.models[0]).claude_code}"
    return replace(side, label=" in ".join(filter(None, (side.label, version))))


def _answers(side: PluginVersion) -> list[tuple[str, str]]:
    return [(each.id, each.claude_code) for each in side.connection.models(side.models).values()]


def _measure(old: PluginVersion, new: PluginVersion, options: Options, result: Tested) -> Tested:
    connection = new.connection
    run_store = RunStore(new.workspace.root)
    ledger = run_store.ledger
    run = connection.new_run("grid")
    # With no limit, stored cells may still give the answer.
    may_spend = bool(options.limits) or options.rehearse
    run.limits = options.limits if may_spend else _NOTHING

    def play() -> PairRunner:
        runner = PairRunner((old, new), benches, ledger, margin=result.margin, reps=options.reps)
        options.progress.phase("test")
        runner.play()
        return runner

    try:
        with contextlib.ExitStack() as stack:
            if may_spend:
                stack.enter_context(connection.spending())
            bench = stack.enter_context(connection.bench(run, models=new.models))
            old_bench = old.connection.bench(
                run, models=old.models, workspace=old.workspace, beside=bench
            )
            benches = (stack.enter_context(old_bench), bench)
            runner = Lifecycle(new.workspace, run_store, connection, options).despite_drift(play)
            connection.check()
    except WordoptError as error:
        spent = spent_by(run, ledger)
        error.data |= {"cells": int(spent.cells), "cost_usd": spent.usd}
        if spent.cells:
            error.add_note("Finished runs are saved, and the same command goes on from them.")
        raise
    finally:
        ledger.unlink(run.id)
    result = _judged(result, runner, new.workspace)
    if result.stopped and not may_spend:
        connection.access.required()
        raise BadInput(
            "this test needs runs, and nothing is spent without a limit; "
            "give --usd, --cells, --hours or --until, or add --rehearse"
        )
    fresh = {cell.key for each in benches for cell in each.fresh}
    spent = spent_by(run, ledger)
    return replace(
        result,
        cells=int(spent.cells),
        reused=sum(cell.key not in fresh for cell in runner.cells.values()),
        cost_usd=spent.usd,
    )


def _judged(result: Tested, runner: PairRunner, workspace: Workspace) -> Tested:
    verdict = runner.rule.verdict(cut_short=bool(runner.limit))
    limit = runner.limit if verdict.outcome == "unclear" and not runner.faults else None
    measured = replace(
        result,
        verdict=verdict.outcome,
        reason=measured_reason(verdict, limit),
        gain=verdict.gain,
        interval=verdict.interval,
        fixed=verdict.moves.fixed,
        broke=verdict.moves.broke,
        skills=verdict.skills,
        unchecked=None if runner.faults else verdict.unchecked,
        errors=verdict.errors,
        stopped="limit" if limit else None,
        tasks=list(_by_task(runner.rule.table, workspace)),
    )
    measured = replace(measured, notes=[*never_passed_notes(measured), *measured.notes])
    return _broken(measured, runner.faults) if runner.faults else measured


def _by_task(table: PairedTable, workspace: Workspace) -> Iterator[Compared]:
    pairs = defaultdict(list)
    for pair in table.graded_pairs():
        pairs[pair.task].append((pair.before, pair.after))
    for task in workspace.tuning_tasks:
        verdicts = pairs[task.id]
        causes = [new.cause for old, new in verdicts if old.score and not new.score]
        yield Compared(
            id=task.id,
            polarity=task.polarity,
            task=task.text,
            runs=len(verdicts),
            passed_before=sum(bool(old.score) for old, _ in verdicts),
            passed_now=sum(bool(new.score) for _, new in verdicts),
            cause=causes[0] if causes else "",
        )
