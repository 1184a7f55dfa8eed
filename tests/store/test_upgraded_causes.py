"""The releases stored sentences where there are now causes."""

import json
import sqlite3
from contextlib import closing

import pytest

from optimizer.commands.promote.gate import decide
from optimizer.report.sentences.gate_reasons import gate_reasons
from optimizer.report.sentences.stop_reasons import confirmation_reason, stop_reason
from optimizer.store.audit_entries import DecisionEntry
from optimizer.store.models import Candidate, Run
from optimizer.store.run_state import SetAside
from optimizer.store.upgrade import is_graded_as_today, read_record
from optimizer.workspace.lock import open_locked
from tests.release.harness import stored, unpack
from tests.support import ROOT

NO_ROOM = "so the tuning tasks leave no room to improve"
DOES_NOT_FIT = "about $4.20 and 12 min, which is more than the limit leaves"


@pytest.fixture(scope="module")
def released_run(tmp_path_factory):
    """The record of a confirmed run, as 0b732cb stored it."""
    root = unpack(tmp_path_factory.mktemp("released") / "old").root
    with closing(sqlite3.connect(root / "runs/ledger.sqlite")) as ledger:
        sql = "SELECT record FROM runs WHERE id = ?"
        (record,) = ledger.execute(sql, [stored("facts")["confirmed"]]).fetchone()
    return json.loads(record)


@pytest.mark.parametrize(
    ("kind", "sentence", "cause", "reworded"),
    [
        ("limit", "the dollar limit is reached", "limit", None),
        ("limit", "the time limit is reached", "limit", None),
        ("limit", "the cell limit is reached", "limit", "the limit on runs is reached"),
        ("limit", f"the held-out test needs 48 runs, {DOES_NOT_FIT}", "test_does_not_fit", None),
        (
            "limit",
            f"the reserve needs 48 cells, {DOES_NOT_FIT}",
            "test_does_not_fit",
            f"the held-out test needs 48 runs, {DOES_NOT_FIT}",
        ),
        (
            "converged",
            "the baseline passes 8 of 8 cells, so the run-set leaves no room to improve",
            "no_room",
            f"the current wording passes 8 of 8 runs, {NO_ROOM}",
        ),
        ("converged", f"the best wording passes 9 of 9 runs, {NO_ROOM}", "no_room", None),
        (
            "converged",
            f"the current wording passes 7 of 8 runs, and no failure repeats, {NO_ROOM}",
            "no_failure_repeats",
            None,
        ),
        (
            "converged",
            "the best wording passes 5 of 8 runs, and no edit has fixed the rest",
            "rest_unfixed",
            None,
        ),
        ("converged", "the last 20 edits brought no gain", "plateau", None),
        ("converged", "the last 12 proposals gave nothing new", "proposals_ran_dry", None),
        ("interrupted", "interrupted by SIGTERM", "interrupted", None),
        ("interrupted", "", "interrupted", "interrupted"),
        ("interrupted", "the reserve is incomplete", "error", None),
        ("provider", "the account has no credit; add some", "provider", None),
    ],
)
def test_a_stop_gets_its_cause_and_keeps_its_kind(released_run, kind, sentence, cause, reworded):
    run = read_record(Run, "run", released_run | {"stopped": kind, "reason": sentence})

    assert (run.stopped, run.state.stop.cause) == (kind, cause)
    assert (run.state.stop.limit is not None) == (kind == "limit")
    assert stop_reason(run.state.stop) == (reworded or sentence)


@pytest.mark.parametrize(
    ("facts", "cause", "said"),
    [
        ({"grid": {}}, "no_edit", "no edit beat"),
        ({"grid": {"baseline": 0.5, "winner": 0.25}}, "no_gain", "(25% against 50%)"),
        ({"spent": True}, "used_up", "used up"),
        ({"reason": "a reserve of 3 is too small ever to confirm"}, "too_few", "set of 3 is"),
        (
            {"reason": "a held-out set of 2 (8 tasks, with rewordings as one) is too small"},
            "too_few",
            "set of 2 (8 tasks",
        ),
    ],
)
def test_a_wording_that_was_not_tested_gets_its_cause(released_run, facts, cause, said):
    result = released_run["confirmation"] | {"opening": 0, **facts}
    run = read_record(Run, "run", released_run | {"confirmation": result})

    assert run.confirmation.not_tested.cause == cause
    assert said in confirmation_reason(run.confirmation)


def test_a_task_that_was_set_aside_keeps_what_the_proposer_said(released_run):
    reason = "it fails under every wording; check its label or its project"
    tasks = {"s1": reason, "s2": f"{reason} (the proposer: It has no file (none).)"}
    options = released_run["options"] | {"set_aside": tasks}

    run = read_record(Run, "run", released_run | {"options": options})

    assert run.state.set_aside == {"s1": SetAside(), "s2": SetAside("It has no file (none).")}


@pytest.mark.parametrize(
    ("proposer", "why", "entered_from", "rewrite"),
    [
        ("user", "Entered from mine.md.", "mine.md", None),
        ("dspy", "Rewrite (boundary): Sharper.", None, "boundary"),
        ("dspy", "Entered from habit.", None, None),
    ],
)
def test_a_candidate_gets_its_origin(proposer, why, entered_from, rewrite):
    record = {"number": 1, "parent": "c0", "wording": {}, "proposer": proposer, "why": why}
    candidate = read_record(Candidate, "candidate", record)
    assert (candidate.entered_from, candidate.rewrite) == (entered_from, rewrite)


def released_decision(reasons=(), **changes):
    evidence = {"confidence": 1.0, "verdict": "confirmed", "critic": 1.0, "objections": []}
    evidence |= {"cautions": [], "negatives_drop": 0.0, "model_drop": 0.0, **changes}
    entry = {"time": 1, "run": "r", "candidate": "c1", "decision": "preview", "reasons": reasons}
    return read_record(DecisionEntry, "decision", {**entry, "evidence": evidence})


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        ({"negatives_drop": 1 - 0.95}, "meets_threshold"),
        ({"negatives_drop": 0.0501}, "harm"),
        ({"model_drop": 0.05}, "meets_threshold"),
        ({"model_drop": 0.0501}, "harm"),
        ({"negatives_drop": 0.06, "guard": {"negatives": "clear"}}, "meets_threshold"),
    ],
)
def test_a_decision_with_no_guard_is_judged_by_its_drops(evidence, cause):
    (reason,) = decide(released_decision(**evidence).evidence, 0.85).reasons
    assert reason.cause == cause


def test_a_result_with_no_guard_gets_one_from_its_drops(released_run):
    by = {
        "polarity": {"negative": {"baseline": 1.0, "winner": 0.9, "gain": -0.1}},
        "model": {"haiku": {"baseline": 0.5, "winner": 0.9, "gain": 0.4}},
    }
    record = {**released_run, "confirmation": {**released_run["confirmation"], "by": by}}
    guard = read_record(Run, "run", record).confirmation.guard
    assert guard == {"negatives": "harmed", "model haiku": "clear"}


def test_a_result_of_the_first_checker_stands_only_where_it_grades_the_same(released_run, pristine):
    result = read_record(Run, "run", released_run).confirmation
    assert is_graded_as_today(result, open_locked(pristine))
    assert not is_graded_as_today(result, open_locked(ROOT)), "it has a judge"


def test_the_gate_s_sentences_are_told_anew_or_kept_whole():
    quoting = 'the lint fails: it copies the phrase "the reserve of 3 cells {x}"'
    reasons = released_decision(["the reserve is spent", quoting]).causes

    assert [reason.cause for reason in reasons] == ["tasks_used_up", "as_logged"]
    assert gate_reasons(reasons) == ("the held-out tasks are used up", quoting)
