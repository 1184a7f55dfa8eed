"""Runs, candidates and decisions as typed results, whose attributes are the `--json` keys."""

from dataclasses import dataclass, field
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.schema import suggestion
from optimizer.report.endings import Ending, GateState
from optimizer.report.sentences.gate_reasons import gate_reasons
from optimizer.report.sentences.shortening import characters
from optimizer.report.sentences.stop_reasons import (
    confirmation_reason,
    set_aside_reasons,
    stop_reason,
)
from optimizer.report.sentences.verdict import Explanation
from optimizer.report.transcript_text import cell_title, transcript_lines
from optimizer.results import INTERNAL, Result
from optimizer.store.confirmation import BeforeAndAfter, Confirmation, Outcome, SkillChange
from optimizer.store.gate_evidence import Decided, Evidence, GateReason
from optimizer.store.ledger import Ledger
from optimizer.store.models import Candidate, Cell, RaceStatus
from optimizer.store.run_store import StoredRun
from optimizer.store.stop import StopKind

TRANSCRIPT_WIDTH = 2000


@dataclass(frozen=True)
class ExplainedConfirmation(Confirmation):
    reason: str = ""


@dataclass(frozen=True)
class EditCheck:
    """How an edited wording did on the tuning tasks, beside the wording in use."""

    verdict: str
    """As `test` gives it."""
    runs: int
    passed_before: int
    passed_now: int
    skills: dict[str, SkillChange]
    cut_short: bool


@dataclass(frozen=True)
class Promotion(Result):
    run: str
    candidate: str
    decision: Decided
    confidence: float
    reasons: tuple[str, ...]
    causes: tuple[GateReason, ...] = field(metadata=INTERNAL, repr=False)
    threshold: float
    surfaces: list[str]
    """Those that change."""
    evidence: Evidence[str]
    critique: list[str]
    rehearsal: bool
    before: dict[str, str]
    after: dict[str, str]
    confirmation: ExplainedConfirmation
    warnings: list[str]
    unproven: bool = False
    """No held-out test has confirmed it."""
    edited: bool = False
    """A person changed it, so `confirmation` is empty and `recheck` has its figures."""
    recheck: EditCheck | None = None
    applied: bool = False
    commit: str | None = None
    branch: str | None = None
    backup: str | None = None
    """If files were changed in place, the folder that has them as they were."""
    approved: bool = field(default=False, metadata=INTERNAL, repr=False)
    notes: list[str] = field(default_factory=list)
    url: str | None = None
    """The pull request's, with `--pr`."""
    ending: Ending | None = None
    explanation: Explanation | None = field(default=None, metadata=INTERNAL, repr=False)

    @property
    def subject(self) -> dict[str, Any]:
        """What each entry of the audit log says that it is about."""
        keys = ("run", "candidate", "surfaces", "rehearsal", "unproven", "edited")
        return {key: getattr(self, key) for key in keys}

    @property
    def gate_state(self) -> GateState:
        return GateState(self.decision, self.causes, self.critique, self.applied, self.commit)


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
class TriedWording:
    """How a wording that was given with `--try` fared on the tuning tasks."""

    candidate: str
    file: str
    verdict: RaceStatus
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
    """None unless the held-out tasks confirmed it."""
    stopped: StopKind | None
    reason: str
    verdict: Outcome | None
    confidence: float | None
    gain: float | None
    confirmation: ExplainedConfirmation | None
    confirmations: list[ExplainedConfirmation]
    """Every result that the run has had, oldest first."""
    decision: Decided | None
    commit: str | None
    applied: bool
    branch: str
    set_aside: dict[str, str]
    """The tuning tasks that the search gave up on, each with the reason."""
    entries: list[TriedWording]
    ending: Ending
    summary: str
    """What happened, in a few sentences."""
    resolved: dict[str, str]
    """The model that each alias stood for."""
    claude_code: str
    characters: BeforeAndAfter | None
    """The length of the tuned descriptions, if the run was to shorten them."""
    explanation: Explanation = field(metadata=INTERNAL, repr=False)
    stored_run: StoredRun = field(metadata=INTERNAL, repr=False)
    gate: GateState | None = field(metadata=INTERNAL, repr=False)


@dataclass(frozen=True)
class CandidateSummary:
    id: str
    parent: str | None
    proposer: str
    why: str
    commit: str | None
    wording: dict[str, str]
    verdict: RaceStatus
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


def explained(result: Confirmation) -> ExplainedConfirmation:
    return ExplainedConfirmation(**vars(result), reason=confirmation_reason(result))


def explained_evidence(evidence: Evidence[GateReason]) -> Evidence[str]:
    sentences = {
        "objections": gate_reasons(evidence.objections),
        "cautions": gate_reasons(evidence.cautions),
    }
    return Evidence(**{**vars(evidence), **sentences})


def summarise(
    stored_run: StoredRun, explanation: Explanation, gate: GateState | None = None
) -> RunSummary:
    run = stored_run.run
    result = run.confirmation
    return RunSummary(
        run=run.id,
        kind=run.kind,
        rehearsal=run.rehearsal,
        candidates=len(stored_run.searched) - 1,
        cells=stored_run.cells,
        cost_usd=stored_run.usd,
        seconds=run.seconds,
        best=run.best,
        wording=stored_run.candidate(run.best).wording,
        winner=run.winner,
        stopped=run.stopped,
        reason=stop_reason(run.state.stop),
        verdict=result.verdict if result else None,
        confidence=result.confidence if result else None,
        gain=result.gain if result else None,
        confirmation=explained(result) if result else None,
        confirmations=[explained(each) for each in run.state.confirmations],
        decision=gate.decision if gate else None,
        commit=gate.commit if gate else None,
        applied=gate.applied if gate else False,
        branch=f"wordopt/{run.id}",
        set_aside=set_aside_reasons(run.set_aside),
        entries=entries_of(stored_run),
        ending=explanation.ending,
        summary=f"{explanation.headline} {explanation.account}",
        resolved=run.resolved,
        claude_code=run.claude_code,
        characters=characters(stored_run),
        explanation=explanation,
        stored_run=stored_run,
        gate=gate,
    )


def entries_of(stored_run: StoredRun) -> list[TriedWording]:
    return [
        TriedWording(
            candidate=candidate.id,
            file=candidate.entered_from,
            verdict=candidate.standing.verdict,
            cells=candidate.standing.cells,
            passes=candidate.standing.passes,
            fixed=candidate.standing.fixed,
            broke=candidate.standing.broke,
        )
        for candidate in stored_run.candidates
        if candidate.entered_from
    ]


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
    """The cells named by TASK[:MODEL[:REP]], or by the key in a TSV."""
    shown = []
    for cell in cells:
        address = f"{cell.task}:{cell.model}:{cell.rep}:"
        if address.startswith(f"{wanted}:") or cell.key == wanted:
            transcript = ledger.transcript(cell.key)
            lines = transcript_lines(transcript, TRANSCRIPT_WIDTH) if transcript else []
            shown.append(ShownTranscript(cell.key, cell_title(cell), lines))
    if shown:
        return shown
    known = sorted({cell.task for cell in cells})
    advice = suggestion(wanted, known) if known else "none of its transcripts is on this machine"
    raise BadInput(f'{candidate} has no run "{wanted}"; {advice}')
