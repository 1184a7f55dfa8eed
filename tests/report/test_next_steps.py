"""The command that a run ends with works, and takes it further."""

import shlex
from dataclasses import asdict, replace
from typing import get_args

import pytest

from optimizer.report.endings import GateState, WorkspaceNow
from optimizer.report.next_step import Step
from optimizer.report.sentences.gate_reasons import _CLAUSES
from optimizer.report.sentences.next_step import _ADVICE
from optimizer.report.terminal.live import Watcher
from optimizer.store.audit_log import Audit
from optimizer.store.confirmation import SkillChange
from optimizer.store.gate_evidence import GateReason
from optimizer.store.stop import LeaderCounts, Stop
from tests.report.test_endings import run_that_ended, told, with_result, with_state
from tests.support import SECRET, git, wordopt
from tests.support.endings import JARGON, stored_run


def follow(root, output, env):
    program, *arguments = shlex.split(output.splitlines()[-1].removeprefix("Next: "))
    assert program == "wordopt"
    return wordopt(root, *arguments, env=env)


def test_a_commit_says_what_was_measured_in_plain_words(confirmed):
    out = wordopt(confirmed, "promote", "--approve").out
    assert not JARGON.findall(out) and SECRET not in out
    message = git(confirmed, "log", "-1", "--format=%b", out.split()[-1])
    assert " ".join(message.split()).startswith(
        "Better. Chance alone would show so clear a gain at most 1 time in 100. "
        "On 8 tasks that it had never seen, Claude used the skill on 7 of the 7 where it "
        "should (0 before), and on 0 of the 1 where it should not (0 before)."
    )
    assert max(map(len, message.splitlines())) <= 72


@pytest.mark.parametrize("ending", ["untested", "refused"])
def test_a_search_that_its_limit_ended_is_resumed(tmp_path, ending):
    limit = Stop("limit", "usd")
    ended = with_state(run_that_ended(tmp_path, ending), search_end=limit, stop=limit)
    ended = replace(ended, run=replace(ended.run, request=replace(ended.run.request, confirm=True)))

    explanation = told(ended)

    assert explanation.next.command == "wordopt tune --resume --usd 10"
    assert "only the test" not in explanation.search
    assert ended.run.state.reopened().search_end is None


def test_a_low_critics_score_leads_to_the_edit_and_not_to_approval(tmp_path):
    audit = Audit(stored_run(tmp_path, "confirmed").record)
    entry = asdict(audit.entries()[-1])
    audit.append("decision", **entry | {"evidence": entry["evidence"] | {"critic": 0.5}})

    out = wordopt(tmp_path, "status").out

    assert "The critic doubts" in out and "--approve" not in out
    assert "Use it for any" in follow(tmp_path, out, {}).out


def test_a_caution_of_harm_comes_before_approval(tmp_path):
    doubted = told(with_result(run_that_ended(tmp_path, "confirmed"), guard={"model": "harmed"}))
    assert doubted.cautions
    assert doubted.next.command == "wordopt show c2 --baseline"


def test_the_test_that_the_gate_asks_for_is_the_next_step(tmp_path):
    reason = GateReason("unproven_models", {"models": ["opus"], "asked": ["haiku", "opus"]})
    gate = GateState("preview", (reason,), [], applied=False, commit=None)
    step = told(run_that_ended(tmp_path, "confirmed"), gate=gate).next
    assert step.command == "wordopt confirm --models haiku,opus"


def test_no_reason_of_the_gate_gives_a_command_of_its_own():
    assert not [clause for clause in _CLAUSES.values() if "`" in clause]


def test_every_step_has_words():
    assert set(_ADVICE) == set(get_args(Step))


@pytest.mark.parametrize(("given_up", "verb"), [(False, "confirm"), (True, "show")])
def test_a_guard_is_only_taken_further_while_it_has_more_to_run(tmp_path, given_up, verb):
    skills = {"draw": SkillChange(2, 60, 20, 9, "unsettled", given_up=given_up)}
    explanation = told(with_result(run_that_ended(tmp_path, "confirmed"), skills=skills))
    assert explanation.next.command.split()[1] == verb
    assert ("could settle" in explanation.search) != given_up
    assert "confirm" not in " ".join(explanation.cautions)


def test_weak_spots_are_not_looked_for_twice(tmp_path):
    end = Stop("screened_good", leader=LeaderCounts(True, 70, 72), model="haiku")
    screened = with_state(run_that_ended(tmp_path, "already_good"), search_end=end, stop=end)
    assert told(screened).next.command == "wordopt tune --shorten --plan"


def test_a_kept_workspace_needs_only_a_higher_limit(tmp_path):
    explanation = told(
        run_that_ended(tmp_path, "too_few_tasks"),
        kept_tune="wordopt tune",
        workspace=WorkspaceNow(is_kept=True),
    )
    assert explanation.next.command == "wordopt tune --usd 10"
    assert "More money could settle this" in explanation.search
    assert "relock" not in wordopt(tmp_path, "status", "--json").json["confirmation"]["reason"]


def test_progress_drops_a_total_that_it_has_passed():
    watcher = Watcher()
    watcher.phase("search", 2)
    counts = []
    for _ in range(3):
        watcher.finished()
        counts.append(next(watcher._facts()).split()[-1])
    assert counts == ["1/2", "2/2", "3"]
