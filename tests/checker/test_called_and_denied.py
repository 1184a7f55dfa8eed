"""What a verdict says was called, and which denials excuse a miss."""

import pytest

from optimizer.checker.grade import Checker
from optimizer.checker.judge import Judge
from optimizer.checker.selftest import acted_out
from optimizer.workspace.lock import open_locked
from optimizer.workspace.rules import Rule, Step
from tests.support import ROOT

VAULT = open_locked(ROOT)
WRITE = {"file_path": "{vault}/new.md", "content": "x"}
WROTE = {"wrote": "vault/**"}
SKILL = Step(tool="Skill", input={"skill": "os-vault:write"})


def graded(steps, act=WROTE, quality=None):
    quality = Rule.model_validate(quality or act)
    rules = {"act": Rule.model_validate(act), "quality": quality}
    task = VAULT.tasks["cron-percent"].model_copy(update=rules)
    checker = Checker(VAULT, Judge("test", lambda _: '{"answer": false, "right": false}'))
    return checker.grade(acted_out(VAULT, task, steps), task, VAULT.baseline)


def denied(tool, **given):
    return Step(tool=tool, input=given, denied=True)


@pytest.mark.parametrize(
    ("steps", "called"),
    [
        ([Step(say="No.")], None),
        ([Step(tool="Glob"), SKILL, Step(tool="mcp__a__b")], "write"),
        ([Step(tool="Skill", input={"skill": "/other:draw"}), SKILL], "other:draw"),
        ([Step(tool="Agent", input={"subagent_type": "Explore"}), SKILL], "agent:Explore"),
        ([Step(tool="mcp__a__b")], "mcp__a__b"),
        ([Step(tool="mcp__notes__add")], "mcp__notes__*"),
    ],
)
def test_the_first_call_is_named_as_a_task_would_name_it(steps, called):
    assert graded(steps, {"mcp": "mcp__notes__*"}).called == called


def test_one_of_four_scores_a_quarter_whatever_else_was_denied():
    runs = [
        Step(tool="Write", input=WRITE),
        denied("WebSearch", query="cron"),
        denied("Bash", command="cat {vault}/old.md"),
        denied("Write", file_path="/etc/notes.md", content="x"),
    ]
    assert [graded([step]).score for step in runs] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    "step", [denied("Write", **WRITE), denied("Bash", command="echo x > {vault}/new.md")]
)
def test_a_miss_is_excused_if_the_act_or_what_quality_asks_for_was_denied(step):
    assert graded([step]).excused
    assert graded([SKILL, step], {"skill": "write"}, WROTE).excused
    assert graded([step], {"skill": "write"}, WROTE).score == 0
    assert graded([SKILL, step], {"skill": "write"}, {"reply": "saved"}).score == 0
