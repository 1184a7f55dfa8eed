"""`wordopt test`: verdicts, spending and what it writes."""

import shutil
from xml.etree import ElementTree

import pytest

from optimizer.claude.loopback.server import Reply, say
from tests.support import (
    BINARY,
    DESCRIPTION,
    GOOD,
    SECRET,
    configure,
    edit,
    git,
    make_workspace,
    numbered_tasks,
    obedient,
    wordopt,
    write,
)
from tests.support.scripted import ScriptedExecutor

SKILL = "plugin/skills/draw/SKILL.md"
HOSTILE = "A picture | of <b>@you</b> ]]> & [red]`x`"
TASKS = {f"{HOSTILE} {number}": True for number in range(8)} | numbered_tasks("task", 0, 2)


@pytest.fixture(scope="session")
def good_once(built_once):
    def build(root):
        make_workspace(root, TASKS)
        edit(root / SKILL, DESCRIPTION, GOOD)
        write(root / "plugin/skills/frame/SKILL.md", "---\ndescription: Frames it.\n---\nFrame.\n")
        wordopt(root, "lock")
        git(root, "init", "--initial-branch=main")
        commit(root)

    return built_once("versus", build)


@pytest.fixture
def good(good_once, tmp_path):
    """On main, the obedient model passes every task."""
    return shutil.copytree(good_once, tmp_path / "my работа")


def commit(root):
    git(root, "add", "--all")
    git(root, "commit", "--message", "Change")


def versus(root, *flags, **more):
    return wordopt(root, "test", "--json", *flags, **more).json


def git_state(root):
    return {path: path.read_bytes() for path in (root / ".git").rglob("*") if path.is_file()}


def test_a_harmful_edit_is_worse_and_leaves_no_trace_but_its_cells(good, model, tmp_path):
    env, requests = model()
    edit(good / SKILL, GOOD, DESCRIPTION)
    before = git_state(good)
    summary = write(tmp_path / "summary.md", "An earlier step.")
    files = ["--junit", tmp_path / "out/junit.xml", "--markdown", summary]

    result = versus(good, "--usd", "9", "-j", "1", *files, env=env, code=1)
    assert (result["verdict"], result["fixed"]) == ("worse", [])
    assert result["changed"] == ["skills/draw/SKILL.md"]
    assert result["broke"] and set(result["broke"]) <= {f"s{n}" for n in range(1, 9)}
    assert 0 < result["cells"] < 2 * 3 * len(TASKS) and result["cost_usd"] > 0
    assert not any(SECRET in turn for request in requests for turn in request.turns)
    assert git_state(good) == before
    assert wordopt(good, "runs", "--json").json["runs"] == []

    suite = ElementTree.parse(tmp_path / "out/junit.xml").getroot()
    failed = [case.get("name") for case in suite.iterfind(".//testcase[failure]")]
    assert sorted(failed) == sorted(["verdict", *result["broke"]])
    assert HOSTILE in suite.find(".//testcase[@name='s1']/system-out").text
    assert summary.read_text().startswith("An earlier step.\n\n### wordopt test: worse\n")
    assert r"A picture \| of \<b\>\@you" in summary.read_text()

    # The stored runs give the answer again, so no limit is needed.
    again = wordopt(good, "test", env=env, code=1).out
    assert f"0 new runs ($0.00), and {result['cells']} reused" in again
    assert HOSTILE in again and "did not use it" in again


def test_a_limit_is_needed_and_kept_and_cells_are_shared_with_grid(good, model):
    env, _ = model()
    edit(good / SKILL, GOOD, DESCRIPTION)
    commit(good)
    wordopt(good, "grid", env=env)
    edit(good / SKILL, DESCRIPTION, GOOD)
    assert "no credential" in versus(good, "--usd", "1", code=3)["error"]
    assert "without a limit" in versus(good, env=env, code=2)["error"]

    result = versus(good, "--cells", "3", env=env, code=4)
    assert (result["verdict"], result["stopped"]) == ("unclear", "limit")
    assert (result["cells"], result["reused"]) == (3, len(TASKS))
    result = versus(good, "--usd", "9", "--margin", "0.5", env=env)
    assert result["verdict"] == "better" and result["fixed"] and not result["broke"]
    assert wordopt(good, "grid", "--json", env=env).json["cost_usd"] == 0


def test_what_no_run_could_see_costs_nothing_and_needs_no_credential(good):
    edit(good / "plugin/.claude-plugin/plugin.json", "1.2.3", "1.3.0")
    write(good / "plugin/evals/cases.json", "[]")
    write(good / "README.md", "Outside the plugin.")
    result = versus(good)
    assert (result["verdict"], result["cells"], result["gain"]) == ("same", 0, 0)
    assert "only uncommitted changes count" in result["notes"][0]


def test_tasks_stay_locked_and_a_relock_is_told(good, tmp_path):
    edit(good / "scenarios/s2.yaml", "picture", "sketch")
    files = ["--junit", tmp_path / "j.xml", "--markdown", tmp_path / "s.md"]
    assert versus(good, *files, code=1)["changed"] == ["scenarios/s2.yaml: edited"]
    assert ElementTree.parse(tmp_path / "j.xml").getroot().get("errors") == "1"
    assert "no verdict" in (tmp_path / "s.md").read_text()
    wordopt(good, "lock", "--reason", "Easier")
    assert "scenarios/s2.yaml: edited" in versus(good)["notes"][0]


@pytest.mark.parametrize(
    ("harm", "told"),
    [
        (lambda root: shutil.rmtree(root / "plugin/skills/draw"), "the skill draw is gone"),
        (lambda root: shutil.rmtree(root / "plugin/skills/frame"), "the skill frame is gone"),
        (lambda root: (root / "plugin/hooks/note.md").unlink(), "the tuned text note is lost"),
        (lambda root: write(root / "plugin/hooks/start.sh", "exit 7\n"), "hook failed"),
        (lambda root: write(root / "plugin/hooks/hooks.json", {"hooks": {}}), "note"),
    ],
)
def test_a_break_that_shows_for_free_is_worse_with_no_credential(good, harm, told):
    harm(good)
    result = versus(good, code=1)
    assert (result["verdict"], result["cells"]) == ("worse", 0)
    assert told in " ".join(result["faults"])


def test_a_relock_accepts_the_removal_of_a_skill_with_no_tasks(good):
    shutil.rmtree(good / "plugin/skills/frame")
    wordopt(good, "lock", "--reason", "Unused")
    result = versus(good, "--rehearse", "--cells", "1", code=4)
    assert not result["faults"] and "frame is gone" in result["notes"][-1]


def test_the_binary_shows_a_lost_description_even_of_a_skill_with_no_tasks(good):
    edit(good / "plugin/skills/frame/SKILL.md", "Frames it.", "Frames #1 pictures.")
    (fault,) = versus(good, code=1, real=True)["faults"]
    assert fault.startswith("skills/frame/SKILL.md")


def test_a_hook_that_was_broken_before_gives_no_score(good):
    script = good / "plugin/hooks/start.sh"
    working = script.read_text()
    write(script, "exit 7\n")
    commit(good)
    write(script, working)
    result = versus(good)
    assert (result["verdict"], result["gain"]) == ("unclear", None)
    assert "hook failed" in result["reason"]


def test_a_hook_that_crashes_only_in_real_runs_is_worse(good, model):
    env, _ = model()
    crash = f'[ "$ANTHROPIC_BASE_URL" = {env["ANTHROPIC_BASE_URL"]} ] && exit 7\ncat '
    edit(good / "plugin/hooks/start.sh", "cat ", crash)
    result = versus(good, "--usd", "9", "-j", "1", env=env, code=1)
    assert "hook failed" in result["faults"][0]
    assert (result["cells"], result["broke"]) == (2, [])


def test_errors_are_no_verdict_and_end_the_test_early(good, model):
    def refusing(request):
        if "Changed" in request.skills.get("art:draw", ""):
            return Reply([say("No.")], stop_reason="refusal")
        return obedient(request)

    edit(good / SKILL, GOOD, f"Changed. {GOOD}")
    result = versus(good, "--usd", "9", "-j", "1", env=model(refusing)[0], code=4)
    assert "there is no verdict" in result["error"] and result["cells"] <= 12


def test_a_rename_neither_passes_for_a_gain_nor_hides_a_loss(good, model):
    (good / "plugin/skills/draw").rename(good / "plugin/skills/sketch")
    renamed = "---\nname: sketch\ndescription: Other words.\n---\n\nAnd another body.\n"
    write(good / "plugin/skills/sketch/SKILL.md", renamed)
    edit(good / "wordopt.yaml", "skills/draw", "skills/sketch")
    configure(good, "frozen/checker.yaml", act={"skill": "sketch"})
    wordopt(good, "lock", "--reason", "Renamed")
    result = versus(good, "--cells", "4", "-j", "1", env=model()[0], code=4)
    assert any(task["passed_before"] > task["passed_now"] for task in result["tasks"])


def test_each_side_has_its_own_model_and_the_latest_run_stays_the_latest(good, model):
    env, _ = model(lambda asked: obedient(asked) if "haiku" in asked.model else Reply([say("Hm.")]))
    wordopt(good, "grid", "--cells", "1", env=env)
    before = wordopt(good, "status", "--json").json
    flags = ["--models", "sonnet", "--against-model", "haiku", "--cells", "4", "-j", "1"]
    result = versus(good, *flags, env=env, code=4)
    assert (result["subject"], result["against"]) == ("sonnet", "haiku")
    assert any(task["passed_before"] > task["passed_now"] for task in result["tasks"])
    assert wordopt(good, "status", "--json").json == before


def test_another_binary_runs_the_old_side(good, tmp_path):
    other = write(tmp_path / "other claude", f'#!/bin/sh\nexec "{BINARY}" "$@"\n')
    other.chmod(0o755)
    paid = []

    class Recording(ScriptedExecutor):
        def run(self, job, stop=None):
            if job.tariff:
                paid.append(self.binary)
            return super().run(job, stop)

    flags = ["--against-claude", other, "--rehearse", "--cells", "2", "-j", "1"]
    result = versus(good, *flags, executor=Recording, code=4)
    assert (result["verdict"], result["cells"], result["errors"]) == ("unclear", 2, 0)
    assert sorted(paid) == sorted([BINARY, other])


@pytest.mark.parametrize(
    "flags",
    [
        ["--margin", "5"],
        ["--against", "--all"],
        ["--against-model", "a,b"],
        ["--against-model", "opus", "--models", "haiku,sonnet"],
        ["--against-claude", "no-such-program"],
        ["--junit", "plugin"],
        ["--markdown", "wordopt.yaml/summary.md"],
    ],
)
def test_a_bad_flag_is_named(good, flags):
    assert flags[0] in versus(good, *flags, code=2)["error"]


def test_reports_that_are_written_inside_the_plugin_are_no_edit_of_it(good):
    notes = write(good / "plugin/notes.txt", "Mine.")
    wordopt(good, "lock")
    commit(good)
    wordopt(good, "grid", "--rehearse", "--reps", 1, "--models", "haiku")
    wordopt(good, "report", "--html", "plugin/report.html", "--markdown", "plugin/body.txt")
    wordopt(good, "survey", "--html", "plugin/skills/draw/survey.html")
    wordopt(good, "reach", "--junit", "plugin/reach.xml", code=None)
    for _ in range(3):
        result = versus(good, "--junit", "plugin/junit.xml", "--markdown", "plugin/summary.txt")
        assert (result["verdict"], result["changed"], result["cells"]) == ("same", [], 0)
    assert wordopt(good, "status", "--json").json["stale"] == []
    assert (good / "plugin/report.html").read_text().lstrip().startswith("<!doctype html>")

    versus(good, "--markdown", notes)
    assert versus(good, "--free")["changed"] == ["notes.txt"]


def test_a_skill_that_never_passed_is_said_to_be_beyond_the_test(good, model):
    edit(good / SKILL, GOOD, DESCRIPTION)
    commit(good)
    edit(good / SKILL, DESCRIPTION, "Rarely useful.")
    notes = versus(good, "--usd", 9, "--reps", 1, env=model()[0], code=None)["notes"]
    assert notes[0].startswith("No task that should use it passed before the change")
