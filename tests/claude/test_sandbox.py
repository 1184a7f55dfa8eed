import json
import os
from dataclasses import replace

import psutil
import pytest

from optimizer.claude.access import Access
from optimizer.claude.job import Job, cell_job
from optimizer.claude.loopback.probe import converse, resolve, silent
from optimizer.claude.loopback.scripted_agent import scripted
from optimizer.claude.sandbox import sandbox_home
from optimizer.errors import BadInput
from optimizer.files.tree import File
from optimizer.plugin.allowance import Allowance
from optimizer.workspace.lock import open_locked
from optimizer.workspace.rules import Step
from tests.support import BINARY, ROOT

VAULT = open_locked(ROOT)
TASK = VAULT.tasks["cron-percent"]


def job(**wording):
    return cell_job(VAULT, VAULT.baseline | wording, TASK, "haiku")


def test_a_candidate_arrives_on_every_surface():
    wording = {
        "hook-note": "Note: one.",
        "write-description": 'Two: "a" #b --- c',
        "claude-md": "## Three",
    }
    _, (request,) = converse(BINARY, job(**wording), silent)
    assert request.hook_notes[0].startswith("Note: one.")
    assert request.skills["os-vault:write"] == wording["write-description"]
    (instructions,) = request.instructions.values()
    assert instructions.endswith("\n\n## Three") and request.memory


def test_the_agent_may_read_the_plugin_and_write_the_store_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "hunter2")
    monkeypatch.setenv("WORDOPT_JAIL", "off")
    steps = [
        Step(tool="Read", input={"file_path": "{plugin}/skills/write/SKILL.md"}),
        Step(tool="Write", input={"file_path": "{vault}/new.md", "content": "x"}),
        Step(tool="Bash", input={"command": 'python3 -c "import os; print(sorted(os.environ))"'}),
        Step(tool="Write", input={"file_path": str(tmp_path / "outside"), "content": "x"}),
        Step(tool="Bash", input={"command": "perl -v"}),
    ]
    transcript, _ = converse(BINARY, job(), scripted(steps, 1, ["vault"], {}))
    assert [call.denied for call in transcript.calls] == [False, False, False, True, True]
    assert (
        "OS_VAULT_PATH" in transcript.calls[2].result
        and "MY_SECRET" not in transcript.calls[2].result
    )
    assert list(transcript.changes) == ["vault/new.md"] and not (tmp_path / "outside").exists()


def test_nothing_that_a_hook_started_outlives_its_cell(tmp_path):
    daemon = f"import os, time\nif not os.fork():\n os.setsid(); os.closerange(0, 3); open({str(tmp_path / 'pid')!r}, 'w').write(str(os.getpid())); time.sleep(60)"  # noqa: E501
    files = {**job().files, "plugin/hooks/session_start.py": File(daemon.encode())}
    allowance = Allowance(write=(str(tmp_path),))
    converse(BINARY, replace(job(), files=files, allowance=allowance), silent)
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.wait_procs(
        [p for p in psutil.process_iter() if p.pid == pid and p.status() != "zombie"], 5
    )[1]


def test_a_sandbox_is_never_under_a_repository_or_a_claude_md(tmp_path, monkeypatch):
    (tmp_path / "CLAUDE.md").touch()
    monkeypatch.setenv("WORDOPT_SANDBOXES", str(tmp_path / "inner"))
    with pytest.raises(BadInput, match="would leak"):
        sandbox_home()


def test_the_same_path_gives_the_same_request_prefix(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDOPT_SANDBOXES", str(tmp_path))
    first, second = (converse(BINARY, job(), silent)[1][0].body for _ in range(2))
    assert json.dumps([first["tools"], first["system"]]) == json.dumps(
        [second["tools"], second["system"]]
    )
    assert not [name for name in os.listdir(sandbox_home()) if not name.endswith(".lock")]


def test_the_binary_s_own_rates_price_a_run_as_it_does():
    haiku = resolve(BINARY, "haiku", Access({}))
    transcript, _ = converse(BINARY, Job(("Hello.",), "haiku"))
    assert haiku.id == transcript.init["model"]
    assert sum(map(haiku.price, transcript.usages)) == pytest.approx(
        transcript.results[0]["total_cost_usd"]
    )


def test_only_the_variables_that_reach_a_model_pass_through():
    given = {
        "ANTHROPIC_API_KEY": "k",
        "https_proxy": "http://me:hunter22@p",
        "AWS_SECRET_ACCESS_KEY": "s",
        "X": "y",
    }
    access = Access.from_environment(given)
    assert set(access.env) == {
        "ANTHROPIC_API_KEY",
        "https_proxy",
    } and "hunter22" not in access.redact(str(given))
    assert (
        "AWS_SECRET_ACCESS_KEY"
        in Access.from_environment(given | {"CLAUDE_CODE_USE_BEDROCK": "1"}).env
    )
