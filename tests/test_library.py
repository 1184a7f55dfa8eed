"""`import wordopt`, as a program would use it."""

import inspect
import json
import keyword
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import typer.main

import wordopt
from optimizer.cli.app import CLI_ONLY
from optimizer.cli.main import app
from tests import support

COMMANDS = typer.main.get_command(app).commands

pytestmark = pytest.mark.usefixtures("library")


@pytest.mark.parametrize("verb", COMMANDS)
def test_each_verb_is_a_documented_function_whose_keywords_are_its_flags(verb):
    function = getattr(wordopt, verb)
    assert verb in wordopt.__all__ and function.__doc__
    accepted = inspect.signature(function).parameters
    shown = [p for p in COMMANDS[verb].params if not getattr(p, "hidden", False)]
    flags = {opt for parameter in shown for opt in parameter.opts if opt.startswith("--")}
    for flag in flags - {"--json"}:
        name = flag.removeprefix("--").replace("-", "_")
        name += "_" if keyword.iskeyword(name) else ""
        assert name in accepted
    assert {parameter.name for parameter in COMMANDS[verb].params} <= {*accepted, *CLI_ONLY}


def test_the_manual_s_program_runs_as_written(tmp_path, monkeypatch, capsys):
    page = (support.ROOT / "docs/reference.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1], {})
    verdict, decision = capsys.readouterr().out.splitlines()
    assert verdict.split()[0] in ("confirmed", "inconclusive", "worse")
    assert decision in ("preview", "discard")
    assert (tmp_path / "report.html").exists()


def test_a_night_on_another_thread_prints_nothing_and_gives_the_json_keys(
    workspace, pay, monkeypatch, capfd
):
    pay()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(wordopt.tune, str(workspace), cells=70, models=["haiku"], jobs=2).result()
    promotion = wordopt.promote(workspace, approve=True)
    assert run.verdict == run.confirmation.verdict == "confirmed"
    assert promotion.applied and promotion.after == run.wording
    assert capfd.readouterr() == ("", "")

    for verb in ("status", "log", "show", "report", "runs", "monitor"):
        printed = support.wordopt(workspace, verb, "--json").json
        with monkeypatch.context() as there:
            there.chdir(workspace)
            result = getattr(wordopt, verb)(workspace)
        assert json.loads(json.dumps(result.as_json())) == printed
        assert all(hasattr(result, key) for key in printed)


def test_a_cancelled_run_is_saved_and_resumes_with_no_signal_handler(workspace, pay):
    cancel = wordopt.Cancel()
    handlers = set()

    class CancelAtFirstCell(wordopt.Progress):
        def finished(self, cell=None):
            if cell:
                handlers.add(signal.getsignal(signal.SIGINT))
                cancel.request("enough")

    pay()
    before = signal.getsignal(signal.SIGINT)
    with pytest.raises(wordopt.Interrupted, match="enough") as stopped:
        wordopt.tune(workspace, cells=70, progress=CancelAtFirstCell(), cancel=cancel)
    assert handlers == {before}
    assert wordopt.status(workspace).stopped == "interrupted"
    resumed = wordopt.tune(workspace, resume=True)
    assert resumed.run == stopped.value.data["run"] and resumed.winner


def test_a_keyboard_interrupt_is_let_through_after_the_run_is_saved(workspace, pay):
    class Impatient(wordopt.Progress):
        def phase(self, name, cells=None):
            if name == "search" and threading.current_thread() is threading.main_thread():
                raise KeyboardInterrupt

    pay()
    with pytest.raises(KeyboardInterrupt):
        wordopt.tune(workspace, cells=70, progress=Impatient())
    status = wordopt.status(workspace)
    assert (status.stopped, status.running, status.cells) == ("interrupted", False, 1)


@pytest.mark.parametrize(
    "wrong",
    [{"usd": -1}, {"usd": "5"}, {"jobs": 0}, {"reps": 1.5}, {"models": []}, {"until": "soon"}],
)
def test_a_bad_argument_is_a_typed_error_that_names_it(workspace, wrong):
    with pytest.raises(wordopt.BadInput, match=f"--{next(iter(wrong))} is"):
        wordopt.tune(workspace, rehearse=True, **wrong)


def test_other_failures_are_typed_too(confirmed, tmp_path):
    with pytest.raises(wordopt.BadInput, match=r"no wordopt\.yaml"):
        wordopt.status(tmp_path)
    with pytest.raises(wordopt.ProviderStop):
        wordopt.grid(confirmed)
    with pytest.raises(wordopt.DiskError):
        wordopt.report(confirmed, html=confirmed / "wordopt.yaml" / "report.html")
