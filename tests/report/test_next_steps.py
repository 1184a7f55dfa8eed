"""The command that a run ends with works, and takes it further."""

import html
import re
import shlex
from dataclasses import asdict, replace

import pytest

from optimizer.report.endings import GateState
from optimizer.report.terminal.live import Watcher
from optimizer.store.audit_log import Audit
from optimizer.store.confirmation import SkillChange
from optimizer.store.gate_evidence import GateReason
from optimizer.store.stop import LeaderCounts, Stop
from tests.report.test_endings import run_that_ended, told, with_result, with_state
from tests.support import GOOD, SECRET, git, proposer, wordopt
from tests.support.endings import JARGON, stored_run


def follow(root, output, env):
    program, *arguments = shlex.split(output.splitlines()[-1].removeprefix("Next: "))
    assert program == "wordopt"
    return wordopt(root, *arguments, env=env)


def test_the_steps_lead_from_a_small_limit_to_a_commit(workspace, model, tmp_path):
    env, _ = model()
    flags = "--cells", 12, "-j", 1, "--proposer-cmd", proposer(tmp_path, GOOD)
    results = [wordopt(workspace, "tune", *flags, env=env)]
    assert results[0].out.startswith("Out of runs.")

    while not results[-1].out.startswith("Better, and waiting on a branch."):
        assert len(results) < 6
        results.append(follow(workspace, results[-1].out, env))

    for result in results:
        assert not JARGON.findall(result.out + result.err)
        assert SECRET not in result.out
    branch = results[-1].out.split()[-1]
    message = git(workspace, "log", "-1", "--format=%b", branch)
    assert " ".join(message.split()).startswith(
        "Better. On 8 tasks that it had never seen, Claude used the skill on 7 of the 7 where it "
        "should (0 before), and on 0 of the 1 where it should not (0 before)."
    )
    assert max(map(len, message.splitlines())) <= 72


def test_a_plugin_that_nothing_makes_claude_use_is_never_called(workspace, model, tmp_path):
    env, _ = model()
    flags = "--cells", 60, "--proposer-cmd", proposer(tmp_path, "Makes many things.")
    out = wordopt(workspace, "tune", *flags, env=env).out
    assert out.startswith("Never called at all.")
    assert "did not act" in follow(workspace, out, env).out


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
    explanation = told(run_that_ended(tmp_path, "too_few_tasks"), kept_tune="wordopt tune")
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


def test_the_pages_command_works_from_another_folder(tmp_path):
    root = tmp_path / "my work"
    stored_run(root, "worse")
    page = tmp_path / "page.html"
    markdown = wordopt(root, "report", "--html", page, "--markdown", "--json").json["markdown"]

    command = re.search(r"wordopt -C [^<]*? --run [\w-]+", html.unescape(page.read_text()))[0]

    assert "Use it for any" in follow(tmp_path, command, {}).out
    assert str(root) not in markdown

    wordopt(root, "report", "--html", page, env={"HOME": str(tmp_path)})
    assert "wordopt -C ~/'my work' " in html.unescape(page.read_text())
    assert str(tmp_path) not in page.read_text()
