"""A stored run for each ending, written straight into a ledger. No model or binary runs."""

import re
import time
from dataclasses import asdict, replace
from typing import get_args

from optimizer.checker.verdict import DID_NOT_ACT, UNNEEDED_ACTION, Verdict
from optimizer.report.endings import Ending
from optimizer.stats.paired_table import PairedTable
from optimizer.stats.use_counts import paired, search_usage
from optimizer.store.audit_log import Audit
from optimizer.store.confirmation import Comparison, Confirmation, NotTested
from optimizer.store.gate_evidence import Evidence
from optimizer.store.limits import Limits
from optimizer.store.models import Candidate, Cell, Run, Standing, wording_id
from optimizer.store.run_state import RunState, TuneRequest
from optimizer.store.run_store import RunStore
from optimizer.store.stop import LeaderCounts, Stop
from tests.support.commands import git
from tests.support.workspaces import DESCRIPTION, GOOD, edit, make_workspace

ENDINGS = get_args(Ending)
JARGON = re.compile(
    r"(?<!-)\b(cells?|reserve|polarit(y|ies)|openings?|shadow|notional|winner|negatives)\b", re.I
)
"""Words that no view for users may hold."""
RUN = "20260102-030405-abcd"
BRANCH = f"wordopt-sandbox-{RUN}-1234567"
DROPPED = "Makes things. Use it for everything."
NOTE = "The art plugin is installed."
TUNING = 2
HELD_OUT = 42
"""How many tasks there are of each polarity."""
_PROMOTED = ("on_branch", "applied", "reverted")
_SHIPPED = ("confirmed", "held", "rejected", *_PROMOTED)
_UNFINISHED = {
    "running": None,
    "interrupted": Stop("interrupted"),
    "provider_stopped": Stop("provider", message="the provider is overloaded"),
}
_NOT_TESTED = {"too_few_tasks": NotTested("too_few", 2, 2), "tasks_used_up": NotTested("used_up")}
# The uses where it should and where it should not, against 28 and 1 before.
_HELD_OUT_USES = {
    **dict.fromkeys(_SHIPPED, (39, 1)),
    "inconclusive": (31, 2),
    "worse": (27, 15),
}


def stored_run(root, ending, *, rehearsal=False):
    """Makes a workspace whose one run has this ending, and returns its `RunStore`.

    The candidates are c0, then c1 (`DROPPED`), then c2 (`GOOD`). Their cells have no transcripts.
    A `running` run reads as interrupted unless the caller holds `runs/run.lock`.
    """
    make_workspace(root)
    git(root, "init", "--initial-branch=main")
    run_store = RunStore(root)
    run = Run(
        id=RUN,
        kind="grid" if ending == "measured" else "tune",
        started=time.mktime((2026, 1, 2, 3, 4, 5, 0, 0, -1)),
        backend="rehearsal" if rehearsal else "https://api.anthropic.com",
        models=["haiku"],
        reps=1,
        lock={"run": "a" * 64, "grade": "b" * 64},
        limits=Limits(usd=5),
        request=TuneRequest(confirm=ending != "untested"),
        resolved={"haiku": "claude-haiku-4-5"},
        claude_code="2.0.0",
        basis="basis",
        seconds=1500,
        plugin="art",
        uses="the skill",
        tuning_tasks=2 * TUNING,
        listed=["description"],
    )
    candidates, cells = _search(ending)
    run.best = next(each.id for each in reversed(candidates) if each.standing.verdict != "dropped")
    run.state = _state(run, ending, cells)
    every_cell = [cell for own in cells for cell in own]
    ledger = run_store.ledger
    ledger.save_candidates(run.id, candidates)
    ledger.save_run(run)
    ledger.save_cells(*every_cell)
    ledger.link(run.id, run.basis, *(cell.key for cell in every_cell))
    for cell in every_cell:
        ledger.charge(run.id, "cell", cell.key, cell.usd)
    if run.confirmation:
        commit = _commit_on_a_branch(root) if ending in _PROMOTED else None
        _audit(run_store, run, ending, commit)
    if ending == "applied":
        git(root, "merge", BRANCH)
    return run_store


def cells_with(description, each, should, should_not, prefix="s"):
    """One run of `each` tasks of each polarity, with the skill used on that many of them."""
    wording = wording_id(_wording(description))
    cells = []
    for number in range(2 * each):
        positive = number < each
        used = number < should if positive else number - each < should_not
        verdict = Verdict("pass", acted=used)
        if used != positive:
            verdict = Verdict("fail", UNNEEDED_ACTION if used else DID_NOT_ACT, acted=used)
        task = f"{prefix}{number + 1}"
        polarity = "positive" if positive else "negative"
        key = f"{wording}-{task}"
        cell = Cell(key, wording, task, "haiku", 1, polarity, "easy", False, "", verdict, 0.35, 9)
        cells.append(cell)
    return cells


def _wording(description):
    return {"description": description, "note": NOTE}


def _search(ending):
    uses = {DESCRIPTION: (1, 0), DROPPED: (2, 2), GOOD: (2, 0)}
    if ending == "never_called":
        uses = {DESCRIPTION: (0, 0), DROPPED: (0, 0)}
    elif ending in ("already_good", "measured"):
        uses = {DESCRIPTION: (2, 0)}
    elif ending in ("no_gain", "out_of_money"):
        del uses[GOOD]
    elif ending == "refused":
        uses[GOOD] = (2, 1)
    places = {DESCRIPTION: "baseline", DROPPED: "dropped", GOOD: "kept"}
    candidates = []
    cells = []
    for number, (text, used) in enumerate(uses.items()):
        own = cells_with(text, TUNING, *used)
        passes = sum(cell.verdict.score for cell in own)
        fixed = max(0, used[0] - 1) if number else 0
        standing = Standing(places[text], passes / 4, 0.15, 1.0, 4, passes, fixed, used[1])
        origin = ("c0", _wording(text), "reflect", "Say when to use it.")
        if number == 0:
            origin = (None, _wording(text), "baseline", "The plugin's own wording.")
        candidates.append(Candidate(number, *origin, standing))
        cells.append(own)
    return candidates, cells


def _state(run, ending, cells):
    if ending == "measured":
        return RunState().measuring().finished()
    state = RunState().searching()
    if ending in _UNFINISHED:
        return state.stopped(_UNFINISHED[ending])
    end = Stop("plateau", in_a_row=2)
    if ending == "out_of_money":
        end = Stop("limit", "usd")
    elif ending == "already_good":
        end = Stop("no_room", leader=LeaderCounts(is_baseline=True, passes=4, cells=4))
    usage = search_usage([cell for own in cells for cell in own], cells[0][0].wording)
    state = state.searched(end, 1, usage)
    if ending == "untested":
        return state.finished()
    return state.confirming().confirmed(_result(run, ending, cells))


def _result(run, ending, cells):
    result = Confirmation(run.best, reps=1, rehearsal=run.rehearsal, lock=run.lock)
    if run.best == "c0":
        return replace(result, not_tested=NotTested("no_edit"))
    grid = paired(PairedTable.of_cells(cells[0], cells[-1]))
    result = replace(
        result,
        grid={"baseline": grid.before.passed / 4, "winner": grid.after.passed / 4},
        fixed=["s2"],
        broken=["s3"] if ending == "refused" else [],
        counts={"run_set": grid},
        spent=ending == "tasks_used_up",
    )
    if ending not in _HELD_OUT_USES:
        return replace(result, not_tested=_NOT_TESTED.get(ending, NotTested("no_gain")))
    before = cells_with(DESCRIPTION, HELD_OUT, 28, 1, "r")
    pair = paired(
        PairedTable.of_cells(before, cells_with(GOOD, HELD_OUT, *_HELD_OUT_USES[ending], "r"))
    )
    overall = _compared(pair.before, pair.after)
    verdict = "confirmed" if ending in _SHIPPED else ending
    return replace(
        result,
        verdict=verdict,
        confidence={"confirmed": 0.998, "inconclusive": 0.76, "worse": 0.0}[verdict],
        gain=overall.gain,
        interval=(overall.gain - 0.08, overall.gain + 0.08),
        opening=1,
        baseline_score=overall.baseline,
        winner_score=overall.winner,
        by={
            "polarity": {
                "negative": _compared(pair.before.should_not, pair.after.should_not),
                "positive": _compared(pair.before.should, pair.after.should),
            },
            "model": {"haiku": overall},
            "level": {"easy": overall},
        },
        reserve_cells=4 * HELD_OUT,
        counts={"reserve": pair, "run_set": grid},
    )


def _compared(before, after):
    old = before.passed / before.runs
    new = after.passed / after.runs
    return Comparison(old, new, new - old)


def _commit_on_a_branch(root):
    git(root, "add", "plugin")
    git(root, "commit", "--message", "Start")
    git(root, "switch", "--create", BRANCH)
    edit(root / "plugin/skills/draw/SKILL.md", DESCRIPTION, GOOD)
    git(root, "commit", "--all", "--message", "Reword description")
    git(root, "switch", "main")
    return git(root, "rev-parse", BRANCH)


def _audit(run_store, run, ending, commit):
    audit = Audit(run_store.record)
    subject = {"run": run.id, "candidate": run.best, "surfaces": ["description"]}
    subject["rehearsal"] = run.rehearsal
    decision, reason = "preview", "automatic promotion is off"
    if ending == "held":
        decision, reason = "discard", "the lint fails: the description is too long"
    elif ending not in (*_SHIPPED, "inconclusive"):
        decision, reason = "discard", "the confidence in a gain is below 0.70"
    confidence = run.confirmation.confidence
    facts = {"decision": decision, "confidence": confidence, "reasons": [reason], "critique": []}
    evidence = Evidence(confidence, run.confirmation.verdict, critic=None)
    audit.append("decision", **subject, **facts, evidence=asdict(evidence), threshold=1.0)
    if commit:
        edited = {
            "base": f"{commit}^",
            "before": {"description": DESCRIPTION},
            "after": {"description": GOOD},
        }
        audit.append("applied", **subject, commit=commit, branch=BRANCH, **edited)
    if ending == "reverted":
        audit.append("reverted", **subject, promotion=commit)
    if ending == "rejected":
        audit.append("rejected", **subject)
