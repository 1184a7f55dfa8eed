"""The free checks on many tasks: one run for each shape, and counts in place of names."""

from optimizer.workspace.task import Task
from optimizer.workspace.task_edits import add_tasks
from tests.support.commands import wordopt
from tests.support.workspaces import SECRET, configure, make_workspace, numbered_tasks, write


def with_projects(root, count):
    make_workspace(root, {}, {})
    for folder, home in (("scenarios", "frozen"), ("reserve", "reserve")):
        tasks = []
        for number, (text, positive) in enumerate(numbered_tasks(folder, count, count).items()):
            name = f"{folder[0]}{number}"
            polarity = "positive" if positive else "negative"
            tasks.append(Task(id=name, polarity=polarity, task=text, fixture=name))
            write(root / home / f"fixtures/{name}/src/{SECRET}.py", text)
        add_tasks(root, folder, tasks)
    return root


def checked(root, name, code):
    wordopt(root, "lock")
    checks = wordopt(root, "check", "--json", code=code).json["gates"]
    return next(each for each in checks if each["gate"] == name)


def test_plain_projects_share_their_runs(tmp_path):
    assert checked(with_projects(tmp_path, 10), "conformance", 0)["summary"].endswith("in 2 runs")


def test_a_file_that_a_hook_looks_for_gets_a_run_of_its_own(tmp_path):
    root = with_projects(tmp_path, 2)
    script = '[ -e .quiet ] || cat "$CLAUDE_PLUGIN_ROOT/hooks/note.md"\n'
    write(root / "plugin/hooks/start.sh", script)
    write(root / "frozen/fixtures/s2/.quiet", "")
    (failure,) = checked(root, "conformance", 1)["failures"]
    assert failure.startswith("scenarios/tasks.csv:4: the compliant agent does not pass (hook did")


def test_tasks_that_share_a_run_are_graded_on_their_own_fact(tmp_path):
    root = make_workspace(tmp_path)
    step = {"tool": "Write", "input": {"file_path": "{project}/{id}.md", "content": "{fact}"}}
    rules = {"act": {"wrote": "project/*"}, "quality": {"wrote": "project/s*", "contains": '"ok'}}
    configure(root, "frozen/checker.yaml", steps=[step], **rules)
    configure(root, "scenarios/s1.yaml", fact='It is\n"ok".')
    configure(root, "scenarios/s2.yaml", fact="It is not.")
    found = checked(root, "conformance", 1)
    assert found["failures"][0].startswith("scenarios/s2.yaml: the compliant agent")
    assert found["failures"][1].startswith("7 of 8 held-out")
    assert found["summary"].endswith("in 3 runs")


def test_a_group_may_not_lie_on_both_sides(tmp_path):
    root = make_workspace(tmp_path)
    configure(root, "scenarios/s1.yaml", group="birds")
    configure(root, "reserve/r1.yaml", group="birds")
    (failure,) = checked(root, "scenarios", 1)["failures"]
    assert failure.startswith("scenarios/s1.yaml: shares its `group`")


def test_changes_are_counted_and_no_held_out_file_is_named(tmp_path):
    root = with_projects(tmp_path, 6)
    wordopt(root, "lock")
    write(root / "scenarios/~$tasks.csv", "A spreadsheet has it open.")
    for number in range(12):
        write(root / f"reserve/fixtures/r{number}/src/{SECRET}.py", "changed")
    refused = wordopt(root, "grid", "--rehearse", "--json", code=1)
    assert len(refused.json["changed"]) == 12
    assert SECRET not in refused.out
    assert "reserve/fixtures/: 12 edited" in refused.json["error"]
    assert wordopt(root, "lock").out.startswith("reserve/fixtures/: 12 edited\nLocked ")


def test_one_run_serves_the_calls_of_all_skills_and_an_unlisted_one_still_fails(workspace):
    for name in ("crop", "frame"):
        write(workspace / f"plugin/skills/{name}/SKILL.md", f"---\ndescription: Can {name}.\n---\n")
    for name in ("crop", "frame", "scan"):
        task = {"polarity": "positive", "task": f"Please {name} it.", "expect_skill": name}
        write(workspace / f"scenarios/{name}.yaml", task)
    found = checked(workspace, "conformance", 1)
    assert found["summary"].endswith("in 2 runs")
    (failure,) = found["failures"]
    assert failure.startswith("scenarios/scan.yaml") and "not listed: scan" in failure
