"""One night spread over scheduled jobs, each in a fresh clone with a time cap of its own.

A job goes on `wordopt/record` before it spends, and again when it ends. So the next one knows which
run to resume, and whether the record has all that the night has cost.
"""

import contextlib
import time
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from optimizer.commands import upkeep
from optimizer.commands.confirm.confirmation import why_no_test
from optimizer.commands.promote.gate import FLOOR
from optimizer.commands.promote.pull_request import fetch_branches
from optimizer.commands.shared.publishing import HeldBack, publish
from optimizer.files.git import GitFailed
from optimizer.plugin.repository import plugin_repo
from optimizer.report.explain_run import gate_of
from optimizer.report.sentences.stop_reasons import no_test_and_remedy, stop_reason
from optimizer.stats.signs_of_harm import harm_in, harmed_skills
from optimizer.store.audit_entries import promotions_of, pull_request_of, standing_promotions
from optimizer.store.audit_log import Audit
from optimizer.store.candidate_commits import branch_ref
from optimizer.store.held_out_uses import HeldOutUses
from optimizer.store.models import Run
from optimizer.store.other_results import other_results
from optimizer.store.record_branch import RecordBranch
from optimizer.store.remote_history import RemoteHistory
from optimizer.store.run_store import RunStore
from optimizer.workspace.workspace import Workspace

REMOTE = "origin"
DAY = 86_400
PUSH_TRIES = 3


@dataclass(frozen=True)
class ScheduledJob:
    rehearsal: bool
    night: float
    """When the night's first job began."""
    run: str | None = None
    """None until the first job has ended, and after it if no run could start."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    began: float = field(default_factory=lambda: time.time())
    ended: float | None = None
    include_unpushed: bool = False


@dataclass(frozen=True)
class Rest:
    """There is no work for this job."""

    reason: str


def jobs(record: RecordBranch) -> list[ScheduledJob]:
    """Oldest first."""
    recorded = record.read("jobs", ScheduledJob)
    return sorted(recorded, key=lambda job: job.began)


def next_job(
    workspace: Workspace,
    run_store: RunStore,
    *,
    rehearsal: bool,
    days: float,
    open_request: Callable[[str], str | None],
) -> ScheduledJob | Rest:
    """Go on with the last night, or begin one.

    Args:
        days: The least time from the start of one night to that of the next.
        open_request: The address of a branch's pull request, if one is open.
    """
    now = time.time()
    of_this_kind = [job for job in jobs(run_store.record) if job.rehearsal == rehearsal]
    may_have_spent = [job for job in of_this_kind if job.run or job.ended is None]
    if may_have_spent:
        last = may_have_spent[-1]
        over = _why_over(workspace, run_store, last)
        if over is None:
            return ScheduledJob(rehearsal, last.night, last.run)
        wait = last.night + days * DAY - now
        if wait > 0:
            return Rest(f"{over}; the next night is due in {wait / DAY:.1f} days")

    for promotion in standing_promotions(Audit(run_store.record).entries()):
        if promotion.rehearsal == rehearsal and (url := open_request(promotion.branch)):
            return Rest(f"a pull request waits: {url}")
    openings = HeldOutUses(workspace, run_store.record, run_store.ledger, rehearsal=rehearsal)
    if no_test := why_no_test(workspace, openings.count() + 1):
        return Rest(no_test_and_remedy(no_test))
    return ScheduledJob(rehearsal, night=now)


def _why_over(workspace: Workspace, run_store: RunStore, last: ScheduledJob) -> str | None:
    if last.ended is None:
        return "a job of the last night has not reported what it spent, so no other goes on with it"
    run = next((run for run in run_store.runs() if run.id == last.run), None)
    if run is None:
        return f"run {last.run} was pruned"
    if run.lock != workspace.digests:
        return f"the workspace was relocked after run {run.id} began"
    if run_store.load(run).baseline.wording != workspace.baseline:
        return f"the plugin's wording has changed since run {run.id} began"
    if run.done:
        return None if needs_pull_request(run_store, run) else f"run {run.id} has finished"
    if run.stopped == "limit":
        return f"run {run.id} has stopped: {stop_reason(run.state.stop)}"
    return None


def needs_pull_request(run_store: RunStore, run: Run) -> bool:
    """Whether it has a wording that the gate may pass and that harms no skill, as yet unoffered."""
    if not run.done or run.confirmation is None:
        return False
    if run.confirmation.confidence < FLOOR:  # An unproven wording is for a person to choose.
        return False
    if harmed_skills(run.confirmation, harm_in(other_results(run_store, run_store.load(run)))):
        return False
    gate = gate_of(run_store, run)
    if gate is None:
        return True
    if gate.decision == "discard" or gate.undone:
        return False
    entries = Audit(run_store.record).entries()
    return not (gate.commit and pull_request_of(entries, gate.commit))


def begin(workspace: Workspace, run_store: RunStore, job: ScheduledJob) -> None:
    """Fetch what the job builds on, and claim it. Of two jobs at once, git refuses the second."""
    repo = run_store.record.repo
    if job.run:
        patterns = (f"refs/wordopt/{job.run}/*", f"{branch_ref(job.run)}*")
        repo.run("fetch", "--quiet", "--no-tags", REMOTE, *(f"+{ref}:{ref}" for ref in patterns))
        if result := run_store.find(job.run).confirmation:
            earlier = promotions_of(Audit(run_store.record).entries(), job.run, result.candidate)
            fetch_branches(plugin_repo(workspace.plugin), REMOTE, earlier)
    run_store.record.write(f"jobs/{job.id}.json", asdict(job), "Begin a scheduled job")
    _push_record(run_store, job)


def with_its_run(root: Path, job: ScheduledJob) -> ScheduledJob:
    begun_here = (run.id for run in RunStore(root).ledger.runs() if run.started >= job.began)
    return replace(job, run=job.run or next(begun_here, None))


def end(root: Path, job: ScheduledJob) -> tuple[ScheduledJob, HeldBack]:
    """Push what the job spent and opened, even if its run was killed."""
    ended = replace(with_its_run(root, job), ended=time.time())
    RunStore(root).record.write(f"jobs/{job.id}.json", asdict(ended), "End a scheduled job")
    return ended, push(root, ended)


def push(root: Path, job: ScheduledJob) -> HeldBack:
    """Another clone may push its record at the same moment, so a refusal is tried again."""
    for _ in range(PUSH_TRIES - 1):
        with contextlib.suppress(GitFailed):
            return _push_once(root, job)
    return _push_once(root, job)


def _push_once(root: Path, job: ScheduledJob) -> HeldBack:
    if job.run:
        pushed = upkeep.push(root, REMOTE, run=job.run, include_unpushed=job.include_unpushed)
        return pushed.held_back
    run_store = RunStore(root)
    run_store.record.fetch()
    run_store.record.commit({}, "Take in the record of other clones")
    return _push_record(run_store, job)


def _push_record(run_store: RunStore, job: ScheduledJob) -> HeldBack:
    remote = RemoteHistory(run_store.record.repo, REMOTE)
    return publish(run_store, remote, None, include_unpushed=job.include_unpushed)[1]
