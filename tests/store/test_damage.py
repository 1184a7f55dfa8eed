"""A ledger that is damaged, and a workspace that cannot be written."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest

from optimizer.measure.machine import exclusive
from optimizer.store.database import Damaged
from optimizer.store.ledger import LEDGER, Ledger
from optimizer.store.memo import Memo
from tests.support import ROOT, environment, wordopt

PAGE = 4096
READ_ALL = """
import json, sys
from optimizer.cli.main import main
for arguments in json.loads(sys.argv[1]):
    sys.argv = ["wordopt", *arguments, "--json"]
    try:
        main()
    except SystemExit as ending:
        print("exit", ending.code or 0, end="\\0", flush=True)
"""


def test_damage_to_any_page_is_an_error_that_says_what_to_do(confirmed):
    path = confirmed / LEDGER
    whole = path.read_bytes()
    noticed = 0
    for start in range(0, len(whole), PAGE):
        path.write_bytes(whole[:start] + b"\xff" * PAGE + whole[start + PAGE :])
        done = wordopt(confirmed, "show", code=None)
        if done.code:
            assert (done.code, "move it aside" in done.err) == (2, True), done.err
            noticed += 1
    assert noticed >= 6, "the header, and a page of each table that `show` reads"


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE runs SET record = substr(record, 1, 90)",
        "UPDATE runs SET record = '{}'",
        "UPDATE runs SET record = CAST(x'7bff7d' AS TEXT)",
        "UPDATE candidates SET record = '[]'",
        "UPDATE cells SET verdict = NULL",
        "UPDATE cells SET usd = 'x'",
        "UPDATE spend SET usd = NULL",
        "DROP TABLE uses",
    ],
)
def test_a_damaged_row_is_the_same_error(confirmed, damage):
    with contextlib.closing(sqlite3.connect(confirmed / LEDGER)) as db, db:
        db.execute(damage)
    assert "is damaged" in wordopt(confirmed, "report", "--json", code=2).json["error"]


def test_a_damaged_memo_is_the_same_error(tmp_path):
    ledger = Ledger(tmp_path)
    memo = Memo(ledger, "canary", bool)
    memo.put("key", True)
    ledger.query("UPDATE memos SET value = 'tr'")
    with pytest.raises(Damaged, match="a stored canary"):
        memo.get("key")


def in_read_only(root, *commands):
    """Each command's exit code and JSON. Root first gives up its right to write anywhere."""
    without_rights = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root can write anywhere, and setpriv is not installed")
        without_rights = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    try:
        probe = subprocess.run([*without_rights, "touch", root / "new"], capture_output=True)
        assert probe.returncode, "the workspace can still be written"
        done = subprocess.run(
            [*without_rights, sys.executable, "-c", READ_ALL, json.dumps(commands)],
            cwd=root,
            env=environment(PYTHONPATH=str(ROOT)),
            capture_output=True,
            text=True,
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", root], check=True)
    assert done.returncode == 0, done.stderr
    outputs = (output.rpartition("exit ") for output in done.stdout.split("\0")[:-1])
    return [(int(code), json.loads(printed)) for printed, _, code in outputs]


def test_every_reading_verb_works_in_a_read_only_workspace(confirmed, tmp_path):
    run = wordopt(confirmed, "status", "--json").json["run"]
    commands = [
        ["status"],
        ["log"],
        ["show"],
        ["runs"],
        ["compare", run, run],
        ["report", "--html", str(tmp_path / "report.html")],
        ["review"],
    ]
    expected = [(0, wordopt(confirmed, *command, "--json").json) for command in commands]
    *read, monitor, pruning = in_read_only(confirmed, *commands, ["monitor"], ["prune", run])
    assert read == expected
    assert monitor[0] == 0
    assert (pruning[0], "permissions" in pruning[1]["error"]) == (1, True)


def test_a_read_only_reader_sees_a_run_in_progress_and_its_latest_writes(confirmed):
    ledger = Ledger(confirmed)
    ledger.query("UPDATE runs SET record = json_set(record, '$.state.phase', 'search')")
    ledger.query("UPDATE runs SET record = json_set(record, '$.state.stop', NULL)")
    with exclusive(confirmed):
        ((_, status),) = in_read_only(confirmed, ["status"])
    assert (status["running"], status["phase"]) == (True, "search")


def test_a_read_only_copy_keeps_the_writes_that_are_only_in_the_log(confirmed, tmp_path):
    ledger = Ledger(confirmed)
    ledger.query("UPDATE runs SET record = json_set(record, '$.state.phase', 'search')")
    copy = shutil.copytree(confirmed, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
    ((_, status),) = in_read_only(copy, ["status"])
    assert status["phase"] == "search"


def test_a_read_only_clone_with_no_ledger_is_read_from_git(confirmed):
    run = wordopt(confirmed, "status", "--json").json["run"]
    shutil.rmtree(confirmed / "runs")
    ((code, status),) = in_read_only(confirmed, ["status"])
    assert (code, status["run"]) == (0, run)
