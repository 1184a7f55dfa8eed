"""Runs are read, compared, pushed and pruned."""

import pytest

from tests.support import GOOD, configure, git, wordopt, write


def test_a_pushed_run_reads_in_a_clone_with_no_ledger(confirmed, tmp_path):
    git(tmp_path, "clone", "--bare", "--single-branch", confirmed, "hub.git")
    git(confirmed, "remote", "add", "origin", tmp_path / "hub.git")
    run = wordopt(confirmed, "push", "--json").json["run"]
    git(tmp_path, "clone", "hub.git", "clone")
    clone = tmp_path / "clone"
    assert wordopt(clone, "log", "--json").json == wordopt(confirmed, "log", "--json").json
    assert wordopt(clone, "show", "c1", "--json").json["wording"]["description"] == GOOD
    assert f"+{GOOD}" in git(clone, "log", "-p", f"origin/wordopt/{run}")

    wordopt(clone, "promote")
    wordopt(clone, "push")
    wordopt(confirmed, "promote")
    wordopt(confirmed, "push")
    assert len(git(tmp_path / "hub.git", "ls-tree", "wordopt/record", "audit/").splitlines()) == 2


def test_runs_are_compared_only_if_alike_and_pruning_spares_a_promotion(library, confirmed, pay):
    library.promote(confirmed, approve=True)
    pay()
    paid = library.grid(confirmed, candidate="best").run
    configure(confirmed, models=["sonnet"])
    note = write(confirmed / "note.md", "Another note.")
    rehearsed = library.grid(confirmed, rehearse=True, candidate=note).run
    tuned, *grids = (each.run for each in library.runs(confirmed).runs)
    assert grids == [paid, rehearsed]
    with pytest.raises(library.CheckFailed, match="different back ends"):
        library.compare(confirmed, paid, rehearsed)
    assert tuned in wordopt(confirmed, "compare", tuned, tuned).out

    result = library.prune(confirmed, keep=0)
    assert (result.pruned, list(result.spared), result.cells) == (grids, [tuned], 4)
    assert library.show(confirmed, "best", cell="s1").transcripts[0].lines
