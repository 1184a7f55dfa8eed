"""`status`, `log`, `show`, `report`, `runs` and `compare`. They only read, so work during a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.verb import verb
from optimizer.errors import CheckFailed
from optimizer.measure.staleness import staleness
from optimizer.report.analysis import Analysis
from optimizer.report.explain_run import Explainer, gate_of
from optimizer.report.page.sources import read_sources
from optimizer.report.results.run import (
    CandidateSummary,
    RunSummary,
    ShownTranscript,
    summarise,
    summarise_candidate,
    transcripts_named,
)
from optimizer.report.sentences.harm import Caution, caution
from optimizer.report.sentences.staleness import staleness_lines
from optimizer.report.sentences.verdict import Explanation
from optimizer.report.write_files import Report, write_reports
from optimizer.results import INTERNAL, Result
from optimizer.stats.signs_of_harm import harm_in
from optimizer.store.models import BASELINE
from optimizer.store.other_results import other_results
from optimizer.store.run_state import Phase
from optimizer.store.run_store import RunStore, StoredRun

_MUST_MATCH = {
    "lock": "locks",
    "cell_version": "ways of running tasks",
    "backend": "back ends",
    "resolved": "models",
    "claude_code": "Claude Code versions",
}


@dataclass(frozen=True)
class Status(RunSummary):
    running: bool
    phase: Phase
    next: str
    """The command to run next."""
    cautions: list[str]
    """Harm that the wording showed in another result, of this run or any other."""
    stale: list[str]
    """Which of its stored runs the edits since have made stale, and why."""


@dataclass(frozen=True)
class NoRunYet(Result):
    next: str
    run: None = None
    running: bool = False


@dataclass(frozen=True)
class Log(Result):
    run: str
    rehearsal: bool
    best: str
    candidates: list[CandidateSummary]
    explanation: Explanation = field(metadata=INTERNAL, repr=False)
    stored_run: StoredRun = field(metadata=INTERNAL, repr=False)


@dataclass(frozen=True)
class Shown(CandidateSummary, Result):
    run: str
    rehearsal: bool
    against: str
    fixed: list[str]
    broke: list[str]
    compared: list[str]
    """The tasks that both candidates ran."""
    transcripts: list[ShownTranscript]
    doubts: list[Caution] = field(metadata=INTERNAL, repr=False)
    """What the run's result says against this candidate."""
    texts: dict[str, str] = field(metadata=INTERNAL, repr=False)
    """Of the tuning tasks as they are today, by id."""
    analysis: Analysis = field(metadata=INTERNAL, repr=False)


@dataclass(frozen=True)
class Runs(Result):
    runs: list[RunSummary]


@verb
def status(workspace: PathLike = ".", *, run: str | None = None) -> Status | NoRunYet:
    """Is it better, how sure, what changed, what did it cost, and what now?

    Args:
        run: An id, or the end of one. The default is what is running, else the latest tuning run.
    """
    root = workspace_root(workspace)
    run_store = RunStore(root)
    if not (run or run_store.ledger.runs() or run_store.runs()):
        return NoRunYet(Explainer(run_store).next_step().command)
    found = run_store.find(run) if run_store.is_running() else run_store.latest(run)
    gate = gate_of(run_store, found)
    stored_run = run_store.load(found)
    explainer = Explainer(run_store)
    explanation = explainer.of(stored_run)
    today = explainer.workspace
    return Status(
        **vars(summarise(stored_run, explanation, gate)),
        cautions=[caution(harm).text for harm in harm_in(other_results(run_store, stored_run))],
        running=explanation.ending == "running",
        phase=found.state.phase,
        next=explanation.next.command,
        stale=staleness_lines(staleness(today, run_store.ledger, found)) if today else [],
    )


@verb
def log(workspace: PathLike = ".", *, kept: bool = False, run: str | None = None) -> Log:
    """A run's candidates.

    Args:
        kept: Only the line that led to the best.
        run: The default is the latest tuning run.
    """
    run_store = RunStore(workspace_root(workspace))
    stored_run = run_store.load(run_store.latest(run))
    candidates = [summarise_candidate(candidate) for candidate in stored_run.candidates]
    if kept:
        candidates = [each for each in candidates if each.verdict in ("baseline", "kept")]
    explanation = Explainer(run_store).of(stored_run)
    return Log(
        stored_run.run.id,
        stored_run.run.rehearsal,
        stored_run.run.best,
        candidates,
        explanation,
        stored_run,
    )


@verb
def show(
    workspace: PathLike = ".",
    candidate: str = "best",
    *,
    baseline: bool = False,
    cell: str | None = None,
    run: str | None = None,
) -> Shown:
    """A candidate's edit, what it fixed and broke, and its transcripts.

    Args:
        candidate: An id such as "c3", the start of its commit, "baseline" or "best".
        baseline: Compare it with the baseline, not with its parent.
        cell: Give the transcripts of TASK[:MODEL[:REP]].
        run: The default is the latest tuning run.
    """
    run_store = RunStore(workspace_root(workspace))
    stored_run = run_store.load(run_store.latest(run))
    analysis = Analysis(stored_run, run_store.ledger.cells(stored_run.run))
    shown = stored_run.candidate(candidate)
    against = stored_run.baseline if baseline else stored_run.candidate(shown.parent or BASELINE)
    transcripts = []
    if cell:
        transcripts = transcripts_named(run_store.ledger, analysis.cells_of(shown), cell, shown.id)
    return Shown(
        **vars(summarise_candidate(shown)),
        **vars(analysis.moves(against, shown)),
        run=stored_run.run.id,
        rehearsal=stored_run.run.rehearsal,
        against=against.id,
        transcripts=transcripts,
        doubts=Explainer(run_store).of(stored_run).doubts if shown is stored_run.best else [],
        texts={name: task.text for name, task in read_sources(run_store.root).tuning_tasks.items()},
        analysis=analysis,
    )


@verb
def report(
    workspace: PathLike = ".",
    file: PathLike | None = None,
    *,
    html: PathLike | None = None,
    note: bool = False,
    markdown: bool = False,
    run: str | None = None,
) -> Report:
    """The whole result, also as HTML, as a note or as Markdown.

    Args:
        file: Where the note or the Markdown goes.
        html: Write one offline HTML file here.
        note: Write a vault note, by default into $OS_VAULT_PATH or else `runs/`.
        markdown: Give the body of a pull request.
        run: The default is the latest tuning run.
    """
    return write_reports(
        workspace_root(workspace),
        run,
        Path(html) if html else None,
        Path(file) if file else None,
        note=note,
        markdown=markdown,
    )


@verb
def runs(workspace: PathLike = ".") -> Runs:
    """Every run, oldest first."""
    run_store = RunStore(workspace_root(workspace))
    return _summaries(run_store, [run_store.load(run) for run in run_store.runs()])


@verb
def compare(workspace: PathLike, first: str, second: str) -> Runs:
    """Two runs, by their ids.

    Raises:
        CheckFailed: Their locks, back ends, models or Claude Code versions differ.
    """
    run_store = RunStore(workspace_root(workspace))
    one = run_store.find(first)
    other = run_store.find(second)
    for attribute, what in _MUST_MATCH.items():
        if getattr(one, attribute) != getattr(other, attribute):
            raise CheckFailed(
                f"{one.id} and {other.id} were measured with different {what}, so they are not "
                "compared; `wordopt grid --candidate best --run ID` measures either with today's"
            )
    return _summaries(run_store, [run_store.load(one), run_store.load(other)])


def _summaries(run_store: RunStore, stored_runs: Sequence[StoredRun]) -> Runs:
    explainer = Explainer(run_store, brief=True)
    return Runs([summarise(stored_run, explainer.of(stored_run)) for stored_run in stored_runs])
