"""Every view of a run names the same tasks as fixed and broken."""

import re
from dataclasses import replace

import wordopt
from optimizer.checker.verdict import Verdict
from tests.support import DESCRIPTION
from tests.support.endings import RUN, TUNING, cells_with, stored_run


def test_the_page_and_show_agree_with_confirmation_whatever_else_the_search_ran(tmp_path):
    root = tmp_path / "night"
    ledger = stored_run(root, "confirmed").ledger
    # s1 passed in the full grid, and failed in two more reps that only the search made.
    s1 = cells_with(DESCRIPTION, TUNING, 0, 0)[0]
    more = [replace(s1, key=f"rep{rep}", rep=rep, verdict=Verdict("fail")) for rep in (2, 3)]
    ledger.save_cells(*more)
    ledger.link(RUN, "basis", *(cell.key for cell in more))

    shown = wordopt.show(root, candidate="best", baseline=True)
    assert (shown.fixed, shown.broke) == (["s2"], [])

    wordopt.report(root, html=tmp_path / "report.html")
    page = re.sub(r"<[^>]+>", " ", (tmp_path / "report.html").read_text())
    assert re.findall(r"\bFixed\s+(\d+)", page) == ["1"]
    assert "Of the tuning tasks it fixed 1 (s2)" in page
    assert "compared with c0, it fixed 1 task and broke none" in page
