"""Tasks are known by their content, wherever they are put and whichever clone is asked."""

import contextlib
import json
import shutil
import sqlite3
import time

import pytest

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.store import remotes
from optimizer.store.audit_entries import AppliedEntry, RejectedEntry
from optimizer.store.audit_log import Audit
from optimizer.store.ledger import Ledger
from optimizer.store.record_branch import RecordBranch
from optimizer.store.run_store import RunStore
from optimizer.store.seen_tasks import SeenTasks
from optimizer.store.task_fingerprints import KnownTasks, marks_of
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.release.harness import unpack
from tests.support import HELD_OUT, TUNING, git, numbered_tasks, wordopt, write
from tests.support.stores import openings

HERON = "Draw a picture of a heron."
RELEASED_TASK = "When do geese migrate?"


def searched(root):
    return SeenTasks(RecordBranch(Repo(root)), Ledger(root))


def hold_out(root, name, task):
    write(root / f"reserve/{name}.yaml", {"polarity": "positive", "task": task})


def decision(root):
    write(root / "thresholds.yaml", "threshold: conservative\n")
    return wordopt(root, "promote", "--json").json


@pytest.mark.parametrize(
    ("task", "later", "same"),
    [
        (HERON, "DRAW -- a picture, of a heron!!", True),
        (HERON, "Please draw a picture of the heron", True),
        (HERON, "Draw a pictrue of a heron.", True),
        ("夕暮れの二艘の船の絵を描いてください。", "夕暮れの二艘の船の絵を描いて。", True),
        (HERON, "Draw a map of the harbour.", False),
        ("夕暮れの二艘の船の絵を描いてください。", "請求書を日付順に並べてください。", False),
    ],
)
def test_a_small_rewording_is_the_same_task(task, later, same):
    assert (later in KnownTasks(marks_of([task]))) == same


def test_a_searched_task_is_refused_as_held_out_even_after_pruning(confirmed, model):
    env, requests = model()
    (confirmed / "scenarios/s1.yaml").unlink()
    hold_out(confirmed, "fresh", "Please, draw a picture of the heron")
    wordopt(confirmed, "lock", "--reason", "Moved.")
    assert "reserve/fresh.yaml: not held out" in wordopt(confirmed, "confirm", env=env, code=1).err
    assert any("not held out" in reason for reason in decision(confirmed)["reasons"])

    wordopt(confirmed, "review", typed="r\n")
    assert wordopt(confirmed, "prune", "--keep", "0", "--json").json["pruned"]
    refused = wordopt(confirmed, "tune", "--cells", "60", "--json", env=env, code=1).json
    assert refused["gate"] == "held-out"
    assert wordopt(confirmed, "check", "--json", code=1).json["failed"] == ["held-out"]
    assert requests == []

    record = git(confirmed, "log", "-p", "wordopt/record")
    assert [task for task in TUNING | HELD_OUT if task in record] == []


def test_a_reworded_copy_is_refused_unless_it_was_held_out_from_the_start(workspace):
    before = Workspace(Snapshot.take(workspace))
    hold_out(workspace, "near", "Why does the kettle hum?")
    after = Workspace(Snapshot.take(workspace))
    searched(workspace).note("with", after)
    assert searched(workspace).in_held_out(after) == []
    searched(workspace).note("without", before)
    assert searched(workspace).in_held_out(after) == ["reserve/near.yaml"]


def test_a_released_run_s_tasks_are_known_from_its_transcripts_or_its_commit(tmp_path):
    old = unpack(tmp_path / "old").root
    git(tmp_path, "clone", old, "clone")
    assert RELEASED_TASK in searched(tmp_path / "clone").known()

    git(old, "update-ref", "-d", "refs/heads/wordopt/record")
    known = searched(old).known()
    assert RELEASED_TASK in known
    assert not any(each.text in known for each in Workspace(Snapshot.take(old)).held_out)


def test_renaming_padding_and_splitting_leave_the_count(confirmed):
    for number, task in enumerate(numbered_tasks("Pad", 20, 0)):
        hold_out(confirmed, f"pad{number}", task)
    assert openings(confirmed).count() == 1

    for file in confirmed.glob("reserve/r*.yaml"):
        file.unlink()
    assert openings(confirmed).count() == 0
    hold_out(confirmed, "kept", "Quillfeather accounts are overdue yet again")
    assert openings(confirmed).opened_files() == ["reserve/kept.yaml"]

    git(confirmed, "branch", "-D", "wordopt/record")
    assert openings(confirmed).count() == 1


def test_a_shallow_clone_fetches_the_record_or_gives_no_auto(confirmed, tmp_path):
    git(tmp_path, "clone", "--bare", confirmed, "hub.git")
    hub = tmp_path / "hub.git"
    git(tmp_path, "clone", "--depth", "1", hub.as_uri(), "clone")
    clone = tmp_path / "clone"
    assert "wordopt/record" not in git(clone, "branch", "--all")
    assert openings(clone).count() == 1
    assert HERON in searched(clone).known()

    git(clone, "remote", "remove", "origin")
    assert "shallow clone has no remote" in RecordBranch(Repo(clone)).fetch()

    git(confirmed, "remote", "add", "origin", hub)
    git(hub, "branch", "-D", "wordopt/record")
    assert decision(confirmed)["decision"] == "auto"
    shutil.rmtree(hub)
    outcome = decision(confirmed)
    assert outcome["decision"] == "preview"
    assert "could not be fetched from origin" in outcome["reasons"][0]


def test_a_remote_that_never_answers_is_given_up(workspace, monkeypatch):
    git(workspace, "remote", "add", "origin", workspace)
    git(workspace, "config", "remote.origin.uploadpack", "sleep 60 #")
    monkeypatch.setattr(remotes, "FETCH_SECONDS", 0.2)
    began = time.monotonic()
    assert "could not be fetched" in RecordBranch(Repo(workspace)).fetch()
    assert time.monotonic() - began < 30


def test_a_use_that_comes_to_light_later_keeps_a_result_from_auto(confirmed):
    record = RecordBranch(Repo(confirmed))
    (ours,) = record.read("openings", dict)
    theirs = {**ours, "id": "theirs", "opened": ours["opened"] - 60, "result": None}
    record.write("openings/theirs.json", theirs, "Begin held-out test 1")
    assert "another clone had used" in decision(confirmed)["reasons"][0]


def test_format_1_opens_whole_and_a_later_format_is_refused(tmp_path):
    old = unpack(tmp_path / "old").root
    run_store = RunStore(old)
    assert run_store.ledger.query("PRAGMA user_version") == [(3,)]
    (run,) = (run for run in run_store.runs() if run.confirmation)
    assert run.state.confirmations == (run.confirmation,)
    assert openings(old).count() == 1

    audit = Audit(run_store.record)
    audit.append("rejected", run=run.id, candidate=run.best)
    assert [type(entry) for entry in audit.entries()[-2:]] == [AppliedEntry, RejectedEntry]
    lines = (old / "runs/audit.jsonl").read_text().splitlines()
    assert [json.loads(line)["version"] for line in lines[-2:]] == [1, 2]
    run_store.record.save_run(run_store.ledger, run)
    assert json.loads(git(old, "show", f"wordopt/record:runs/{run.id}.json"))["version"] == 3
    run_store.record.commit({"runs/later.json": b'{"version": 4}'}, "Later")
    with pytest.raises(BadInput, match=r"has format 4.*upgrade"):
        RunStore(old).runs()
    with contextlib.closing(sqlite3.connect(old / "runs/ledger.sqlite")) as ledger:
        ledger.execute("PRAGMA user_version = 4")
    with pytest.raises(BadInput, match=r"has format 4.*upgrade"):
        Ledger(old)
