"""Runs, candidates and decisions as typed results, whose attributes are the `--json` keys."""

from dataclasses import dataclass, field
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.schema import suggestion
from optimizer.history.archive import Story
from optimizer.history.confirmation import Confirmation, Outcome
from optimizer.history.ledger import Ledger
from optimizer.history.records import BASELINE, Candidate, Cell, Place, Run
from optimizer.history.state import StopKind
from optimizer.promotion.gate import Evidence
from optimizer.report.accounts import command as command
from optimizer.report.accounts import gate_of as gate_of
from optimizer.report.endings import Decided
from optimizer.report.endings import GateState as GateState
from optimizer.report.plain import cell_title, counted, points, transcript_lines
from optimizer.results import INTERNAL, Result

TRANSCRIPT_WIDTH = 2000


@dataclass(frozen=True)
class Promotion(Result):
    run: str
    candidate: str
    decision: Decided
    confidence: float
    reasons: tuple[str, ...]
    threshold: float
    surfaces: list[str]
    """Those that change."""
    evidence: Evidence
    critique: list[str]
    rehearsal: bool
    before: dict[str, str]
    after: dict[str, str]
    confirmation: Confirmation
    warnings: list[str]
    applied: bool = False
    commit: str | None = None
    branch: str | None = None
    notes: list[str] = field(default_factory=list)
    url: str | None = None
    """The pull request's, with `--pr`."""

    @property
    def subject(self) -> dict[str, Any]:
        """What each entry of the audit log says that it is about."""
        return {key: getattr(self, key) for key in ("run", "candidate", "surfaces", "rehearsal")}

    @property
    def gate_state(self) -> GateState:
        return GateState(self.decision, self.reasons, self.critique, self.applied, self.commit)


@dataclass(frozen=True)
class Monitored(Result):
    """The last seven days. Rehearsals count for nothing here."""

    decisions: dict[str, int]
    auto_rate: float
    promotions: int
    reverts: int
    revert_rate: float
    surfaces: dict[str, dict[str, Any]]
    """The five figures above, for each surface."""
    risk: list[dict[str, float]]
    rehearsals: int
    threshold: float
    ramp: dict[str, Any]
    warnings: list[str]


@dataclass(frozen=True)
class Entered:
    """How a wording that was given with `--try` fared on the run-set."""

    candidate: str
    file: str
    verdict: Place
    cells: int
    passes: int | None
    fixed: int
    broke: int


@dataclass(frozen=True)
class RunSummary(Result):
    run: str
    kind: str
    rehearsal: bool
    candidates: int
    """How many were tried beside the baseline."""
    cells: int
    cost_usd: float
    seconds: float
    best: str
    wording: dict[str, str]
    """The best candidate's."""
    winner: str | None
    """None unless the reserve confirmed it."""
    stopped: StopKind | None
    reason: str
    verdict: Outcome | None
    confidence: float | None
    gain: float | None
    confirmation: Confirmation | None
    confirmations: list[Confirmation]
    """Every result that the run has had, oldest first."""
    decision: Decided | None
    commit: str | None
    applied: bool
    branch: str
    set_aside: dict[str, str]
    """The run-set scenarios that the search gave up on, each with the reason."""
    entries: list[Entered]
    story: Story = field(metadata=INTERNAL, repr=False)
    gate: GateState | None = field(metadata=INTERNAL, repr=False)


@dataclass(frozen=True)
class CandidateSummary:
    id: str
    parent: str | None
    proposer: str
    why: str
    commit: str | None
    wording: dict[str, str]
    verdict: Place
    score: float | None
    low: float | None
    high: float | None
    cells: int
    passes: int | None


@dataclass(frozen=True)
class ShownTranscript:
    cell: str
    title: str
    lines: list[str]


def summarise(story: Story, gate: GateState | None = None) -> RunSummary:
    run = story.run
    result = run.confirmation
    return RunSummary(
        run=run.id,
        kind=run.kind,
        rehearsal=run.rehearsal,
        candidates=len(story.candidates) - 1,
        cells=story.cells,
        cost_usd=story.usd,
        seconds=run.seconds,
        best=run.best,
        wording=story.candidate(run.best).wording,
        winner=run.winner,
        stopped=run.stopped,
        reason=run.reason,
        verdict=result.verdict if result else None,
        confidence=result.confidence if result else None,
        gain=result.gain if result else None,
        confirmation=result,
        confirmations=list(run.state.confirmations),
        decision=gate.decision if gate else None,
        commit=gate.commit if gate else None,
        applied=gate.applied if gate else False,
        branch=f"wordopt/{run.id}",
        set_aside=run.state.set_aside,
        entries=entries_of(story),
        story=story,
        gate=gate,
    )


def entries_of(story: Story) -> list[Entered]:
    return [
        Entered(
            candidate=candidate.id,
            file=candidate.entered_from,
            verdict=candidate.standing.verdict,
            cells=candidate.standing.cells,
            passes=candidate.standing.passes,
            fixed=candidate.standing.fixed,
            broke=candidate.standing.broke,
        )
        for candidate in story.candidates
        if candidate.entered_from
    ]


def entry_lines(story: Story) -> list[str]:
    return [_entry_line(entry, story.run.best) for entry in entries_of(story)]


def _entry_line(entry: Entered, best: str) -> str:
    subject = f"Your {entry.file} ({entry.candidate})"
    if not entry.cells:
        return f"{subject} has not been run."
    fate = {"kept": "was kept and built on", "racing": "is still being tried"}
    outcome = "is the best" if entry.candidate == best else fate.get(entry.verdict, "was dropped")
    if entry.passes is None:
        return f"{subject} {outcome}."
    return (
        f"{subject} {outcome}: it passed {entry.passes} of {counted(entry.cells, 'run')}, "
        f"fixed {counted(entry.fixed, 'task')} and broke {entry.broke}."
    )


def earlier_results(run: Run) -> list[str]:
    """A line for each of the run's results but the one that it reports."""
    lines = []
    for result in run.state.confirmations:
        if result == run.confirmation:
            continue
        models = result.by.get("model", {})
        gains = ", ".join(f"{name} {points(model.gain)}" for name, model in models.items())
        lines.append(f"{result.candidate} {result.verdict}: {gains or result.reason}.")
    return lines


def summarise_candidate(candidate: Candidate) -> CandidateSummary:
    standing = candidate.standing
    return CandidateSummary(
        id=candidate.id,
        parent=candidate.parent,
        proposer=candidate.proposer,
        why=candidate.why,
        commit=candidate.commit,
        wording=candidate.wording,
        verdict=standing.verdict,
        score=standing.score,
        low=standing.low,
        high=standing.high,
        cells=standing.cells,
        passes=standing.passes,
    )


def transcripts_named(
    ledger: Ledger, cells: list[Cell], wanted: str, candidate: str
) -> list[ShownTranscript]:
    """The cells named by SCENARIO[:MODEL[:REP]], or by the key in a TSV."""
    shown = []
    for cell in cells:
        address = f"{cell.scenario}:{cell.model}:{cell.rep}:"
        if address.startswith(f"{wanted}:") or cell.key == wanted:
            transcript = ledger.transcript(cell.key)
            lines = transcript_lines(transcript, TRANSCRIPT_WIDTH) if transcript else []
            shown.append(ShownTranscript(cell.key, cell_title(cell), lines))
    if shown:
        return shown
    known = sorted({cell.scenario for cell in cells})
    advice = suggestion(wanted, known) if known else "none of its transcripts is on this machine"
    raise BadInput(f'{candidate} has no cell "{wanted}"; {advice}')


def next_step(run: Run, gate: GateState | None = None) -> str:
    if not run.done:
        verb = "confirm" if run.state.confirm_request else run.kind
        return f"{verb} --resume"
    if run.kind == "grid":
        return "tune --plan"
    if run.confirmation is None:
        return "log" if run.best == BASELINE else "confirm"
    if gate is None:
        return "promote" if run.confirmation.opening else "log"
    if gate.applied or gate.undone:
        return "monitor"
    return "log" if gate.decision == "discard" else "promote --approve"
