"""Plain `init` finds a plugin's labelled queries, and many of them become tables."""

import pytest

from optimizer.workspace.lock import open_locked
from tests.support.commands import wordopt
from tests.support.workspaces import numbered_tasks, write

ROWS = [
    {"query": "Draw a heron.", "should_trigger": True},
    {"query": "Sum these up.", "should_trigger": False},
]


def skill(folder):
    write(folder / "SKILL.md", f"---\nname: {folder.name}\ndescription: Helps.\n---\n\nGo.\n")
    return folder


def init(tmp_path, plugin, *flags):
    result = wordopt(tmp_path, "init", "w", "--plugin", plugin, *flags)
    return result, open_locked(tmp_path / "w")


@pytest.mark.parametrize(
    "name", ["evals/trigger-eval.json", "tests/evals/eval_queries.json", "trigger_eval.json"]
)
def test_queries_are_found_and_an_unusable_file_is_a_note(tmp_path, name):
    plugin = skill(tmp_path / "draw")
    write(plugin / name, ROWS)
    write(plugin / "evals/evals.json", {"evals": [{"prompt": "Hi."}]})
    result, workspace = init(tmp_path, plugin, "--json")
    assert [each.text for each in workspace.tuning_tasks] == [row["query"] for row in ROWS]
    assert any("evals.json, row 1: has no label" in note for note in result.json["not_carried"])


def test_graded_prompts_beside_skills_are_positives_and_like_notes_are_one(tmp_path):
    prompts = {"draw": "Draw a heron.", "add": "Sum these up."}
    for name, prompt in prompts.items():
        evals = [{"prompt": prompt, "expected_output": "Done well."}]
        write(skill(tmp_path / "p/skills" / name) / "evals/evals.json", {"evals": evals})
    write(tmp_path / "p/evals/queries.json", [{"ask": "Why?", "label": False}])
    result, workspace = init(tmp_path, tmp_path / "p", "--json", "--field", "ask=query")
    found = {each.expect_skill: each.text for each in workspace.tasks.values()}
    assert found == {**prompts, None: "Why?"}
    (note,) = (note for note in result.json["not_carried"] if "expected_output" in note)
    assert "evals.json and 1 more: " in note


def test_queries_beside_a_skill_are_about_that_skill(tmp_path):
    write(skill(tmp_path / "p/skills/draw") / "evals/trigger_eval.json", ROWS)
    skill(tmp_path / "p/skills/add")
    rows = [{**ROWS[1], "should_trigger": True}, {"query": "Why?", "should_trigger": False}]
    write(tmp_path / "p/evals/trigger-eval-add.json", rows)
    _, workspace = init(tmp_path, tmp_path / "p")
    found = {s.text: (s.positive, *workspace.act(s).skill) for s in workspace.tasks.values()}
    assert found == {
        "Draw a heron.": (True, "draw"),
        "Sum these up.": (True, "add"),
        "Why?": (False, "add"),
    }


def test_many_imports_become_tables_with_near_duplicates_grouped(tmp_path):
    twins = ["Please draw a tall grey heron at dusk", "Please draw a tall grey heron at dusk now"]
    tasks = numbered_tasks("ask", 20, 20) | dict.fromkeys(twins, True)
    rows = [{"query": text, "should_trigger": label} for text, label in tasks.items()]
    queries = write(tmp_path / "q.json", rows * 2)
    result, workspace = init(tmp_path, skill(tmp_path / "draw"), "--import", queries)
    assert {each.text: each.positive for each in workspace.tasks.values()} == tasks
    assert all("/tasks.csv:" in where for where in workspace.file_of.values())
    one, other = (each for each in workspace.tasks.values() if each.group)
    assert ([one.text, other.text], one.group) == (twins, other.group)
    assert "32 more, which --json lists" in result.out
