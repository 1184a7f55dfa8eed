"""The user's own tasks, groups of rewordings, and results by kind."""

import random

from optimizer.errors import LimitReached
from optimizer.stats import harm_guard, significance
from optimizer.stats.cell_request import CellRequest
from optimizer.stats.own_tasks import OwnTaskCheck
from optimizer.stats.paired_table import SIDES, PairedTable
from optimizer.workspace.task import Task
from optimizer.workspace.task_edits import add_tasks
from optimizer.workspace.task_groups import count_groups, groups_of
from tests.support import GOOD, believing, configure, git, numbered_tasks, proposer, wordopt, write
from tests.support.verdicts import VERDICTS, numbered, scoring

DOZEN = numbered([True, False] * 6)


def settled(score, met=(), most=None):
    table = PairedTable(DOZEN, ["0", "1"])
    for request in met:
        table.record(request, VERDICTS[1])
    return OwnTaskCheck(table, list(DOZEN), most).settle(scoring(score))


def holds_in_noise(broken):
    """How often a person is asked, when 5% of cells are flukes."""
    rng = random.Random(0)

    def score(request):
        passes = not (request.wording and request.task < broken)
        return float(passes != (rng.random() < 0.05))

    return sum(settled(score).state == "harmed" for _ in range(500)) / 500


def test_flukes_seldom_hold_a_wording_and_a_broken_task_nearly_always_does():
    rates = [holds_in_noise(broken) for broken in (0, 1, 2)]
    assert rates[0] < 0.15
    assert rates[1] > 0.7
    assert rates[2] > 0.9


def test_tasks_that_cannot_be_run_leave_it_unsettled():
    def out_of_money(request):
        raise LimitReached("cells")

    assert settled(out_of_money).state == "unsettled"
    with_error = settled(lambda request: None if request.task == 3 else 1.0)
    assert (with_error.state, with_error.own_run) == ("unsettled", 11)


def test_tasks_that_the_test_met_count_toward_the_most():
    met = [CellRequest(side, task, "0", 1) for side in SIDES for task in "012"]
    result = settled(lambda request: 1.0, met, most=5)
    assert (result.state, result.own_run) == ("clear", 5)


def test_rewordings_of_one_polarity_are_one_group():
    heron = "Please draw me a large picture of a heron by the river"
    rows = [
        (heron, "positive", None),
        (f"{heron} today", "positive", "birds"),
        ("Sketch that wading bird.", "positive", "birds"),
        (f"{heron} never", "negative", "birds"),
        ("Paint two boats.", "positive", None),
    ]
    tasks = [Task(id="t", task=task, polarity=side, group=group) for task, side, group in rows]
    assert len(set(groups_of(tasks)[:3])) == 1
    assert count_groups(tasks) == (2, 1)


def test_a_held_out_set_of_rewordings_is_too_small(workspace, model, tmp_path):
    for number in range(1, 8):
        configure(workspace, f"reserve/r{number}.yaml", group="trees")
    assert "the held-out set of 2 is too small" in wordopt(workspace, "lock").out
    arguments = "--cells", 40, "--proposer-cmd", proposer(tmp_path, GOOD)
    result = wordopt(workspace, "tune", *arguments, "--json", env=model()[0]).json
    assert result["confirmation"]["reason"].startswith("a held-out set of 2 (8 tasks")


def test_a_gain_on_model_written_tasks_is_not_auto_if_the_users_got_worse(
    workspace, model, tmp_path, monkeypatch
):
    # So that a held-out set which is cheap to run can end early.
    monkeypatch.setattr(significance, "SEQUENTIAL_FROM", 30)
    monkeypatch.setattr(harm_guard, "ENOUGH_PAIRS", 6)
    drafts = [
        Task(
            id=f"d{number}",
            task=task,
            polarity="positive" if positive else "negative",
            labelled="model",
            kind="<b>terse</b>" if number % 2 else "only-held-out",
        )
        for number, (task, positive) in enumerate(numbered_tasks("heath", 20, 26).items())
    ]
    add_tasks(workspace, "reserve", drafts)
    configure(workspace, "scenarios/s1.yaml", kind="<b>terse</b>")
    write(workspace / "thresholds.yaml", "threshold: conservative\n")
    wordopt(workspace, "lock")

    def draws(task, description):
        if "Quillfeather" in task:
            return "picture" in task and not ("alder" in task and "picture" in description)
        return "picture" in task and "picture" in description

    env, _ = model(believing(draws))
    arguments = "--cells", 400, "--proposer-cmd", proposer(tmp_path, GOOD), "--json"
    result = wordopt(workspace, "tune", *arguments, env=env).json
    whose = result["confirmation"]["whose"]["reserve"]
    assert (result["verdict"], result["confirmation"]["sequential"]) == ("confirmed", True)
    assert (whose["model_written"], whose["own_run"], whose["broken"]) == (46, 8, 1)
    assert result["confirmation"]["reserve_cells"] < 2 * 54
    assert list(result["confirmation"]["by"]["kind"]) == ["<b>terse</b>"]

    promoted = wordopt(workspace, "promote", "--approve", "--json").json
    assert promoted["decision"] == "preview"
    assert promoted["reasons"] == ["your own held-out tasks got worse"]
    branch = promoted["branch"]
    wordopt(workspace, "report", "--html", tmp_path / "r.html")
    terminal = wordopt(workspace, "report").out
    markdown = wordopt(workspace, "report", "--markdown").out
    page = (tmp_path / "r.html").read_text()
    for text in (terminal, markdown, page, git(workspace, "log", "-1", branch)):
        assert "Model-written: 46 of 54 held-out tasks" in " ".join(text.split())
        assert "Your own held-out tasks got worse" in text
    assert terminal.count("<b>terse</b>") == 2
    assert markdown.count(r"\<b\>terse") == 2 <= page.count("&lt;b&gt;terse")
    assert "<b>terse" not in page
    assert "<b>terse</b>" in wordopt(workspace, "grid", env=env).out
