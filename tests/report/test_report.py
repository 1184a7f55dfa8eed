import contextlib
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from optimizer.checker.rules import contract_breaches
from optimizer.evidence.grid import field
from optimizer.history.ledger import Ledger
from optimizer.rehearsal.server import Reply, say
from optimizer.workspace.lock import open_locked
from tests.support import GOOD, ROOT, SECRET, edit, git, obedient, proposer, wordopt

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
HOSTILE = "=1+1\t[bold]x[/bold] </pre><script>console.error('ran')</script> ``` \x1b[31m"


@contextlib.contextmanager
def opened(path, **options):
    """Fails if the page logs anything or asks for anything."""
    noise = []
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=flags).new_page(**options)
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(str(error)))
        page.on(
            "request", lambda request: request.url == path.as_uri() or noise.append(request.url)
        )
        page.goto(path.as_uri())
        yield page
    assert noise == []


@needs_chromium
def test_the_demo_s_report_opens_a_transcript_offline_on_a_dark_phone(demo, tmp_path):
    wordopt(demo, "report", "--html", tmp_path / "report.html")
    with opened(
        tmp_path / "report.html", viewport={"width": 375, "height": 700}, color_scheme="dark"
    ) as page:
        assert page.inner_text("body").startswith("REHEARSAL")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        page.locator("#heat button").first.click()
        assert re.match(
            r"user: .+\nhook \(success\): The os-vault plugin",
            page.locator("dialog pre").first.inner_text(),
        )


@needs_chromium
def test_hostile_text_stays_text_in_every_output(workspace, model, tmp_path):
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
    wordopt(workspace, "report", "--html", tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        page.locator("#heat .baseline button").last.click()
        assert "<script>console.error" in page.locator("dialog pre").first.inner_text()
        assert page.locator("script").count() == 2
        assert page.inner_text("body").count("<script>") >= 3


def test_the_morning_s_views_answer_the_five_questions_and_hide_the_reserve(confirmed, tmp_path):
    status = wordopt(confirmed, "status", env={"COLUMNS": "80"}).out
    assert all(
        label in status
        for label in ("confirmed", "Confidence 0.99", "{+Use it for any", "$", "promote --approve")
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
