"""Every free check, for `wordopt check` and before anything is spent."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from optimizer.checker import selftest
from optimizer.checks.check_result import CheckResult
from optimizer.checks.checker_fits_surfaces import agreement
from optimizer.checks.copies import check_copies
from optimizer.checks.delivery.reach import standing_losses
from optimizer.checks.delivery.tuned_surfaces import NoteRequest, undelivered_surfaces
from optimizer.checks.jail import check_jail
from optimizer.checks.passable.conformance import conformance
from optimizer.checks.stand_in_drafts import stand_in_warnings
from optimizer.claude.access import Access
from optimizer.claude.binary import find_binary
from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.errors import BadInput, CheckFailed
from optimizer.files.english import first_few
from optimizer.files.git import Repo
from optimizer.files.words import NearDuplicates
from optimizer.measure.held_out_warnings import held_out_warnings
from optimizer.measure.progress import Progress
from optimizer.plugin.surfaces.surface import Wording
from optimizer.stats.significance import MAX_OPENINGS
from optimizer.store.audit_log import Audit
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.ledger import Ledger
from optimizer.store.record_branch import RecordBranch
from optimizer.store.seen_tasks import SeenTasks
from optimizer.workspace.lock import RELOCK, differences, in_brief
from optimizer.workspace.missing_files import missing_file_warnings
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.surfaces_folder import stale_mirrors
from optimizer.workspace.task import Task
from optimizer.workspace.task_folders import unread_tables
from optimizer.workspace.workspace import Workspace

MILD_LOSSES = ("description-too-long", "switched-off")
"""A switch may be in local settings, which no cell gets. One that a cell gets fails delivery."""


def check(root: Path, progress: Progress) -> list[CheckResult]:
    """Every free check, with all that it finds."""
    snapshot = named_snapshot(Snapshot.take(root))
    changed = in_brief(differences(snapshot))
    changes = [f"{line}; undo that, or accept it with `{RELOCK}`" for line in changed]
    lock = CheckResult("lock", f"{len(snapshot.hashes)} files", changes)
    try:
        workspace = Workspace(snapshot).require_both_polarities()
    except BadInput as error:
        return [lock, CheckResult("schemas", failures=[str(error)])]
    binary = find_binary(prefer_bundled=False)
    record = RecordBranch(Repo(root))
    task_warnings = [*stand_in_warnings(workspace), *held_out_warnings(workspace)]
    task_warnings += missing_file_warnings(workspace)
    checks = [
        replace(lock, warnings=_stale_mirrors(workspace) + unread_tables(snapshot.files)),
        _held_out(workspace, record),
        _audit(record),
        replace(_tasks(workspace), warnings=task_warnings),
        agreement(workspace),
        _self_test(workspace),
        check_copies(workspace.plugin),
        check_jail(workspace),
        _delivery(undelivered_surfaces(workspace, binary, workspace.baseline)),
    ]
    # No task can conform while the wording does not arrive.
    if not checks[-1].failures:
        checks.append(
            conformance(workspace, binary, progress, reuse=False, check_halted=lambda: None)
        )
    return [*checks, _reach(workspace, binary)]


def require_checks(
    workspace: Workspace,
    binary: Path,
    wording: Wording,
    progress: Progress,
    check_halted: Callable[[], None],
    access: Access,
    models: Sequence[str],
    note_request: NoteRequest | None = None,
    *,
    may_overflow: bool = False,
) -> None:
    """The checks that come before spending. Raises `CheckFailed` at the first that fails."""

    def require(result: CheckResult) -> None:
        check_halted()
        result.require()

    require(_tasks(workspace))
    require(agreement(workspace))
    require(_self_test(workspace))
    jail = check_jail(workspace)
    require(jail)
    for note in jail.notes:
        progress.say(f"Warning: {note}.")
    lost = undelivered_surfaces(
        workspace, binary, wording, access, models, note=note_request, may_overflow=may_overflow
    )
    require(_delivery(lost))
    require(conformance(workspace, binary, progress, reuse=True, check_halted=check_halted))


def _stale_mirrors(workspace: Workspace) -> list[str]:
    return [
        f"{name} differs from the plugin, which holds the current wording; "
        f"race it with `wordopt tune --try {name}`, or refresh it with `wordopt lock`"
        for name in stale_mirrors(workspace.root, workspace.baseline)
    ]


def _held_out(workspace: Workspace, record: RecordBranch) -> CheckResult:
    ledger = Ledger(workspace.root)
    doubt = record.fetch_once()
    warnings = [doubt] if doubt else []
    problem = SeenTasks(record, ledger).problem(workspace)
    uses = HeldOutUses(workspace, record, ledger, rehearsal=False)
    count = uses.count()
    if count >= MAX_OPENINGS:
        warnings.append(f"the held-out tasks are used up; replace {first_few(uses.opened_files())}")
    summary = f"{count} of {MAX_OPENINGS} held-out tests used"
    return CheckResult("held-out", summary, [problem] if problem else [], warnings)


def _audit(record: RecordBranch) -> CheckResult:
    try:
        entries = Audit(record).entries()
    except CheckFailed as error:
        return CheckResult("audit", failures=[str(error)])
    return CheckResult("audit", f"{len(entries)} entries")


def _tasks(workspace: Workspace) -> CheckResult:
    failures = [
        *_unmatched_pairs(workspace, workspace.tuning_tasks),
        *_unmatched_pairs(workspace, workspace.held_out),
        *_copies_of_held_out(workspace),
        *_divided_groups(workspace),
        *filter(None, map(workspace.why_unfit, workspace.tasks.values())),
    ]
    summary = f"{len(workspace.tuning_tasks)} tuning tasks, {len(workspace.held_out)} held out"
    return CheckResult("scenarios", summary, failures)


def _unmatched_pairs(workspace: Workspace, tasks: Sequence[Task]) -> Iterator[str]:
    pairs = defaultdict(list)
    for task in tasks:
        if task.pair:
            pairs[task.pair].append(task)
    for pair in pairs.values():
        polarities = sorted(task.polarity for task in pair)
        if polarities != ["negative", "positive"] or pair[0].level != pair[1].level:
            files = ", ".join(workspace.file_of[task.id] for task in pair)
            yield f"{files}: an unmatched pair; give it one task of each `polarity`, at one level"


def _copies_of_held_out(workspace: Workspace) -> Iterator[str]:
    held_out = NearDuplicates()
    for task in workspace.held_out:
        held_out.add(task.text, task.id)
    copies = [
        workspace.file_of[each.id] for each in workspace.tuning_tasks if held_out.like(each.text)
    ]
    if copies:
        yield (
            f"{first_few(copies)}: is a duplicate or near-duplicate of a held-out task; "
            "remove or rewrite it"
        )


def _divided_groups(workspace: Workspace) -> Iterator[str]:
    held_out = {task.group for task in workspace.held_out if task.group}
    divided = [
        workspace.file_of[each.id] for each in workspace.tuning_tasks if each.group in held_out
    ]
    if divided:
        yield (
            f"{first_few(divided)}: shares its `group` with a held-out task; "
            "move the whole group to the tuning tasks, or rename it if they are unrelated"
        )


def _self_test(workspace: Workspace) -> CheckResult:
    failures: list[str] = []
    try:
        tests = selftest.self_tests(workspace)
        for name, test in tests.items():
            failures += selftest.failures(workspace, name, test)
    except BadInput as error:
        return CheckResult("self-test", failures=[str(error)])
    warnings = []
    if not tests and (workspace.checker.quality or workspace.checker.offer):
        warnings.append(f"{selftest.FOLDER}/ is empty; add transcripts with known verdicts")
    return CheckResult("self-test", f"{len(tests)} transcripts", failures, warnings)


def _delivery(lost: Iterable[str]) -> CheckResult:
    return CheckResult("delivery", "every tuned text, through the real binary", list(lost))


def _reach(workspace: Workspace, binary: Path) -> CheckResult:
    """A loss fails the check only where it touches a tuned file."""
    losses = standing_losses([workspace.plugin, *workspace.snapshot.rivals], binary)
    plugin = workspace.plugin
    tuned_files = [plugin.surfaces[name].file for name in workspace.baseline]
    # Beside rivals, a path starts with its plugin's name.
    tuned_paths = {*tuned_files, *(f"{plugin.name}/{file}" for file in tuned_files)}
    failures = []
    warnings = list(losses.warnings)
    for loss in losses.failures:
        if loss.path in tuned_paths and loss.cause not in MILD_LOSSES:
            failures.append(loss.text)
        else:
            warnings.append(loss.text)
    return CheckResult("reach", f"{losses.bytes:,} bytes in every conversation", failures, warnings)
