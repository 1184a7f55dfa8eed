"""`status`, `log`, `show`, `report`, `runs` and `compare`. They only read, so work during a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.verb import verb
from optimizer.errors import CheckFailed
from optimizer.report.analysis import Analysis
from optimizer.report.explain_run import Explainer, command, gate_of
from optimizer.report.results.run import (
    CandidateSummary,
    RunSummary,
    ShownTranscript,
    summarise,
    summarise_candidate,
    transcripts_named,
)
from optimizer.report.sentences.gate_reasons import gate_reasons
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
    "cell_version": "ways of running cells",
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
    account: Explanation = field(metadata=INTERNAL, repr=False)
    story: StoredRun = field(metadata=INTERNAL, repr=False)


@dataclass(frozen=True)
class Shown(CandidateSummary, Result):
    run: str
    rehearsal: bool
    against: str
    fixed: list[str]
    broke: list[str]
    compared: list[str]
    """The scenarios that both candidates ran."""
    transcripts: list[ShownTranscript]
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
    archive = RunStore(root)
    if not (run or archive.ledger.runs() or archive.runs()):
        return NoRunYet(command(root, "tune --rehearse"))
    found = archive.find(run) if archive.is_running() else archive.latest(run)
    gate = gate_of(archive, found)
    story = archive.load(found)
    account = Explainer(archive).of(story)
    return Status(
        **vars(summarise(story, account, gate)),
        cautions=list(gate_reasons(harm_in(other_results(archive, story)))),
        running=account.ending == "running",
        phase=found.state.phase,
        next=account.next.command,
    )


@verb
def log(workspace: PathLike = ".", *, kept: bool = False, run: str | None = None) -> Log:
    """A run's candidates.

    Args:
        kept: Only the line that led to the best.
        run: The default is the latest tuning run.
    """
    archive = RunStore(workspace_root(workspace))
    story = archive.load(archive.latest(run))
    candidates = [summarise_candidate(candidate) for candidate in story.candidates]
    if kept:
        candidates = [each for each in candidates if each.verdict in ("baseline", "kept")]
    account = Explainer(archive).of(story)
    return Log(story.run.id, story.run.rehearsal, story.run.best, candidates, account, story)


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
        cell: Give the transcripts of SCENARIO[:MODEL[:REP]].
        run: The default is the latest tuning run.
    """
    archive = RunStore(workspace_root(workspace))
    story = archive.load(archive.latest(run))
    analysis = Analysis(story, archive.ledger.cells(story.run))
    shown = story.candidate(candidate)
    against = story.baseline if baseline else story.candidate(shown.parent or BASELINE)
    transcripts = []
    if cell:
        transcripts = transcripts_named(archive.ledger, analysis.cells_of(shown), cell, shown.id)
    return Shown(
        **vars(summarise_candidate(shown)),
        **vars(analysis.moves(against, shown)),
        run=story.run.id,
        rehearsal=story.run.rehearsal,
        against=against.id,
        transcripts=transcripts,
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
    archive = RunStore(workspace_root(workspace))
    return _summaries(archive, [archive.load(run) for run in archive.runs()])


@verb
def compare(workspace: PathLike, first: str, second: str) -> Runs:
    """Two runs, by their ids.

    Raises:
        CheckFailed: Their locks, back ends, models or Claude Code versions differ.
    """
    archive = RunStore(workspace_root(workspace))
    one = archive.find(first)
    other = archive.find(second)
    for attribute, what in _MUST_MATCH.items():
        if getattr(one, attribute) != getattr(other, attribute):
            raise CheckFailed(
                f"{one.id} and {other.id} were measured with different {what}, so they are not "
                "compared; `wordopt grid --candidate best --run ID` measures either with today's"
            )
    return _summaries(archive, [archive.load(one), archive.load(other)])


def _summaries(archive: RunStore, stories: Sequence[StoredRun]) -> Runs:
    accounts = Explainer(archive, brief=True)
    return Runs([summarise(story, accounts.of(story)) for story in stories])
