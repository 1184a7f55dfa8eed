"""The numbers that a reader takes off the page and the terminal agree with each other."""

import re

from tests.support import GOOD, SECRET, believing, git, proposer, wordopt, write
from tests.support.browser import needs_chromium, opened
from tests.support.workspaces import configure, make_workspace

PHONE = {"width": 390, "height": 844}
KINDS = {"hard": "positive", "plain": "positive", "git": "negative", "publishing": "negative"}
HELD_OUT = {"hard": 11, "plain": 0, "git": 5, "publishing": 5}
HIDDEN_KIND = f"{SECRET} affairs"


def draws(task, description):
    """The edit mends the hard tasks, and fires on three held-out ones that it should leave."""
    return "plain" in task or (description == GOOD and ("hard" in task or "tempting" in task))


def tuned(library, root, each, **how):
    make_workspace(root, {}, {})
    configure(root, models=["haiku", "sonnet"])
    for kind, polarity in KINDS.items():
        for n in range(each):
            task = {"polarity": polarity, "kind": kind, "task": f"Do a{n}{kind[0]} {kind} b{n}"}
            write(root / f"scenarios/{kind}{n}.yaml", task | {"weak_kind": kind == "hard"})
        for n in range(HELD_OUT[kind]):
            lure = "tempting" if polarity == "negative" and n == 0 else ""
            text = f"{SECRET} c{n}{kind} {kind} d{n}{kind} {lure}"
            write(root / f"reserve/r{kind}{n}.yaml", task | {"task": text})
    hidden = {"polarity": "negative", "kind": HIDDEN_KIND, "task": "A tempting one."}
    write(root / "reserve/hidden.yaml", hidden)
    git(root, "init", "--initial-branch=main")
    library.lock(root)
    library.check(root)
    return library.tune(root, proposer_cmd=proposer(root.parent, GOOD), jobs=2, **how)


def views(root):
    """The page's path, and the text of the terminal's report and of the Markdown."""
    page, body = root.parent / "report.html", root.parent / "report.md"
    wordopt(root, "report", "--html", page, "--markdown", body)
    terminal = wordopt(root, "report", env={"COLUMNS": "200"})
    return page, " ".join(terminal.out.split()), body.read_text()


def shares(text):
    return [(int(part), int(whole)) for part, whole in re.findall(r"(\d+) of (\d+)", text)]


def total(pairs):
    return tuple(map(sum, zip(*pairs, strict=True)))


def sides(text):
    """Of a table or chart in which before and after take turns, the sum of each."""
    return total(shares(text)[::2]), total(shares(text)[1::2])


def between(text, start, end):
    return text.split(start, 1)[1].split(end, 1)[0]


@needs_chromium
def test_a_confirmed_run_with_a_caution(library, pay, tmp_path):
    pay(believing(draws))
    root = tmp_path / "workspace"
    result = tuned(library, root, each=2, cells=400)
    assert result.verdict == "confirmed"
    path, terminal, markdown = views(root)
    shown = " ".join(wordopt(root, "show", "--baseline").out.split())
    caution = (
        "It got worse on requests that should not use the plugin: 16 of 22 runs on held-out tasks "
        "passed, down from 22. It now also fires on “git” and “publishing” requests "
        "(4 of 20 runs)."
    )
    for view in (terminal, markdown, shown, path.read_text()):
        assert caution in view
        assert SECRET not in view

    with opened(path, viewport=PHONE) as page:
        assert page.locator(".how-sure").bounding_box()["y"] < PHONE["height"] / 2
        assert page.inner_text(".how-sure") in terminal[:150]
        assert not re.search(
            "Confidence|bounds", page.inner_text("main").split("Cost and details")[1]
        )

        held_out = shares(page.inner_text("#held-out"))
        used, should, was, fired, should_not, fired_before = map(
            int, re.findall(r"\d+", page.inner_text(".lead"))[1:7]
        )
        assert held_out == [
            (was, should),
            (used, should),
            (should_not - fired_before, should_not),
            (should_not - fired, should_not),
        ]
        assert shares(between(terminal, "runs on held-out tasks passed before", "%")) == held_out
        assert shares(between(markdown, "## Runs on held-out tasks passed", "%")) == held_out

        harm = page.inner_text(page.get_attribute(".caution a", "href"))
        of_kinds, in_all = harm.split("In all")
        assert list(sides(of_kinds)) == shares(in_all) == held_out[2:]
        page.click("#harm button")
        assert page.locator("#tasks li:visible code").all_inner_texts() == ["git0", "git1"]

        tuning = sides(page.inner_text("#tuning"))
        by_side = page.inner_text("#details div:has(> h3:text('Tuning tasks: runs passed'))")
        assert sides(by_side.split("haiku")[0]) == tuning
        assert sides(between(terminal, "tuning tasks, runs passed", "haiku")) == tuning
        assert sides(between(terminal, "tuning tasks by kind", "why runs failed")) == tuning
        assert sides(between(markdown, "## The tuning tasks, by kind", "## Details")) == tuning
        ((passed, runs), _), (failed, _) = tuning, sides(terminal.split("why runs failed")[1])
        assert failed == (runs - passed, runs)


def test_a_search_alone_tells_of_hard_requests_and_tasks_not_run(library, pay, tmp_path):
    pay(believing(draws))
    root = tmp_path / "workspace"
    tuned(library, root, each=6, cells=14, no_confirm=True)
    path, terminal, markdown = views(root)
    page = path.read_text()

    listed = between(page, '<section id="tasks"', "</section>").count("<li ")
    for view in (terminal, markdown, page):
        assert f"{24 - listed} of the 24 tuning tasks were not run" in view
        assert "The tuning tasks include 6 hard requests" in view
    compared, missing = re.search(r"(\d+) of the 24 tasks; (\d+) had no result", page).groups()
    assert int(compared) + int(missing) == 24
