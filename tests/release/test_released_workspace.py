"""Today's code opens the workspace that each release made, and prints what that release printed.

`make_data.py` says how the workspaces came about. These tests go through the command line alone,
so that stored formats may change as long as the old ones are still read.
"""

import contextlib
import gzip
import importlib.metadata
import json
import re
import sqlite3

import pytest

from optimizer.claude.job import has_free_commands
from optimizer.workspace.lock import open_locked
from tests.release.comparison import assert_kept, differences
from tests.release.harness import (
    DATA,
    FIRST,
    RELEASES,
    SURVEY_FOLDER,
    Model,
    Workspace,
    serving,
    stored,
    unpack,
    unpack_survey,
)
from tests.support import ROOT

FACTS = stored("facts")
"""Of the first release."""
SKILL = "plugin/skills/draw/SKILL.md"
READING = ("runs status-* log-* show compare report-* promote promote-* prune lock exit-*").split()
"""The stored commands that need no model, and of which only the JSON and exit code are checked."""

needs_the_same_claude_code = pytest.mark.skipif(
    importlib.metadata.version("claude-agent-sdk") != FACTS["claude_agent_sdk"],
    reason="cells are reused only under the same Claude Code; install with -c constraints.txt",
)
each_release = pytest.mark.parametrize("release", RELEASES)


def each_stored(*patterns: str):
    """Runs a test on each of these commands, for each release that was given it."""
    calls = [
        (release, path.stem)
        for release in RELEASES
        for pattern in patterns
        for path in sorted((DATA / release / "printed").glob(f"{pattern}.json"))
    ]
    assert calls, patterns
    return pytest.mark.parametrize(("release", "name"), calls)


def released(name: str, release: str = FIRST) -> dict:
    return stored(f"printed/{name}", release)["printed"]


@pytest.fixture
def facts(release):
    return stored("facts", release)


@pytest.fixture
def repeat(release):
    """Gives a stored command again, compares the JSON with the release's, and returns it."""

    def repeated(workspace: Workspace, name: str, may_vary=()) -> dict:
        call = stored(f"printed/{name}", release)
        today = workspace.repeat(call)
        assert_kept(call["printed"], today, may_vary)
        return today

    return repeated


@pytest.fixture
def pristine_release(built_once, release):
    return Workspace(built_once(f"release-{release}", lambda root: unpack(root, release=release)))


@pytest.fixture
def old(pristine_release, tmp_path):
    return pristine_release.copy(tmp_path / "old workspace")


@pytest.fixture
def checked_once(built_once, pristine_release, release):
    """A workspace after `check`, and what that printed. Later verbs reuse its costly proofs."""

    def build(root):
        printed = pristine_release.copy(root).repeat(stored("printed/check", release))
        root.with_suffix(".json").write_text(json.dumps(printed))

    root = built_once(f"release-{release}-checked", build)
    return Workspace(root), json.loads(root.with_suffix(".json").read_text())


@pytest.fixture
def checked(checked_once, tmp_path):
    workspace, _ = checked_once
    return workspace.copy(tmp_path / "old workspace")


@each_stored(*READING)
def test_a_verb_prints_the_released_figures_and_exit_code(old, release, name):
    call = stored(f"printed/{name}", release)
    printed = call["printed"]
    if name == "promote-inconclusive":
        # Its test ran out of tasks, so a person may now apply it, as unproven.
        printed = {**printed, "decision": "preview", "unproven": True, "applied": False}
    assert_kept(printed, old.repeat(call))


@each_release
def test_opening_a_ledger_raises_its_format_and_rewrites_no_row(old, repeat):
    """So an older wordopt refuses the ledger, and never meets a row that it cannot read."""

    def format_and_rows():
        with contextlib.closing(sqlite3.connect(old.root / "runs/ledger.sqlite")) as ledger:
            return ledger.execute("PRAGMA user_version").fetchone()[0], list(ledger.iterdump())

    released_format, rows = format_and_rows()
    repeat(old, "runs")

    assert 0 < released_format < 3
    assert format_and_rows() == (3, rows)


@each_release
def test_show_finds_a_stored_transcript(old, repeat):
    today = repeat(old, "show-cell")

    lines = "\n".join(today["transcripts"][0]["lines"])
    assert "Draw a picture of a heron." in lines
    assert "art:draw" in lines


@each_release
def test_the_reports_hold_the_stored_result(old, repeat, facts):
    today = repeat(old, "report")

    html = (old.root / "report.html").read_text()
    for document in (today["markdown"], html):
        assert facts["confirmed"] in document
        assert "Use it for any picture." in document
        assert f"{100 * today['gain']:+.0f}" in document
    assert "heron" in html


@each_release
def test_monitor_reads_the_audit_log(old, release):
    # The stored promotion drops out of these counts a week after the data is made.
    this_week = {"decisions", "auto_rate", "promotions"}
    assert_kept(released("monitor", release), old.wordopt("monitor"), may_vary=this_week)


@each_release
def test_revert_deletes_the_branch_of_an_unmerged_promotion(old, repeat, facts):
    repeat(old, "revert-unmerged")

    refs = old.refs()
    assert f"refs/heads/{facts['promotion']}" not in refs
    assert refs["refs/heads/main"] == facts["refs"]["refs/heads/main"]


@each_release
def test_revert_restores_the_wording_of_a_merged_promotion(old, repeat, facts):
    before = old.git("show", f"main:{SKILL}")
    old.git("merge", "--ff-only", facts["promotion"])
    assert old.git("show", f"main:{SKILL}") != before

    today = repeat(old, "revert-merged", may_vary={"commit", "branch"})

    assert old.refs()[f"refs/heads/{today['branch']}"] == today["commit"]
    assert old.git("show", f"{today['commit']}:{SKILL}") == before


@each_release
def test_check_passes_the_lock_and_every_released_check(checked_once, release):
    """The conformance check calls `frozen/check.py`, which fails if an attribute has gone."""
    _, today = checked_once

    def by_gate(printed):
        return printed | {"gates": {gate["gate"]: gate for gate in printed["gates"]}}

    assert today["ok"]
    assert_kept(by_gate(released("check", release)), by_gate(today))


@each_release
def test_the_released_lock_notices_an_edited_task(old):
    task = old.root / "scenarios/heron.yaml"
    task.write_text(task.read_text().replace("of a heron", "of a stork"))

    refusal = old.wordopt("tune", "--plan", "--cells", "60", code=1)

    assert "scenarios/heron.yaml" in refusal["error"]


ESTIMATES = {
    "tune-plan": ("cost_usd", "proposer_calls", "proposer_usd", "search_cells", "confirm_cells")
}
"""They follow today's search and prices. The cells that the limit buys in all must not change."""


@needs_the_same_claude_code
@each_stored("confirm", "grid-resume", "tune-plan")
def test_stored_work_gives_the_released_answer_and_asks_no_model(checked, repeat, name):
    model = Model()
    with serving(model):
        # A plan's hours depend on the machine.
        repeat(checked, name, may_vary={"seconds", "hours", *ESTIMATES.get(name, ())})

    assert model.requests == []


@needs_the_same_claude_code
@each_stored("rescore")
def test_rescore_keeps_all_but_the_cell_whose_commands_ran_freely(checked, release, name):
    """That one was shown an account of Claude Code's own jail, which no cell is now."""
    call = stored(f"printed/{name}", release)
    today = checked.repeat(call)

    assert (today["cells"], today["stale"]) == (call["printed"]["cells"] - 1, 1)
    assert (today["passed"], today["changed"]) == (call["printed"]["passed"], [])


@needs_the_same_claude_code
@each_stored("test")
def test_test_gives_the_released_answer_and_reruns_only_tasks_with_commands(checked, release, name):
    call = stored(f"printed/{name}", release)
    model = Model()
    with serving(model):
        today = checked.repeat(call | {"arguments": [*call["arguments"], "--cells", "20"]})

    for key in ("verdict", "fixed", "broke"):
        assert today[key] == call["printed"][key]
    workspace = open_locked(checked.root)
    tasks = workspace.tuning_tasks
    with_commands = {task.messages[0] for task in tasks if has_free_commands(workspace, task)}
    # The release passed this change without comparing its negative.
    never_compared = {task["task"] for task in call["printed"]["tasks"] if not task["runs"]}
    assert {request.turns[0] for request in model.requests} == with_commands | never_compared
    assert len(with_commands) < len(tasks)


@needs_the_same_claude_code
@pytest.mark.parametrize("release", [FIRST])
def test_rescore_counts_cells_that_were_run_in_an_earlier_way_as_stale(checked):
    today = checked.wordopt("rescore", "--run", FACTS["grid"])

    assert (today["stale"], today["changed"]) == (released("grid-resume")["cells"], [])
    assert_kept(released("runs"), checked.wordopt("runs"))


@needs_the_same_claude_code
@each_stored("survey")
def test_a_survey_goes_on_from_the_released_folder(old, repeat, release, name):
    unpack_survey(old, release)
    tasks = old.root / SURVEY_FOLDER / "scenarios/tasks.csv"
    drafted = tasks.read_bytes()
    model = Model()
    with serving(model):
        # Here `stopped` is a sentence.
        today = repeat(old, name, may_vary={"stopped"})

    assert today["measured"]["cells"] > 0
    assert model.requests == []
    assert tasks.read_bytes() == drafted


@needs_the_same_claude_code
@each_release
def test_the_interrupted_run_resumes(checked, repeat, release):
    before = released("status-interrupted", release)
    model = Model(closing_words="Answered anew.")
    up_to_the_search = {"cells", "cost_usd", "seconds", "best", "wording", "stopped", "entries"}
    with serving(model):
        today = repeat(checked, "tune-resume", may_vary=up_to_the_search)

    assert today["stopped"] in ("converged", "limit")
    assert today["cost_usd"] > before["cost_usd"]
    # A cell counts once however often it is begun, and the interruption cut one off.
    new_cells = today["cells"] - before["cells"]
    assert 0 < model.cells_begun <= new_cells + 1

    # Both releases ran this task's cells in another way, so they are set aside and run again.
    call = stored("printed/show-cell-interrupted", release)
    (finished,) = call["printed"]["transcripts"]
    (shown,) = checked.repeat(call)["transcripts"]
    assert shown["cell"] != finished["cell"]
    assert model.closing_words in "\n".join(shown["lines"])


@pytest.mark.parametrize("release", RELEASES[-1:])
def test_an_interruption_exits_with_130(checked, facts):
    model = Model()
    checked.source = ROOT

    def interrupting(request):
        checked.interrupt()
        return model(request)

    with serving(interrupting):
        today = checked.wordopt("tune", "--resume", "-j", "1", code=130, paying=True)

    assert (today["run"], today["stopped"]) == (facts["interrupted"], "interrupted")
    assert today["error"]


@each_release
def test_the_data_unpacks_with_the_released_commits(pristine_release, facts):
    assert pristine_release.refs() == facts["refs"]


@each_release
def test_the_data_names_no_machine_path_and_no_registry(release):
    """The ledger and git's objects are stored as text, so this reads them too."""
    # Transcripts call the sandbox /sandbox, and it has a home/ and a tmp/ of its own.
    machine_path = r"/(?<!/sandbox/)(tmp|work|root|home|Users|var|usr|opt|dev/shm)/|-tmp-"
    forbidden = re.compile(machine_path)
    registries = ("pypi", "pythonhosted", "npmjs", "anaconda")
    files = [path for path in (DATA / release).rglob("*") if path.is_file()]
    assert files
    for path in files:
        content = path.read_bytes()
        text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode()
        assert forbidden.findall(text) == [], path
        assert [name for name in registries if name in text] == [], path


@each_release
def test_the_data_was_made_with_the_pinned_claude_code(facts):
    """Otherwise the tests of reuse would be skipped in CI."""
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    advice = "run `python -m tests.release.make_data`"
    assert f"claude-agent-sdk=={facts['claude_agent_sdk']}" in pins, advice


def test_the_comparison_takes_no_wording_for_prose():
    assert any(differences({"wording": {"note": "Old."}}, {"wording": {"note": "New."}}))


@pytest.mark.parametrize(
    ("today", "broken"),
    [
        ({"runs": [{"gain": 0.5, "ok": True, "reason": "reworded", "added": 1}]}, False),
        ({"runs": [{"gain": 0.51, "ok": True, "reason": "why"}]}, True),
        ({"runs": [{"gain": 0.5, "ok": 1, "reason": "why"}]}, True),
        ({"runs": [{"gain": 0.5, "ok": True, "reason": None}]}, True),
        ({"runs": [{"gain": 0.5, "ok": True}]}, True),
        ({"runs": []}, True),
    ],
)
def test_the_comparison_allows_only_new_keys_and_new_prose(today, broken):
    before = {"runs": [{"gain": 0.5, "ok": True, "reason": "why"}]}
    assert any(differences(before, today)) == broken
