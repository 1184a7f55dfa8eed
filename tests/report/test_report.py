from optimizer.checker.rules import contract_breaches
from optimizer.claude.loopback.server import Reply, say
from optimizer.measure.grid import field
from optimizer.store.ledger import Ledger
from optimizer.workspace.lock import open_locked
from tests.support import GOOD, ROOT, SECRET, edit, git, obedient, proposer, wordopt
from tests.support.browser import HOSTILE


def test_hostile_text_stays_text_in_the_terminal_markdown_and_git(workspace, model, tmp_path):
    def respond(request):
        return (
            Reply([say(HOSTILE)])
            if request.is_agent and "kettle" in request.turns[0]
            else obedient(request)
        )

    edit(workspace / "plugin/hooks/note.md", "installed.", f"installed. {HOSTILE}")
    command = proposer(tmp_path, f"{GOOD[:-1]} [bold]=x")
    edit(tmp_path / "proposer.py", "'Try ' + text[-40:]", repr(HOSTILE))
    run = wordopt(
        workspace,
        "tune",
        "--cells",
        "20",
        "--no-confirm",
        "--proposer-cmd",
        command,
        "--json",
        env=model(respond)[0],
    )
    ledger = Ledger(workspace)
    best = ledger.candidates(run.json["run"])[1]
    best.wording["note"] += " Changed, so that the diff shows it."
    ledger.save_candidates(run.json["run"], [best])
    for verb in (
        ["status"],
        ["show", "c1"],
        ["show", "c0", "--cell", "s4"],
        ["report", "--markdown"],
        ["log"],
    ):
        out = wordopt(workspace, *verb, env={"COLUMNS": "200"}).out
        assert "\x1b" not in out, verb
        assert "[bold]" in out, verb
    assert "````diff" in wordopt(workspace, "report", "--markdown").out
    assert "\x1b" not in git(workspace, "log", "--format=%B", f"wordopt/{run.json['run']}")
    assert field(HOSTILE).startswith("'=1+1 [bold]")


def test_the_views_answer_the_five_questions_and_hide_held_out_tasks(confirmed, tmp_path):
    status = wordopt(confirmed, "status", env={"COLUMNS": "80"}).out
    assert all(
        label in status
        for label in ("Better.", "a gain: 0.99", "{+Use it for any", "$", "promote --approve")
    )
    assert len(status.splitlines()) <= 24
    shown = wordopt(confirmed, "show", "--json").json
    assert (sorted(shown["fixed"]), shown["broke"]) == (["s1", "s2"], [])
    result = wordopt(
        confirmed,
        "report",
        "--note",
        "--markdown",
        "--html",
        "r.html",
        "--json",
        env={"OS_VAULT_PATH": str(tmp_path)},
    ).json
    note = next(tmp_path.glob("wordopt-*.md")).read_text()
    assert "type/eval-results" in note
    assert list(contract_breaches(open_locked(ROOT).checker.quality, note)) == []
    assert f"+ {GOOD}" in result["markdown"]
    assert SECRET not in note + (confirmed / "r.html").read_text()
