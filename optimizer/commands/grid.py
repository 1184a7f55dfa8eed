"""`grid` and `rescore`: measure one wording without searching, and regrade what was measured."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.lifecycle import connected
from optimizer.commands.shared.locking import open_renewed
from optimizer.commands.shared.on_finish import followed_by
from optimizer.commands.shared.run_flags import RunFlags, WatchFlags, read_flags
from optimizer.commands.shared.verb import verb
from optimizer.errors import BadInput, CheckFailed, WordoptError
from optimizer.measure.bench import Bench
from optimizer.measure.budget import on_top_of, spent_by
from optimizer.measure.cell_cache import cell_version
from optimizer.measure.connection import connect
from optimizer.measure.grid import grid_requests, require_tsv, write_tsv
from optimizer.measure.incomplete import caps_advice, incomplete
from optimizer.measure.options import Options
from optimizer.plugin.surfaces.lint import lint
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report import grid_summary
from optimizer.report.results.grid import ChangedVerdict, Grid, Rescored
from optimizer.report.sentences.stop_reasons import stop_reason
from optimizer.stats.cell_request import CellRequest
from optimizer.store.ledger import Ledger
from optimizer.store.models import Candidate, Cell, Run, Standing, wording_id
from optimizer.store.run_store import RunStore
from optimizer.store.task_kinds import note_kinds, noted_kinds
from optimizer.workspace.user_wording import read_wording
from optimizer.workspace.workspace import Workspace


def wording_named(workspace: Workspace, given: PathLike | None, run: str | None) -> dict[str, str]:
    """The baseline, a candidate of a run, or the user's own files."""
    name = "baseline" if given is None else str(given)
    if name == "baseline":
        return workspace.baseline
    if name and Path(name).exists():
        wording = read_wording(Path(name), workspace.plugin)
    else:
        run_store = RunStore(workspace.root)
        wording = run_store.load(run_store.find(run, "tune")).candidate(name).wording
    if problem := lint(wording, workspace.plugin):
        raise BadInput(f"{name}: {problem}")
    return wording


@verb
def grid(
    workspace: PathLike = ".", *, candidate: PathLike | None = None, **flags: Unpack[RunFlags]
) -> Grid:
    """Measure one wording on every tuning task, model and rep.

    Args:
        candidate: A candidate of `run`, or your own files. The default is the baseline.

    Raises:
        CheckFailed: Too many cells were errors to give a score.
    """
    root = workspace_root(workspace)
    options = read_flags(flags)
    return followed_by(
        flags.get("on_finish"), lambda: _grid(root, options, candidate), options.progress
    )


def _grid(root: Path, options: Options, candidate: PathLike | None) -> Grid:
    workspace = open_renewed(root, options.progress.say)
    run_store = RunStore(root)
    ledger = run_store.ledger
    run = None
    if options.resume:
        run = run_store.find(options.run, "grid")
        if _stands_as_stored(workspace, ledger, run):
            options.progress.say(
                f"Run {run.id} is finished, and its stored result stands. It is from a wordopt "
                "that ran tasks differently; `wordopt grid` measures again."
            )
            return _tabulate(ledger, run, ledger.cells(run))
        wording = run_store.load(run).baseline.wording
    else:
        wording = wording_named(workspace, candidate, options.run)
    subject = Candidate(
        0, None, wording, "baseline", f"The grid of {candidate or 'the current wording'}."
    )

    with connected(workspace, run_store, options, run) as lifecycle:
        connection = lifecycle.connection
        if run:
            lifecycle.resume(run, wording)
        else:
            run = connection.new_run("grid")
            lifecycle.start(run, [subject])
        requests = grid_requests(wording, workspace.tuning_tasks, run.models, run.reps, early=False)
        run.limits = run.limits or lifecycle.limit_by_caps(len(requests))

        def measure() -> list[Cell]:
            lifecycle.begin(run, bench, run.state.measuring())
            lifecycle.run_canary(bench, wording)
            options.progress.phase("grid", len(requests))
            return bench.gather(requests)

        try:
            with lifecycle.recorded(run, "grid"), connection.bench(run) as bench:
                cells = lifecycle.despite_drift(measure)
                score = grid_summary.summary(cells).score
                subject.standing = Standing("baseline", score, cells=len(cells))
                ledger.save_candidates(run.id, [subject])
                run.state = run.state.finished()
        except WordoptError as error:
            error.data |= _so_far(ledger, run).as_json()
            raise
    if not run.done:
        return _so_far(ledger, run)
    result = _tabulate(ledger, run, cells)
    require_tsv(Path(result.tsv), requests)
    if why := incomplete(cells):
        raise CheckFailed(
            f"the grid is incomplete, so it is not scored: {why}. `wordopt grid --resume` retries.",
            **result.as_json(),
        )
    return result


def _stands_as_stored(workspace: Workspace, ledger: Ledger, run: Run) -> bool:
    """A whole grid whose cells cannot be reused has nothing to go on with, and is not rerun."""
    is_current = run.cell_version == cell_version(workspace)
    if is_current or not run.done or run.lock != workspace.digests:
        return False
    scored = [cell for cell in ledger.cells(run) if cell.verdict.status != "error"]
    return len(scored) == len(workspace.tuning_tasks) * len(run.models) * run.reps


def _so_far(ledger: Ledger, run: Run) -> Grid:
    return replace(_tabulate(ledger, run, ledger.cells(run)), score=None)


def _tabulate(ledger: Ledger, run: Run, cells: list[Cell], name: str = "grid.tsv") -> Grid:
    path = ledger.folder / run.id / name
    write_tsv(path, cells)
    summary = grid_summary.summary(cells)
    if by_kind := grid_summary.by_kind(cells, noted_kinds(ledger, run)):
        summary = replace(summary, rates={**summary.rates, "kind": by_kind})
    return Grid(
        **vars(summary),
        run=run.id,
        tsv=str(path),
        cost_usd=spent_by(run, ledger).usd,
        rehearsal=run.rehearsal,
        stopped=run.stopped,
        reason=stop_reason(run.state.stop),
        advice=caps_advice(cells),
        resolved=run.resolved,
        claude_code=run.claude_code,
    )


@verb
def rescore(
    workspace: PathLike = ".",
    *,
    usd: float | None = None,
    run: str | None = None,
    **flags: Unpack[WatchFlags],
) -> Rescored:
    """Regrade a run's transcripts after a fix to the checker. No cell is run.

    Args:
        usd: The most that the judge may cost.
        run: The default is the latest.
    """
    given = read_flags(flags, usd=usd, run=run)
    return _rescore(workspace_root(workspace), given)


def _rescore(root: Path, options: Options) -> Rescored:
    workspace = open_renewed(root, options.progress.say)
    run_store = RunStore(root)
    ledger = run_store.ledger
    run = run_store.find(options.run)
    workspace.add_neutral_tasks(run.request.neutral)
    candidates = run_store.load(run).candidates
    wordings = {wording_id(candidate.wording): candidate.wording for candidate in candidates}
    options = replace(options, rehearse=run.rehearsal)

    with connect(workspace, options, spends=False, backend=run.backend) as connection:
        before = [cell for cell in ledger.cells(run) if cell.wording in wordings]
        limits = on_top_of(spent_by(run, ledger), options.limits)
        with connection.bench(run, limits) as bench:
            after = [_regraded(bench, workspace, cell, wordings[cell.wording]) for cell in before]
            valid = [cell for cell in after if cell]
            if valid:
                run.basis = bench.basis
                run.lock = workspace.digests
                note_kinds(ledger, run.lock, workspace.tuning_tasks)
                ledger.link(run.id, run.basis, *(cell.key for cell in valid))
                ledger.save_run(run)

    changed = [
        _change(old, new)
        for old, new in zip(before, after, strict=True)
        if new
        and (old.verdict.status, old.verdict.cause) != (new.verdict.status, new.verdict.cause)
    ]
    stale = len(before) - len(valid)
    # The run's own table is replaced only by a whole one.
    table = _tabulate(ledger, run, valid, "rescored.tsv" if stale else "grid.tsv")
    return Rescored(**vars(table), changed=changed, stale=stale)


def _regraded(bench: Bench, workspace: Workspace, cell: Cell, wording: Wording) -> Cell | None:
    task = workspace.tasks.get(cell.task)
    if task is None or workspace.is_sealed(task):
        return None
    return bench.regraded(CellRequest(wording, task, cell.model, cell.rep), cell)


def _change(old: Cell, new: Cell) -> ChangedVerdict:
    return ChangedVerdict(
        scenario=new.task,
        model=new.model,
        rep=new.rep,
        cell=new.key,
        before=old.verdict.status,
        after=new.verdict.status,
        cause=new.verdict.cause,
    )
