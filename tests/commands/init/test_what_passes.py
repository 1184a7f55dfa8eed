"""What counts as a pass follows from what is tuned, and from what each task expects."""

import pytest

from optimizer.checker.grade import Checker
from optimizer.checker.selftest import acted_out
from optimizer.checks.checker_fits_surfaces import agreement
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.workspace.lock import open_locked
from tests.support import TUNING, configure, git, obedient, proposer, wordopt, write
from tests.support.workspaces import LEAST_HELD_OUT, LEAST_TUNING

PART = "---\nname: {0}\ndescription: Use it to {0}.\n---\n\nAll about how to {0}.\n"
NOTE = "Sign your work."


def rows(tasks):
    return [{"query": text, "should_trigger": label} for text, label in tasks.items()]


@pytest.fixture
def studio(tmp_path):
    write(tmp_path / "art/.claude-plugin/plugin.json", {"name": "art"})
    for file in ("skills/draw/SKILL.md", "skills/frame/SKILL.md"):
        write(tmp_path / "art" / file, PART.format(file.split("/")[1]))
    write(tmp_path / "art/commands/hang.md", PART.format("hang"))
    write(tmp_path / "art/agents/judge.md", PART.format("judge"))
    write(tmp_path / "ink/skills/print/SKILL.md", PART.format("print"))
    write(tmp_path / "q.json", rows(TUNING))
    return tmp_path


def init(folder, *flags, **options):
    return wordopt(folder, "init", "w", "--plugin", "art", "--import", "q.json", *flags, **options)


def graded(workspace, task, *names):
    named = workspace.tasks[task]
    steps = [workspace.callees.step(workspace.callees.find(name)) for name in names]
    verdict = Checker(workspace, None).grade(acted_out(workspace, named, steps), named, {})
    return verdict.cause or verdict.status


@pytest.mark.parametrize(
    ("surfaces", "acting"),
    [
        (["agent-judge-description"], "calls the agent judge"),
        (["frame-description"], "calls the skill frame"),
        (
            ["hang-description", "agent-judge-description"],
            "calls the skill hang or calls the agent judge",
        ),
    ],
)
def test_the_checker_follows_from_the_surfaces(studio, surfaces, acting):
    result = init(studio, *[word for name in surfaces for word in ("--surface", name)])
    assert f"use the plugin passes if Claude {acting}, and any other" in result.out
    assert not agreement(open_locked(studio / "w")).failures


@pytest.mark.parametrize(
    ("act", "complaint"),
    [
        ({"skill": "hang"}, "no task's result depends on whether Claude calls the agent judge"),
        ({"any": [{"agent": "judge"}, {"skill": "draw"}]}, "also counts as acting"),
        ({"tool": "Agent", "input": {"subagent_type": "(^|:)(judge)$"}}, None),
        ({"reply": "verdict"}, None),
    ],
)
def test_a_checker_for_something_else_is_refused(studio, act, complaint):
    init(studio, "--surface", "agent-judge-description")
    configure(studio / "w", "frozen/checker.yaml", act=act)
    wordopt(studio / "w", "lock")
    if complaint:
        refused = wordopt(studio / "w", "grid", "--rehearse", "--json", code=1).json
        assert refused["gate"] == "checker" and complaint in refused["error"]
    else:
        assert not agreement(open_locked(studio / "w")).failures


def test_a_near_miss_passes_when_its_sibling_is_called(studio):
    labelled = {"Sketch my cat": (True, "draw"), "Mount this behind glass": (False, "frame")}
    queries = [
        {"query": text, "should_trigger": label, "expected_skill": skill, "split": "train"}
        for text, (label, skill) in labelled.items()
    ]
    write(studio / "q.json", queries)
    init(studio)
    workspace = open_locked(studio / "w")
    assert graded(workspace, "s002", "frame") == "pass"
    assert graded(workspace, "s002", "frame", "draw") == "pass"
    assert graded(workspace, "s002") == "pass"
    assert graded(workspace, "s002", "draw", "frame") == "unneeded action"
    assert graded(workspace, "s001", "frame") == "wrong skill"


def test_a_row_may_expect_any_of_several_kinds(studio):
    init(studio, "--skill", "draw", "--rival", "ink")
    table = (
        "id,polarity,task,expect_call\n"
        'any,positive,Is it good?,"judge, ink:print"\n'
        "other,negative,Rate my etching.,judge\n"
    )
    write(studio / "w/scenarios/tasks.csv", table)
    wordopt(studio / "w", "lock")
    workspace = open_locked(studio / "w")
    assert graded(workspace, "any", "judge") == graded(workspace, "any", "print") == "pass"
    assert graded(workspace, "any", "draw") == "wrong skill"
    assert graded(workspace, "s001", "judge") == "wrong skill"
    wordopt(studio / "w", "check", real=True)


def test_drafted_tasks_expect_the_agent_or_the_skill(studio):
    init(studio, "--skill", "draw", "--skill", "judge")
    wordopt(studio / "w", "draft", "--rehearse", "--pairs", "4", "--reserve-pairs", "0")
    wordopt(studio / "w", "lock")
    workspace = open_locked(studio / "w")
    drafted = [each for each in workspace.tuning_tasks if each.model_written and each.positive]
    assert {each.expected for each in drafted} == {("draw",), ("judge",)}


def test_a_guess_is_offered_and_all_that_cannot_be_tuned_is_listed(studio):
    write(studio / "art/examples/CLAUDE_MD_SAMPLE.md", "Be brief.\n")
    write(studio / "art/output-styles/terse.md", "Be terse.\n")
    write(studio / "art/.lsp.json", {})
    events = [f"Event{number}" for number in range(11)] + ["Stop"]
    hooks = {event: [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}] for event in events}
    write(studio / "art/hooks/hooks.json", {"hooks": hooks})
    out = init(studio).out
    assert "choose it with --surface claude_md_sample" in out
    assert not open_locked(studio / "w").plugin.template({})
    for what in ("output styles", "language servers", "the Stop hook of type prompt", *events):
        assert what in out


def test_a_lone_hook_is_tuned_confirmed_and_promoted_by_the_user_s_rule(tmp_path, model):
    hook = {"type": "command", "command": 'cat "${CLAUDE_PLUGIN_ROOT}/hooks/note.md"'}
    write(tmp_path / "art/.claude-plugin/plugin.json", {"name": "art", "version": "1.0.0"})
    write(tmp_path / "art/hooks/hooks.json", {"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    write(tmp_path / "art/hooks/note.md", f"{NOTE}\n")
    write(tmp_path / "q.json", rows(LEAST_TUNING))
    write(tmp_path / "r.json", rows(LEAST_HELD_OUT))
    assert "--act" in init(tmp_path, code=2).err
    init(tmp_path, "--reserve", "r.json", "--act", "wrote: project/*.sig", real=True)
    configure(tmp_path / "w", models=["haiku"], reps=1)
    git(tmp_path / "art", "init", "--initial-branch=main")
    git(tmp_path / "art", "add", "--all")
    git(tmp_path / "art", "commit", "--message", "Start")

    def signs(request):
        if not request.is_agent:
            return obedient(request)
        told = "picture" in " ".join(request.hook_notes)
        if told and "picture" in request.turns[0] and not request.calls:
            return Reply([use("Write", file_path=f"{request.project}/me.sig", content="Me")])
        return Reply([say("Done.")])

    env, _ = model(signs)
    better = "Sign each picture."
    flags = ("--proposer-cmd", proposer(tmp_path, better, surface="hook-note"), "--usd", "20")
    # The binary passes the checks and runs the winner. The cells between can be scripted.
    wordopt(tmp_path / "w", "check", env=env, real=True)
    tuned = wordopt(tmp_path / "w", "tune", *flags, "--json", env=env)
    assert tuned.json["verdict"] == "confirmed"
    positive = next(each for each in open_locked(tmp_path / "w").tuning_tasks if each.positive)
    by_hand = ("sandbox", positive.id, "--candidate", "best", "--json")
    assert wordopt(tmp_path / "w", *by_hand, env=env, real=True).json["status"] == "pass"
    wordopt(tmp_path / "w", "promote", "--approve", env=env, real=True)
    assert better in git(tmp_path / "art", "log", "--branches", "--patch")


def test_a_call_that_is_only_recorded_needs_a_tool_that_exists(studio):
    init(studio, "--act", r"{tool: Bash, input: {command: '^pytest\b.*-q'}}")
    table = "id,polarity,task,expect_call\ntypo,positive,Count my brushes.,mcp__none__count\n"
    write(studio / "w/scenarios/tasks.csv", table)
    wordopt(studio / "w", "lock")
    gates = wordopt(studio / "w", "check", "--json", real=True, code=1).json["gates"]
    (failure,) = [line for gate in gates for line in gate["failures"]]
    assert "tasks.csv:2" in failure
    assert "there is no such tool" in failure
