import shlex
import sys
from dataclasses import replace

import pytest

from optimizer.commands.promote.edit_file import read_edit
from optimizer.errors import BadInput
from optimizer.report.terminal.promotion import decision
from optimizer.store.confirmation import Confirmation, NotTested
from optimizer.store.run_store import RunStore
from optimizer.workspace.snapshot import Snapshot
from tests.support import GOOD, believing, git, wordopt, write

MINE = f"{GOOD} Sketches too."
TESTED = {"opening": 1, "confidence": 0.6, "gain": 0.05, "sequential": False}


@pytest.fixture(autouse=True)
def unattended(confirmed, monkeypatch):
    write(confirmed / "thresholds.yaml", "threshold: conservative\n")
    monkeypatch.setenv("WORDOPT_APPLY", "1")
    monkeypatch.setenv("WORDOPT_REAL", "1")


def with_result(root, figures):
    store = RunStore(root)
    run = store.find()
    untested = Confirmation(run.best, lock=run.lock)
    start = run.confirmation if figures and figures.get("opening") else untested
    result = figures and replace(start, **{"verdict": "inconclusive", **figures})
    results = (result,) if result else ()
    run.state = replace(run.state, confirmation=result, confirmations=results)
    store.ledger.save_run(run)
    git(root, "branch", "-D", "wordopt/record")
    (root / "runs/audit.jsonl").unlink()


@pytest.mark.parametrize(
    "figures", [None, {"not_tested": NotTested("too_few")}, {**TESTED, "interval": (-0.1, 0.3)}]
)
def test_a_person_may_apply_what_no_test_could_settle(library, confirmed, figures):
    with_result(confirmed, figures)
    dry = library.promote(confirmed)
    assert (dry.decision, dry.unproven, dry.applied) == ("preview", True, False)
    done = library.promote(confirmed, approve=True)
    assert "Evidence: unproven" in git(confirmed, "log", "-1", done.commit)
    assert library.status(confirmed).summary.startswith("Not proven, but waiting")


@pytest.mark.parametrize(
    "figures", [{**TESTED, "interval": (-0.02, 0.06)}, {**TESTED, "gain": -0.3, "verdict": "worse"}]
)
def test_what_was_shown_to_be_no_better_stays_discarded_even_with_an_edit(
    library, confirmed, tmp_path, figures
):
    with_result(confirmed, figures)
    write(tmp_path / "description.md", MINE)
    result = library.promote(confirmed, approve=True, try_=tmp_path / "description.md")
    assert (result.decision, result.applied) == ("discard", False)
    assert "nothing was applied" in str(next(iter(decision(result))))


def test_an_edit_survives_the_lint_and_ships_on_its_own_figures(
    library, confirmed, pay, monkeypatch
):
    def editor(old, new):
        script = "import sys; f, s = sys.argv[3], open(sys.argv[3]).read()\n"
        script += "open(f, 'w').write(s.replace(*sys.argv[1:3]))"
        monkeypatch.delenv("VISUAL", raising=False)
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script, old, new]))

    pay()
    uses = git(confirmed, "ls-tree", "-r", "wordopt/record", "openings")
    assert uses
    editor(GOOD, MINE + " pad" * 600)
    with pytest.raises(BadInput, match=r"the lint fails.*Your edit is kept"):
        library.promote(confirmed, edit=True)
    editor(" pad", "")
    dry = library.promote(confirmed, edit=True)
    assert (dry.decision, dry.edited, dry.applied) == ("preview", True, False)
    assert (dry.confidence, dry.confirmation.opening) == (0, 0)
    assert dry.recheck.passed_now > dry.recheck.passed_before

    cells = library.status(confirmed).cells
    with monkeypatch.context() as patch:
        patch.delenv("ANTHROPIC_API_KEY")
        (offered,) = library.review(confirmed).reviewed
    assert (offered.candidate, offered.recheck) == (dry.candidate, dry.recheck)
    (done,) = library.review(confirmed, ask=lambda _: "approve").reviewed
    assert library.promote(confirmed, edit=True, approve=True).commit == done.commit
    assert (done.candidate, library.status(confirmed).cells) == (dry.candidate, cells)
    assert MINE in git(confirmed, "show", f"{done.commit}:plugin/skills/draw/SKILL.md")
    assert MINE in git(confirmed, "show", f"refs/wordopt/{done.run}/{done.candidate}")
    message = git(confirmed, "log", "-1", done.commit)
    assert "Evidence: edited, unproven" in message
    assert "Better" not in message
    assert library.status(confirmed).summary.startswith("Edited and unproven")
    assert library.review(confirmed).waiting == []
    assert git(confirmed, "ls-tree", "-r", "wordopt/record", "openings") == uses


def test_an_edit_that_does_worse_is_refused_and_is_no_part_of_the_search(
    library, confirmed, pay, tmp_path
):
    pay(believing(lambda task, description: "Sketches" in description and "picture" not in task))
    before = library.status(confirmed)
    mine = write(tmp_path / "description.md", MINE)
    result = library.promote(confirmed, approve=True, try_=mine)
    assert (result.recheck.verdict, result.decision, result.applied) == ("worse", "discard", False)
    assert result.explanation.headline == "Edited, and worse."
    assert "--approve" not in result.explanation.next.command

    assert [each.candidate for each in library.review(confirmed).waiting] == ["c1"]
    after = library.status(confirmed)
    assert after.candidates == before.candidates
    assert after.explanation.search == before.explanation.search
    log = wordopt(confirmed, "log").out
    assert "edited   c1, edited" in log and "racing" not in log
    wordopt(confirmed, "report", "--html", tmp_path / "page.html")
    assert "no part of the search" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        ("note.md", "", {"description": "New."}),
        ("note.md", "Mine.", {"description": "New.", "note": "Mine."}),
        ("edit.md", "<!-- surface: note -->\r\nMine.\r\n", {"note": "Mine."}),
    ],
)
def test_an_edit_may_keep_some_texts_only(confirmed, tmp_path, name, text, kept):
    plugin = Snapshot.take(confirmed).plugin
    write(tmp_path / name, text)
    winner = dict.fromkeys(plugin.baseline, "New.")
    assert read_edit([tmp_path / name], plugin, winner) == {**plugin.baseline, **kept}
