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


def test_runs_are_compared_only_if_alike_and_pruning_spares_a_promotion(confirmed, model):
    wordopt(confirmed, "promote", "--approve")
    wordopt(confirmed, "grid", "--candidate", "best", env=model()[0])
    configure(confirmed, models=["sonnet"])
    wordopt(
        confirmed,
        "grid",
        "--rehearse",
        "--candidate",
        write(confirmed / "note.md", "Another note."),
    )
    tuned, paid, rehearsed = (
        run["run"] for run in wordopt(confirmed, "runs", "--json").json["runs"]
    )
    assert "different back ends" in wordopt(confirmed, "compare", paid, rehearsed, code=1).err
    assert tuned in wordopt(confirmed, "compare", tuned, tuned).out
    result = wordopt(confirmed, "prune", "--keep", "0", "--json").json
    assert result["pruned"] == [paid, rehearsed]
    assert list(result["spared"]) == [tuned]
    assert result["cells"] == 4
    assert wordopt(confirmed, "show", "best", "--cell", "s1", "--json").json["transcripts"][0][
        "lines"
    ]
