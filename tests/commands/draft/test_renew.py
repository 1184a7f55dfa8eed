"""Used held-out tasks become tuning tasks, all of them or none."""

import pytest

from optimizer.commands.draft.renew import false_win_chance, retire_held_out, spent_tasks
from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.store.held_out_uses import HeldOutUse, HeldOutUses
from optimizer.store.ledger import Ledger
from optimizer.store.record_branch import RecordBranch
from optimizer.workspace import held_out_move
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import BY_STAND_IN, Task
from optimizer.workspace.task_edits import add_tasks
from optimizer.workspace.workspace import Workspace
from tests.support import HELD_OUT, TUNING, configure, git, wordopt, write


def read(root):
    return Workspace(Snapshot.take(root))


def renew(root, rehearsal=False):
    return retire_held_out(read(root), rehearsal=rehearsal)


def add_row(root, name, task, **fields):
    row = Task(id=name, polarity="negative", task=task, labelled="model", **fields)
    add_tasks(root, "reserve", [row])


def test_used_held_out_tasks_all_move_and_new_ones_are_left_alone(confirmed):
    write(confirmed / "reserve/fixtures/shed/notes.txt", "Rakes.")
    add_row(confirmed, "row", "Tidy notes.txt.", fixture="shed", group="tidying")
    note = renew(confirmed)
    figures = ("Moved 9 ", "8 of your own", "1 held-out test,", "5.0%", "9.8%")
    assert all(figure in note for figure in figures)
    after = read(confirmed)
    assert (len(after.tuning_tasks), len(after.held_out)) == (13, 0)
    assert after.task("row").group == "tidying"
    assert after.fixtures["row"].files["notes.txt"].data == b"Rakes."
    assert not (confirmed / "reserve/fixtures").exists()

    add_row(confirmed, "new", "Which bus goes to the harbour?")
    assert "1 held-out test," in renew(confirmed)
    assert [task.id for task in read(confirmed).held_out] == ["new"]
    wordopt(confirmed, "lock", "--reason", "Renewed.")
    with pytest.raises(BadInput, match="never been used"):
        renew(confirmed)


def test_the_next_command_finishes_a_move_that_was_cut_off(confirmed, monkeypatch):
    def cut_off(root):
        (root / "runs/sealed/moving/scenarios/r1.yaml").replace(root / "scenarios/r1.yaml")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(held_out_move, "finish_move", cut_off)
        renew(confirmed)
    wordopt(confirmed, "runs")
    assert "tuning tasks already" in renew(confirmed)
    assert {task.text for task in read(confirmed).tuning_tasks} == {*TUNING, *HELD_OUT}


def test_a_rehearsed_opening_retires_only_the_stand_ins_drafts_in_a_rehearsal(workspace):
    openings = HeldOutUses(
        read(workspace), RecordBranch(Repo(workspace)), Ledger(workspace), rehearsal=True
    )
    openings.save(HeldOutUse("rehearsed", 1, openings.tasks))
    with pytest.raises(BadInput, match="only a rehearsal"):
        renew(workspace, rehearsal=True)
    assert git(workspace, "status", "--porcelain") == ""
    for file in (workspace / "reserve").glob("*.yaml"):
        configure(workspace, file, labelled=BY_STAND_IN)
    with pytest.raises(BadInput, match="only a rehearsal"):
        renew(workspace)
    note = renew(workspace, rehearsal=True)
    assert (len(read(workspace).tuning_tasks), read(workspace).held_out) == (12, ())
    assert "of your own" not in note and "If no wording helped" not in note


def test_searched_and_opened_tasks_are_spent(confirmed):
    is_spent = spent_tasks(read(confirmed))
    assert all(is_spent(f"{text} Ok?") for text in (*TUNING, *HELD_OUT))
    assert not is_spent("Which bus goes to the harbour?")


@pytest.mark.parametrize(
    ("numbers", "chance"), [([1, 2, 3], 0.092), ([1] * 5, 0.226), ([1, 2, 3] * 5, 0.382)]
)
def test_the_chance_of_a_false_win_grows_with_each_held_out_set(numbers, chance):
    openings = [HeldOutUse("", number, []) for number in numbers]
    assert false_win_chance(openings) == pytest.approx(chance, abs=0.001)
