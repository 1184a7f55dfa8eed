"""`wordopt test` guards each skill, and passes only what it has checked."""

import shutil
from xml.etree import ElementTree

import pytest

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.commands.shared.edited_skills import edited_and_neighbours, edited_without_tasks
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import edit, git, make_workspace, numbered_tasks, wordopt, write


def skill(root, number):
    return root / f"plugin/skills/job{number}/SKILL.md"


def by_topic(request):
    """Calls the first skill whose description has the task's first word."""
    topic = request.turns[0].split()[0]
    fitting = [name for name, text in sorted(request.skills.items()) if topic in text.split()]
    return Reply([use("Skill", skill=fitting[0]) if fitting and not request.calls else say("Ok.")])


@pytest.fixture
def twenty(built_once, tmp_path):
    def build(root):
        make_workspace(root, numbered_tasks("task", 0, 4))
        for number in range(20):
            text = f"For topic{number} in field{number // 2} only."
            write(skill(root, number), f"---\ndescription: {text}\n---\nDo it.\n")
            for each in range(6):
                task = {"task": f"topic{number} part{each}", "expect_skill": f"job{number}"}
                write(root / f"scenarios/t{number}-{each}.yaml", {"polarity": "positive", **task})
        wordopt(root, "lock")
        git(root, "init", "--initial-branch=main")
        git(root, "add", "--all")
        git(root, "commit", "--message", "Start")

    return shutil.copytree(built_once("twenty skills", build), tmp_path / "twenty")


def failures(file):
    return [case.get("name") for case in ElementTree.parse(file).iterfind(".//testcase[failure]")]


def test_one_dead_skill_of_twenty_is_worse_and_a_limit_does_not_pass_it(twenty, model, tmp_path):
    env, _ = model(by_topic)
    edit(skill(twenty, 13), "topic13", "nothing")
    files = ["--junit", tmp_path / "j.xml", "--markdown", tmp_path / "s.md"]
    test = ["test", "-j", "1", *files]

    cut = wordopt(twenty, *test, "--cells", "2", "--json", env=env, code=4).json
    assert (cut["verdict"], len(cut["unchecked"]["skills"])) == ("unclear", 20)
    assert cut["unchecked"]["breaks"][0].startswith("t13-")
    assert {"verdict", "job13", "job0"} <= set(failures(tmp_path / "j.xml"))

    result = wordopt(twenty, *test, "--usd", "9", "--json", env=env, code=1).json
    assert (result["verdict"], result["unchecked"]) == ("worse", None)
    assert result["reason"].startswith("job13 passed 0 of 12 runs (12 before)")
    assert result["skills"]["job13"]["state"] == "harmed"
    assert (result["cells"], result["reused"]) == (22, 2)
    assert failures(tmp_path / "j.xml")[:2] == ["verdict", "job13"]
    assert "| job13 | 12 of 12 | 0 of 12 |  | harmed |" in (tmp_path / "s.md").read_text()


def test_the_sibling_that_took_a_skill_s_tasks_is_named(twenty, model):
    edit(skill(twenty, 12), "topic12", "topic12 and topic13")
    told = wordopt(twenty, "test", "--usd", "9", "-j", "1", env=model(by_topic)[0], code=1).out
    assert "worse: job13 passed 0 of 12 runs (12 before), and lost tasks to job12" in told
    assert "passed 6 of 6 before, 6 of 6 now" in told


def test_edited_skills_come_first_and_then_those_described_alike(twenty):
    old = Workspace(Snapshot.take(twenty))
    edit(skill(twenty, 7), "Do it.", "Do it well.")
    assert edited_and_neighbours(old, Workspace(Snapshot.take(twenty)))[:2] == ["job7", "job6"]
    edit(twenty / "plugin/skills/draw/SKILL.md", "description: ", "description: Now. ")
    assert edited_without_tasks(old, Workspace(Snapshot.take(twenty))) == ["draw"]
