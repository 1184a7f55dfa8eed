"""A workspace's own tasks are read as they were typed, or refused."""

import pytest

from optimizer.errors import BadInput
from optimizer.files.schema import dump_yaml
from optimizer.files.tree import File
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import Task
from optimizer.workspace.task_edits import change_tasks, table_bytes
from optimizer.workspace.task_folders import read_tasks
from optimizer.workspace.workspace import Workspace
from tests.support import write

JOINED = 'id,polarity,task\na,positive,"Zebra\nb,negative,Sort\nc,negative,Cut 5"\n'


def read(name, content, **options):
    data = content.encode() if isinstance(content, str) else content
    return list(read_tasks({f"reserve/{name}": File(data)}, "reserve", **options).values())


@pytest.mark.parametrize("text", ["1:30", "010", "yes", "1e3", "1.10", "2024-05-01", "C#", "="])
def test_a_value_stays_as_typed(text):
    lines = f"id: 007\npolarity: positive #sure\nturns:\n- {text}\nfact: {text}  # a comment\n"
    (task,) = read("a.yaml", f"{lines}steps: [{{tool: Read, input: {{limit: 5}}}}]")
    assert (task.id, task.turns, task.fact) == ("007", (text,), text)
    assert task.steps[0].input == {"limit": 5}
    (row,) = read("a.csv", f'id,polarity,turns,task\na,positive,"[{text}, b]",\n')
    assert row.turns == (text, "b")


@pytest.mark.parametrize(
    ("lines", "line"),
    [
        ("task: Zebra #12 in the form", 2),
        ("task: Zebra the # of rows", 2),
        ("task: Zebra issue\n  #12 in the form", 3),
        ("task: #12 Zebra\nfact: #13", 3),
        ("turns:\n- Hello\n- Zebra #12", 4),
        ("turns:\n- Zebra: this", 3),
        ("task: a\nfact: Zebra #12", 3),
        ("task: a\nact: \n  reply: Zebra #12", 4),
        ("task: Zebra: b", 2),
        ("task: *Zebra", 2),
        ("task: &Zebra is escaped", 2),
        ("task: !Zebra now", 2),
        ("task: ! Zebra", 2),
    ],
)
def test_what_yaml_would_change_is_refused_without_its_text(lines, line):
    with pytest.raises(BadInput, match=rf"^reserve/a\.yaml:{line}: .*quote") as refusal:
        read("a.yaml", f"polarity: positive\n{lines}\n")
    assert "Zebra" not in str(refusal.value)


def test_rows_that_stray_quotes_join_are_refused():
    with pytest.raises(BadInput, match=r"tasks\.csv:2: a quote joins .* down to line 4"):
        read("tasks.csv", JOINED)
    tasks = [Task(id=name, polarity="positive", task=name * 3) for name in "xy"]
    edited = table_bytes(tasks).replace(b"xxx", b'"xxx').replace(b"yyy", b'yyy"')
    with pytest.raises(BadInput, match="a quote joins"):
        read("tasks.csv", edited)


@pytest.mark.parametrize("text", ["Fix #12", "&a b", "1:30", "Label these:\n1,negative,Bad"])
def test_what_wordopt_wrote_reads_back(text):
    task = Task(id="a", polarity="positive", task=text)
    assert read("tasks.csv", table_bytes([task])) == [task]
    assert read("a.yaml", dump_yaml(task.model_dump(exclude_defaults=True))) == [task]


def test_an_edit_keeps_the_text(workspace):
    write(workspace / "scenarios/time.yaml", "polarity: positive # sure\ntask: 1:30\n")
    change_tasks(Workspace(Snapshot.take(workspace)), {"time": {"kind": "short"}})
    task = Workspace(Snapshot.take(workspace)).task("time")
    assert (task.task, task.kind) == ("1:30", "short")


def test_earlier_runs_still_open_beside_a_refused_task(confirmed, library):
    write(confirmed / "scenarios/cut.yaml", "polarity: positive\ntask: Fix issue #12\n")
    with pytest.raises(BadInput, match=r"cut\.yaml:2: task is not as it was typed"):
        library.lock(confirmed, reason="a task")
    for verb in (library.status, library.report, library.log):
        assert verb(confirmed)
    assert [task.id for task in read("tasks.csv", JOINED, to_run=False)] == ["a"]
