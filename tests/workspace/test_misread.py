import pytest

from tests.support import write


def test_lock_warns_of_a_task_that_is_not_as_it_was_typed(workspace, library):
    for name, task in {
        "cut": "Zebra #12",
        "time": "1:30",
        "fine": "'Zebra #13'",
        "year": "1984",
    }.items():
        write(workspace / f"reserve/{name}.yaml", f"polarity: positive # sure\ntask: {task}\n")
    rows = 'a,positive,"Zebra\nb,negative,Sort\nc,negative,Cut 5"\nd,negative,"Two\nlines"\n'
    write(workspace / "reserve/tasks.csv", f"id,polarity,task\n{rows}")
    said = " ".join(library.lock(workspace, reason="more tasks").warnings)
    assert "reserve/cut.yaml: its task is cut short" in said
    assert "reserve/time.yaml: YAML reads its task as a number" in said
    assert "reserve/tasks.csv:2: a stray quote" in said
    assert said.count("put it in quotes") + said.count("put the text in quotes") == 2
    assert said.count("a stray quote") == 1
    assert "Zebra" not in said

    write(workspace / "reserve/cut.yaml", "polarity: positive\ntask: no\n")
    with pytest.raises(library.BadInput, match=r"cut\.yaml:2: task is a truth value"):
        library.lock(workspace, reason="a word")
