"""Held-out tasks of weak kinds are tested, stored and told apart from ordinary ones."""

from unittest import mock

from optimizer.commands.ci_schedule import needs_pull_request
from optimizer.errors import LimitReached
from optimizer.measure.bench import Bench
from optimizer.store.run_store import RunStore
from tests.support import GOOD, SECRET, believing, git, proposer, wordopt, write
from tests.support.workspaces import make_workspace


def tuned(library, root, hard=("positive",), models=("haiku",)):
    """Its tasks say `hard`, `plain` or `other`. Ten held-out ones are hard, and four ordinary."""
    make_workspace(root, {"Draw it, plain.": True, "Sort some other invoices.": False}, {})
    weak = {"kind": "implied", "weak_kind": True}
    write(root / "scenarios/h.yaml", {"polarity": "positive", "task": "A hard heron.", **weak})
    for n in range(14):
        polarity = hard[n % len(hard)] if n < 10 else ("positive", "negative")[n % 2]
        word = ("hard", "tempting") if n < 10 else ("plain", "other")
        text = f"{SECRET} a{n} b{n} {word[polarity == 'negative']} c{n}"
        task = {"polarity": polarity, "task": text, **(weak if n < 10 else {})}
        write(root / f"reserve/r{n}.yaml", task)
    library.lock(root)
    library.check(root)
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    entry = root.parent / "mine"
    write(entry / "description.md", GOOD)
    command = proposer(root.parent, GOOD)
    how = {"cells": 200, "jobs": 2, "models": list(models)}
    return library.tune(root, try_=[entry], proposer_cmd=command, **how)


def mends(task, description):
    return "plain" in task or ("hard" if description == GOOD else "tempting") in task


def views(root):
    page, body = root.parent / "report.html", root.parent / "report.md"
    wordopt(root, "report", "--html", page, "--markdown", body)
    shown = wordopt(root, "report").out
    texts = [shown, wordopt(root, "status").out, page.read_text(), body.read_text()]
    return [" ".join(text.split()) for text in texts]


def test_both_parts_are_told_everywhere_after_a_limit_in_the_second(library, pay, tmp_path):
    pay(believing(mends))
    root = tmp_path / "workspace"
    gather = Bench.gather

    def without_ordinary(bench, requests):
        if any(SECRET in each.task.text and not each.task.weak_kind for each in requests):
            raise LimitReached("cells")
        return gather(bench, requests)

    with mock.patch.object(Bench, "gather", without_ordinary):
        stopped = tuned(library, root)
    assert (stopped.stopped, stopped.verdict) == ("limit", None)
    library.confirm(root, resume=True, jobs=2)

    status = wordopt(root, "status", "--json").json
    result = status["confirmation"]
    assert (result["verdict"], result["opening"], result["reserve_cells"]) == ("confirmed", 1, 20)
    weak = result["weak_kinds"]
    assert [weak[key] for key in ("tasks", "runs", "before", "after", "gain")] == [6, 6, 0, 6, 1]
    assert (status["gain"], result["baseline_score"], result["winner_score"]) == (0, 1, 1)
    assert result["interval"][0] < 0 == result["interval"][1]
    assert result["whose"]["reserve"]["own_run"] == 14

    promoted = library.promote(root, approve=True)
    commit = " ".join(git(root, "log", "-1", "--format=%B", promoted.commit).split())
    for view in (*views(root), commit):
        assert "Better on hard requests" in view
        assert (
            "On the requests that it used to miss, 6 of 6 tasks passed (0 before). "
            "On ordinary ones, 4 of 4 tasks passed (4 before)."
        ) in view
        assert "The tuning tasks include 1 hard request" in view
        assert SECRET not in view
    assert "ordinary" in wordopt(root, "runs").out
    assert "implied (with hard ones) 0% 100% +100.0" in " ".join(
        wordopt(root, "report").out.split()
    )
    assert "0% → 100% (with hard ones)" in (tmp_path / "report.html").read_text()


def test_a_gain_that_harms_ordinary_requests_is_refused(library, pay, tmp_path):
    pay(believing(lambda task, text: mends(task, text) or (text == GOOD and "a11" in task)))
    root = tmp_path / "workspace"
    result = tuned(library, root, hard=["negative"])
    assert (result.verdict, result.winner, result.ending) == ("inconclusive", None, "refused")
    assert result.gain == -0.25
    assert result.summary == (
        "Worse on ordinary requests. The loss could be chance. "
        "On the requests that it should leave alone but used to take, "
        "6 of 6 tasks passed (0 before). On ordinary ones, 3 of 4 tasks passed (4 before). "
        "It loses on ordinary requests, so the edit is refused."
    )
    promotion = library.promote(root)
    assert promotion.decision == "discard"
    assert [reason.cause for reason in promotion.causes] == ["ordinary_harmed"]
    assert not needs_pull_request(RunStore(root), result.stored_run.run)


def test_ordinary_use_has_no_figure_if_it_was_not_tested(library, pay, tmp_path):
    pay(believing(lambda task, text: mends(task, text) if SECRET not in task else "plain" in task))
    root = tmp_path / "workspace"
    result = tuned(library, root, hard=["positive", "negative"], models=["haiku", "sonnet"])
    tested = result.confirmation
    assert (result.ending, tested.weak_kinds.gain) == ("refused", 0)
    assert result.gain is tested.interval is tested.baseline_score is tested.winner_score is None
    assert tested.weak_kinds.cheapest == "haiku"
    on_haiku = tested.weak_kinds.runs_by_model.get("haiku", 0)
    for view in views(root):
        assert "wrong, 5 of 10 tasks passed (5 before). Ordinary ones were not tested." in view
        assert ("on the cheaper model, haiku" in view) == (on_haiku > 5)
