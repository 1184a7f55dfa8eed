import pytest

from optimizer.workspace.mentioned_files import mentions
from tests.support.commands import wordopt
from tests.support.workspaces import SECRET, configure, make_workspace


@pytest.mark.parametrize(
    ("task", "paths"),
    [
        ("Fix `src/cart.py`, then ./Makefile.", ("src/cart.py", "Makefile")),
        ("Tidy src\\app\\main.ts:12 and docs/", ("src/app/main.ts", "docs/")),
        ("в order.bpmn удали ветку", ("order.bpmn",)),
        ("请修改main.py里的函数", ("main.py",)),
        ("Read in.csv and save it as out.csv. Keep out.csv small.", ("in.csv",)),
        ("Add a step to refund.bpmn", ("refund.bpmn",)),
        ("Write tests for cart.py", ("cart.py",)),
    ],
)
def test_named_files_are_found(task, paths):
    assert mentions(task).paths == paths


@pytest.mark.parametrize(
    "task",
    [
        "Refactor this 300-line view.",
        "What is wrong with my diagram?",
        "Review the staged changes.",
        "проверь этот скрипт",
        "Prüfe meine Funktion",
        "优化这个函数",
    ],
)
def test_a_plain_reference_needs_files(task):
    assert mentions(task).needs_files


@pytest.mark.parametrize(
    "task",
    [
        "See https://example.com/a/b.html or github.com/x/y/z.py, or mail me@example.md",
        "Is Node.js 20.1.3 faster and/or safer, e.g. for CI/CD w/ Next.js?",
        "Create a file called notes.md, and add a Dockerfile.",
        "нарисуй процесс и сохрани в payments.bpmn",
        "Why does this function in a.py fail?\n```\nprint(1 / 0)\n```",
        "Call the /health service for every *.py I own.",
        "Is this a good test?",
    ],
)
def test_what_only_looks_like_a_file_is_passed_over(task):
    spoken_of = mentions(task)
    assert not spoken_of.needs_files
    assert not spoken_of.outside


def test_a_path_outside_the_project_is_told_apart():
    spoken_of = mentions("Merge ~/a.md, /etc/b.conf, ../c.py and C:\\d.txt")
    assert spoken_of.outside == ("~/a.md", "/etc/b.conf", "../c.py", "C:/d.txt")
    assert not spoken_of.paths


def test_lock_warns_with_counts_alone_for_held_out_tasks(tmp_path):
    tuning_tasks = {"Draw cart.py.": True, "Sort ~/bills.csv.": False, "Why do kettles hum?": False}
    held_out = {f"Draw {SECRET}.svg.": True, f"{SECRET}: test my code.": False}
    root = make_workspace(tmp_path, tuning_tasks, held_out)

    printed = wordopt(root, "lock", "--json")
    lacking, outside = [line for line in printed.json["warnings"] if "project" in line]
    assert "1 of the tuning tasks (s1) and 2 of the held-out tasks," in lacking
    assert "1 of the tuning tasks (s2)," in outside
    assert SECRET not in printed.out + printed.err

    configure(root, "scenarios/s1.yaml", fixture="empty")
    assert "(s1)" not in wordopt(root, "lock", "--json").out
