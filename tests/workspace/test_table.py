"""Tasks as rows of a table, through a spreadsheet and through wordopt's own edits."""

import csv
import io

import pytest

from optimizer.errors import BadInput
from optimizer.workspace import task_edits
from optimizer.workspace.held_out_move import move_held_out
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace
from tests.support.workspaces import SECRET, make_workspace, write

TEXTS = ["=1+1", "- a\n- b", "@me, hi", "+44; x", "'=q", "'tis", ' "Да", 絵\tを\n\n描く ', "007"]
TASKS = [
    *(Task(id=f"t{n}", polarity="positive", task=text) for n, text in enumerate(TEXTS)),
    Task(id="no", polarity="negative", task="Sum.", act={"skill": "draw"}, kind="near miss"),
    Task(id="two", polarity="positive", turns=["a", "b"], act={"not": {"reply": "x"}}),
]


def load(root):
    return Workspace(Snapshot.take(root))


@pytest.fixture
def root(tmp_path):
    return make_workspace(tmp_path, {}, {})


@pytest.mark.parametrize(
    ("encoding", "delimiter", "line_end"),
    [("utf-8-sig", ";", "\r\n"), ("utf-16", "\t", "\r\n"), ("utf-8", ",", "\n")],
)
def test_a_table_survives_a_spreadsheet_and_keeps_its_dialect(root, encoding, delimiter, line_end):
    rows = list(csv.reader(io.StringIO(task_edits.table_bytes(TASKS).decode("utf-8-sig"))))
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=delimiter, lineterminator=line_end)
    writer.writerows([*row, "Notes", "", ""] for row in rows)
    writer.writerows([[""] * 5, []])
    path = write(root / "scenarios/tasks.csv", saved.getvalue().encode(encoding))
    assert list(load(root).tuning_tasks) == TASKS

    new = Task(id="new", polarity="negative", task="-v?", pair="p")
    task_edits.add_tasks(root, "scenarios", [new])
    assert list(load(root).tuning_tasks) == [*TASKS, new]
    text = path.read_bytes().decode(encoding)
    assert f"Notes{delimiter * 3}pair{line_end}" in text
    assert text.count("Notes") == len(rows)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (f'a,positive,"x\ny",\nb,{SECRET},z,', ":4: polarity is not valid; use positive"),
        (f"a,positive,{SECRET}, please,", ":2: its cells do not line up"),
        (f'a,positive,"{SECRET},\nb,negative,z,', ":2: a quote is left open"),
        (f",positive,{SECRET},", ":2: id is missing"),
        (f"a,positive,{SECRET},2", ":2: version is 2"),
        ("a,positive,#NAME?,", ":2: a spreadsheet ran a cell"),
        (f"a,positive,{SECRET},\na,positive,x,", ":3: has the same id as reserve/tasks.csv:2"),
    ],
)
def test_an_error_gives_the_line_and_none_of_a_held_out_task(root, rows, message):
    write(root / "reserve/tasks.csv", f"id,polarity,task,version\n{rows}\n")
    with pytest.raises(BadInput) as raised:
        load(root)
    assert f"reserve/tasks.csv{message}" in str(raised.value)
    assert SECRET not in str(raised.value)


def test_odd_quotes_in_a_header_do_not_hide_its_table(root):
    write(root / "scenarios/more.csv", 'id,polarity,task,"my\nnotes"\na,positive,Go.,x\n')
    assert list(load(root).tasks) == ["a"]
    write(root / "scenarios/more.csv", 'id,polarity,task,"my" notes\na,positive,Go.,x\n')
    with pytest.raises(BadInput, match=r"more\.csv:1: a quote is left open"):
        load(root)


def test_a_misspelt_column_is_refused_and_an_unrelated_table_is_not(root):
    write(root / "scenarios/costs.csv", b'task,\xe9t\xe9\n"1,2\n')
    assert load(root).tuning_tasks == ()
    write(root / "scenarios/more.tsv", "id\tpolarity\ttask\texpected skill\n")
    with pytest.raises(BadInput, match='column 4 is nearly "expect_skill"'):
        load(root)


def test_kind_and_group_leave_cells_alone_and_group_changes_the_lock(root):
    task_edits.add_tasks(root, "reserve", TASKS[:2])
    write(root / "reserve/file.yaml", {"polarity": "negative", "task": "Hum."})
    before = load(root)
    task_edits.change_tasks(before, {"t0": {"kind": "terse"}, "file": {"kind": "terse"}})
    assert load(root).digests == before.digests
    task_edits.change_tasks(before, {"t0": {"group": "g"}, "file": {"group": "g"}})
    after = load(root)
    assert after.digests != before.digests
    for name in ("t0", "file"):
        new = after.tasks[name]
        assert (new.kind, new.group) == ("terse", "g")
        assert after.grade_digest(new) == before.grade_digest(before.tasks[name])
        assert after.run_digest(new) == before.run_digest(before.tasks[name])
    task_edits.remove_tasks(after, ["t0", "file"])
    assert list(load(root).tasks) == ["t1"]


def test_moved_tasks_keep_their_cells_though_names_clash(root):
    write(root / "reserve/tasks.csv", "id,polarity,task,fixture,why\nrow,positive,Go.,shop,mine\n")
    write(root / "reserve/file.yaml", {"polarity": "negative", "task": "Hum.", "fixture": "shop"})
    write(root / "scenarios/file.yaml", {"id": "other", "polarity": "negative", "task": "Ho."})
    write(root / "reserve/fixtures/shop/a.txt", "held out")
    write(root / "reserve/fixtures/shop.yaml", {"git": True})
    write(root / "frozen/fixtures/shop/a.txt", "another")
    before = load(root)
    move_held_out(before)
    after = load(root)
    assert (len(after.tuning_tasks), after.held_out) == (3, ())
    assert after.digests == before.digests
    assert not (root / "reserve/fixtures").exists()
    assert b"mine" in (root / "scenarios/tasks.csv").read_bytes()
