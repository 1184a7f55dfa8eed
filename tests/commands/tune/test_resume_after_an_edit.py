"""A person's edit for promotion is among the run's candidates, and is no part of its search."""

import pytest

from tests.support import believing, proposer, write

EDIT = "Inks well."


@pytest.mark.parametrize("shorten", [False, True])
def test_a_resumed_search_leaves_an_edit_out(library, workspace, pay, tmp_path, shorten):
    pay(believing(lambda task, text: "picture" in task and "Inks" in text))
    first = write(tmp_path / "first/description.md", "Inks it all.")
    asked = {"no_confirm": True, "proposer_cmd": proposer(tmp_path, "Draws a bird.")}
    library.tune(workspace, cells=40, try_=first, shorten=shorten, **asked)
    edit = library.promote(workspace, try_=write(tmp_path / "description.md", EDIT))
    before = library.status(workspace).stored_run.candidate(edit.candidate)
    assert before.standing.verdict == "edited"

    resumed = library.tune(workspace, resume=True, cells=400, **asked)
    assert resumed.best == "c1"
    assert resumed.stored_run.candidate(edit.candidate) == before
