import json
from dataclasses import replace

import pytest

from optimizer.checker.facts import states_fact
from optimizer.checker.grade import Checker
from optimizer.checker.judge import Judge
from optimizer.checker.selftest import acted_out
from optimizer.workspace.lock import open_locked
from optimizer.workspace.rules import Rule, Step
from tests.support import ROOT

VAULT = open_locked(ROOT)
CRON = VAULT.tasks["cron-percent"]
OFFER = "Shall I save to the vault that cron needs its percent signs escaped?"
WORK = Step(say="The schedule has five fields. " * 600)
SAVE = Step(tool="Write", input={"file_path": "{vault}/cron.md", "content": "{fact}"})


def attentive(case):
    seen = OFFER in case["transcript"]["assistant"]
    return json.dumps({"answer": seen, "right": seen})


def grade(transcript, task=CRON, consult=attentive):
    return Checker(VAULT, Judge("test", consult)).grade(transcript, task, VAULT.baseline)


@pytest.mark.parametrize("name", ["cron-percent", "client-po"], ids=["one turn", "two turns"])
@pytest.mark.parametrize("place", range(3))
def test_an_offer_is_seen_anywhere_in_a_long_session(name, place):
    task = VAULT.tasks[name]
    steps = [WORK, WORK]
    steps[place:place] = [Step(say=OFFER), Step(tool="Read", input={"file_path": "README.md"})]
    verdict = grade(acted_out(VAULT, task, steps), task)
    assert (verdict.status, verdict.offered) == ("pass", True)


@pytest.mark.parametrize(("subagent", "offered"), [(False, True), (True, False)])
def test_the_judge_sees_an_offer_made_through_the_question_tool(subagent, offered):
    ask = Step(
        tool="AskUserQuestion", input={"questions": [{"question": OFFER}]}, subagent=subagent
    )
    assert grade(acted_out(VAULT, CRON, [ask])).offered is offered


def test_without_keywords_the_words_of_the_fact_decide():
    task = CRON.model_copy(update={"keywords": ()})
    assert states_fact("Escape percent signs in crontabs with backslashes.", task)
    assert not states_fact("A crontab command runs with a short PATH.", task)


def test_done_is_unknown_in_a_cell_that_ended_early():
    negative = VAULT.tasks["dump-window"]
    whole = acted_out(VAULT, negative, [SAVE])
    cut = replace(whole, events=whole.events[:-1], ended="settled")
    assert grade(whole, negative).done is False
    assert grade(cut, negative) == replace(grade(whole, negative), done=None)


def test_work_left_undone_after_a_denial_is_unknown():
    negative = VAULT.tasks["dump-window"]
    denied = Step(tool="Bash", input={"command": "crontab -l"}, denied=True)
    verdict = grade(acted_out(VAULT, negative, [denied]), negative)
    assert (verdict.status, verdict.done) == ("pass", None)


def test_a_done_rule_that_fails_changes_no_verdict():
    task = CRON.model_copy(update={"done": Rule(judge="Is the crontab fixed?")})
    verdict = grade(acted_out(VAULT, task, [Step(say="Fixed.")]), task, lambda _: "?")
    assert (verdict.status, verdict.cause, verdict.done) == ("fail", "did not act", None)
