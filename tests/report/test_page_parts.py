"""What the HTML report says of tasks and candidates, and how it keeps within its size."""

import base64
import gzip
import json
import random

import pytest

from optimizer.checker.verdict import Verdict
from optimizer.report.analysis import Analysis
from optimizer.report.page.candidates import tried
from optimizer.report.page.chart import tuning_panel
from optimizer.report.page.sources import read_sources
from optimizer.report.page.tasks import task_rows
from optimizer.report.page.transcripts import ShownConversation, Turn, packed
from optimizer.store.models import Candidate, Cell, Run, Standing, wording_id
from optimizer.store.run_store import StoredRun
from optimizer.workspace.task import Task
from tests.support import SECRET, write

VERDICTS = {"+": Verdict("pass"), "-": Verdict("fail", "did not act"), "!": Verdict("error", "x")}


def search(*rows, best):
    """A row is a parent, a place, a proposer, and a sign for each task; a dot was not run."""
    candidates = []
    cells = []
    for number, (parent, place, proposer, signs) in enumerate(rows):
        wording = {"description": f"Text {number}."}
        candidates.append(Candidate(number, parent, wording, proposer, "", Standing(place)))
        for task, sign in enumerate(signs):
            if sign in VERDICTS:
                names = (f"{number}-{task}", wording_id(wording), f"s{task}", "haiku")
                cells.append(Cell(*names, 1, "positive", "L2", False, "", VERDICTS[sign], 0, 0))
    run = Run("r", "tune", 0, "", ["haiku"], 1, {}, best=best)
    return Analysis(StoredRun(run, candidates, {}), cells)


NIGHT = search(
    (None, "baseline", "baseline", "---++-+."),
    ("c0", "kept", "dspy", "+..+...."),
    ("c0", "dropped", "dspy", ".+......"),
    ("c1", "dropped", "dspy", "-+..-..+"),
    ("c1", "dropped", "dspy", ".--....."),
    ("c1", "dropped", "dspy", "........"),
    ("c1", "dropped", "dspy", ".!......"),
    ("c1", "kept", "dspy", ".+-+-..."),
    ("c7", "dropped", "trim", ".-......"),
    ("c7", "racing", "dspy", "..+....."),
    ("c7", "kept", "trim", ".+......"),
    best="c7",
)


@pytest.mark.parametrize(
    ("number", "said"),
    [
        (1, "Kept: compared with c0, it fixed 1 task and broke none."),
        (2, "the search went on with c1, another edit of c0"),
        (3, "it fixed 1 task, but broke 2 tasks that passed with c1"),
        (4, "in 2 runs it fixed no task"),
        (5, "before it was run"),
        (6, "ended in an error"),
        (7, "it fixed 1 task and broke 1. It has not been tested on the held-out tasks."),
        (8, "without those words it failed 1 run"),
        (9, "before it was kept or dropped"),
        (10, "Kept: it is shorter than c7, and passed 1 of 1 runs."),
    ],
)
def test_each_candidate_s_fate_is_told_from_its_runs(number, said):
    assert said in tried(NIGHT)[number].fate


def test_a_task_that_the_best_never_ran_is_not_counted_as_its_own():
    rows = task_rows(NIGHT, {}, {})

    assert [(task.id, task.state, task.latest, task.after.text) for task in rows] == [
        ("s4", "Broke", "c7", "0 of 1"),
        ("s2", "Still fails", "c7", "0 of 1"),
        ("s5", "Failed, not run again", "c0", "not run"),
        ("s0", "Fixed", "c1", "1 of 1"),
        ("s1", "Fixed", "c7", "1 of 1"),
        ("s3", "Passes", "c7", "1 of 1"),
        ("s6", "Passed, not run again", "c0", "not run"),
        ("s7", "Not run", "c3", "not run"),
    ]
    (row,) = tuning_panel(NIGHT).rows
    assert (row.before_text, row.after_text) == ("2 of 4", "2 of 4")


def test_a_task_keeps_the_text_that_was_run_when_it_is_edited_later():
    today = {
        name: Task(id=name, polarity="positive", task="New.", expect_skill="draw")
        for name in ("s0", "s1")
    }
    rows = task_rows(NIGHT, {"s0": "Old.", "s1": "New."}, today)

    assert [(task.text, task.expected) for task in rows if task.id in today] == [
        ("Old.", "Should use the plugin"),
        ("New.", "Should use draw"),
    ]


def test_the_workspace_gives_its_tuning_tasks_alone_and_may_be_broken(workspace):
    sources = read_sources(workspace)
    assert sources.tuning_tasks
    assert SECRET not in repr(sources)

    write(workspace / "scenarios/s1.yaml", "task: [")
    write(workspace / "wordopt.yaml", "plugin: [")
    sources = read_sources(workspace)
    assert (sources.tuning_tasks, sources.surfaces) == ({}, {})


@pytest.mark.parametrize(("room", "all_fit"), [(700_000, True), (100_000, False)])
def test_transcripts_are_shortened_and_then_left_out_to_fit(room, all_fit):
    rng = random.Random(0)
    note = Turn("hook", "Hook", "A long note. " * 500)
    runs = [
        ShownConversation(
            [note, *(Turn("claude", "", rng.randbytes(300).hex()) for _ in range(2))], 1
        )
        for _ in range(1000)
    ]
    runs[0] = ShownConversation(runs[0].turns, 4)
    runs[1] = ShownConversation([Turn("call", "", f"step {step} " * 40) for step in range(90)], 1)

    text = packed({"run": "r"}, runs, room)
    data = json.loads(gzip.decompress(base64.b64decode(text)))
    favoured, long, other = (
        [data["turns"][number][2] for number in turns] for turns in data["transcripts"][:3]
    )
    assert len(text) <= room
    assert (len(data["transcripts"]) == len(runs)) == all_fit
    assert favoured == [turn.text for turn in runs[0].turns]
    assert other[0] == note.text
    assert "[…]" in other[1]
    assert long[0].startswith("step 0 ") and long[-1].startswith("step 89 ")
    assert "steps are left out" in long[-3]
