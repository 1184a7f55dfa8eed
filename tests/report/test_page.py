"""The HTML report, as a reader meets it in Chromium."""

import re
import shutil
from dataclasses import replace

import pytest
from filelock import FileLock

from optimizer.claude.loopback.server import say, use
from optimizer.claude.transcript import Transcript
from optimizer.report.explain_run import Explainer
from optimizer.report.write_files import write_reports
from optimizer.store.models import wording_id
from optimizer.store.run_store import RunStore
from optimizer.store.task_kinds import note_kinds
from optimizer.workspace.task import Task
from tests.support import GOOD, wordopt
from tests.support.browser import HOSTILE, needs_chromium, tab
from tests.support.endings import DROPPED, ENDINGS, RUN, cells_with, stored_run
from tests.support.workspaces import DESCRIPTION

pytestmark = needs_chromium
PHONE = {"width": 390, "height": 700}
LONG_NOTE = "Remember the art plugin. " * 100 + "This is the note's end."
TASKS_EACH = 160
REWRITE = f'\nSketches «pictures» & "plans".\r\n\r\n  {HOSTILE}\n'


@pytest.fixture(scope="module")
def page():
    allowed = ["clipboard-read", "clipboard-write"]
    with tab(viewport=PHONE, color_scheme="dark", permissions=allowed) as page:
        page.set_default_timeout(15_000)
        yield page


def written(root):
    path = root.parent / "report.html"
    write_reports(root, None, path, None, note=False, markdown=False)
    return path.as_uri()


def visit(page, address):
    """By way of a blank page, or a change of the fragment alone would load nothing."""
    page.goto("about:blank")
    page.goto(address)


def press(page, selector, then):
    """Clicks, waits for the page to change, and evaluates `then`.

    One round trip, since Playwright's own clicks cost too much to repeat for every ending.
    """
    script = f"""selector => new Promise(done => {{
        const changes = {{subtree: true, childList: true}};
        new MutationObserver(done).observe(document.body, changes);
        document.querySelector(selector).click();
    }}).then(() => {then})"""
    return page.evaluate(script, selector)


def choose(page, link):
    return press(page, f"main a[href='{link}']", "document.querySelector('dialog[open]').innerText")


def copied(page, within):
    return press(page, f"{within} button[data-copy]", "navigator.clipboard.readText()")


def text(page, selector):
    return page.evaluate("selector => document.querySelector(selector).innerText", selector)


def listed(page):
    return page.locator("#tasks li:not([hidden]) code").all_inner_texts()


def fits(page):
    widths = "[document.documentElement, document.getElementById('sheet-body')]"
    return page.evaluate(f"{widths}.every(box => box.scrollWidth <= box.clientWidth)")


def conversation(task):
    hook = {"type": "system", "subtype": "hook_response", "hook_event": "SessionStart"}
    answer = {"type": "tool_result", "content": f"Launching {HOSTILE}"}
    events = [
        {**hook, "outcome": "success", "stdout": LONG_NOTE},
        {"type": "assistant", "message": {"content": [use("Skill", skill="art:draw")]}},
        {"type": "user", "message": {"content": [answer]}},
        {"type": "assistant", "message": {"content": [say(f"Here it is. {HOSTILE}")]}},
    ]
    more = " And so on." * 300 + " Zeppelin." if task == "s7" else ""
    return Transcript((f"Request number {task}. {HOSTILE}{more}",), events)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """320 tasks. The best fixes s101 to s150, still fails s151 to s160, and breaks s161."""
    root = tmp_path_factory.mktemp("large") / "my работа"
    run_store = stored_run(root, "untested")
    ledger = run_store.ledger
    candidates = ledger.candidates(RUN)
    candidates[2].wording["description"] = REWRITE
    candidates[2].why = HOSTILE
    candidates[1].wording["description"] += " It goes on." * 30 + " Quokka."
    ledger.save_candidates(RUN, candidates)
    best = wording_id(candidates[2].wording)
    cells = cells_with(DESCRIPTION, TASKS_EACH, 100, 0)
    cells += [replace(cell, wording=best) for cell in cells_with(GOOD, TASKS_EACH, 150, 1)]
    ledger.unlink(RUN)
    ledger.save_cells(*cells)
    ledger.link(RUN, "basis", *(cell.key for cell in cells))
    ledger.transcript_path("any").parent.mkdir()
    for cell in cells:
        ledger.transcript_path(cell.key).write_text(conversation(cell.task).dumps())
    tasks = [
        Task(id=f"s{n}", polarity="positive", task=".", kind="maps" if n % 2 else HOSTILE)
        for n in range(1, 2 * TASKS_EACH + 1)
    ]
    note_kinds(ledger, run_store.latest().lock, tasks)
    return written(root)


@pytest.mark.parametrize("ending", ENDINGS)
def test_each_ending_has_its_next_step_its_text_and_its_dropped_edit(page, tmp_path, ending):
    run_store = stored_run(tmp_path / "night", ending)
    stored = run_store.load(run_store.latest())
    with FileLock(run_store.ledger.folder / ("run.lock" if ending == "running" else "other.lock")):
        explanation = Explainer(run_store).of(stored, "file")
        page.goto(written(run_store.root))

    assert explanation.ending == ending
    first_screen = text(page, "#account")
    for said in (
        explanation.headline,
        explanation.lead,
        explanation.about,
        explanation.next.advice,
    ):
        assert said in first_screen
    assert explanation.search in first_screen
    assert copied(page, ".next") == explanation.next.command
    assert ("--approve" in first_screen) == (ending == "confirmed")
    assert fits(page)
    if stored.best.id == "c0":
        assert "Copy" not in text(page, "#wording")
    else:
        assert explanation.wording_label in text(page, "#wording h2")
        assert copied(page, "#wording") == GOOD
    if len(stored.candidates) > 1:
        detail = choose(page, "#c1")
        why = "it fixed no task" if ending == "never_called" else "1 task, but broke 2 tasks"
        assert why in detail
        assert DROPPED in detail


def test_the_chart_draws_the_measured_counts_of_both_sets(page, tmp_path):
    page.goto(written(stored_run(tmp_path / "night", "worse").root))

    def bars(panel):
        shares = "bars => bars.map(bar => bar.offsetWidth / bar.parentElement.offsetWidth)"
        counts = re.findall(r"(\d+ of \d+) tasks", text(page, panel))
        return counts, page.eval_on_selector_all(f"{panel} .track div", shares)

    counts, shares = bars("#held-out")
    assert counts == ["28 of 42", "27 of 42", "41 of 42", "27 of 42"]
    assert shares == pytest.approx([28 / 42, 27 / 42, 41 / 42, 27 / 42], abs=0.01)
    assert bars("#tuning")[0] == ["1 of 2", "2 of 2", "2 of 2", "2 of 2"]


def test_the_new_text_is_copied_exactly_and_selected_without_the_old(page, large):
    visit(page, large)

    assert "skills/draw/SKILL.md" in text(page, "#wording .place")
    assert copied(page, "#wording") == REWRITE
    assert text(page, "#wording .old pre") == DESCRIPTION
    selected = page.eval_on_selector(
        "#wording .new", "side => (getSelection().selectAllChildren(side), `${getSelection()}`)"
    )
    assert selected.strip().startswith("Sketches «pictures»")
    assert DESCRIPTION.split()[0] not in selected
    lines = "marks => marks.map(mark => getComputedStyle(mark).textDecorationLine)"
    marks = page.eval_on_selector_all("#wording pre :is(del, ins)", lines)
    assert set(marks) == {"line-through", "underline"}

    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject() }")
    page.click(".next button")
    page.wait_for_selector(".next button:text('Copied')")
    assert " confirm --run " in page.evaluate("navigator.clipboard.readText()")


def test_hundreds_of_tasks_start_from_the_troubled_ones_and_can_be_filtered(page, large):
    visit(page, large)
    failing = {f"s{number}" for number in range(151, 162)}

    assert listed(page)[0] == "s161"
    assert set(listed(page)[:11]) == failing
    page.click("#tasks .more")
    assert len(listed(page)) == 61
    page.check("#tasks [value=failing]")
    assert set(listed(page)) == failing
    page.click("#kinds button:text('maps')")
    assert set(listed(page)) == {name for name in failing if int(name[1:]) % 2}
    page.fill("#tasks [type=search]", "NUMBER s319.")
    assert (listed(page), text(page, "#tasks .empty")) == ([], "None here. “All” has 1.")
    page.check("#tasks [value=all]")
    assert listed(page) == ["s319"]
    box = page.locator("#tasks li:not([hidden]) code").bounding_box()
    assert 0 < box["x"] < box["x"] + box["width"] < PHONE["width"]
    assert fits(page)


def test_a_transcript_says_whose_it_is_and_keeps_all_text_as_text(page, large):
    visit(page, large)
    shown = choose(page, "#c2/s161")

    assert text(page, "#sheet-title").startswith("s161 with c2")
    for fact in (
        "Should not use the skill",
        "Failed: unneeded action",
        LONG_NOTE,
        "Sketches «pictures»",
    ):
        assert fact in shown
    assert page.locator(".turns b").all_inner_texts() == [
        "User",
        "Hook SessionStart",
        "Claude calls Skill",
        "The tool answers",
        "Claude",
    ]
    assert text(page, ".turns").count("</pre><script>") == 3
    assert fits(page)
    page.click("dialog h3 a")
    assert "</pre><script>" in page.inner_text("dialog:has(.fate) .facts")
    assert page.locator("script").count() == 2


def test_a_sheet_opens_at_its_top_and_closes_onto_the_page_as_it_was(page, large):
    visit(page, large)
    row = page.locator("#tasks a[href='#c2/s161']")
    row.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    assert place > 0

    def press_escape_two_sheets_deep():
        page.click("dialog h3 a")
        page.wait_for_selector(".fate")
        assert page.evaluate("document.getElementById('sheet-body').scrollTop") == 0
        page.keyboard.press("Escape")

    for close in (page.go_back, press_escape_two_sheets_deep, lambda: page.click("#close")):
        row.click()
        page.wait_for_selector("dialog[open]")
        assert page.evaluate("document.getElementById('sheet-body').scrollTop") == 0
        page.mouse.wheel(0, 9000)
        page.wait_for_function("() => document.getElementById('sheet-body').scrollTop > 0")
        assert page.evaluate("scrollY") == place
        close()
        page.wait_for_selector("dialog", state="hidden")
        assert (page.url, page.evaluate("scrollY")) == (large, place)
        assert row.evaluate("row => row === document.activeElement")

    visit(page, f"{large}#c2/s161")
    page.wait_for_selector(".turns")
    press_escape_two_sheets_deep()
    page.wait_for_selector("dialog", state="hidden")
    assert page.url == large


def test_a_task_opened_after_a_contents_link_closes_onto_its_row(page, large):
    visit(page, large)
    row = page.locator("#tasks li:not([hidden]) a").last
    for close in (page.go_back, lambda: page.keyboard.press("Escape")):
        page.click(".contents [href='#tasks']")
        row.focus()
        place = page.evaluate("scrollY")
        page.keyboard.press("Enter")
        page.wait_for_selector("dialog[open]")
        close()
        page.wait_for_selector("dialog", state="hidden")
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        assert page.evaluate("scrollY") == place
        assert row.evaluate("row => row === document.activeElement")


def test_back_returns_to_the_same_row_of_a_candidate(page, large):
    visit(page, large)
    choose(page, "#c2")
    page.click("dialog summary:has-text('Fixed')")
    row = page.locator("dialog a[href='#c2/s140']")
    row.focus()
    place = row.bounding_box()
    page.keyboard.press("Enter")
    page.wait_for_selector(".turns")
    page.click("#back")
    page.wait_for_selector(".fate")
    assert row.bounding_box() == place
    assert row.evaluate("row => row === document.activeElement")


def test_search_finds_what_is_cut_from_a_row(page, large):
    visit(page, large)
    page.check("#tasks [value=all]")
    page.fill("#tasks [type=search]", "zeppelin")
    assert listed(page) == ["s7"]
    page.fill("#wordings [type=search]", "quokka")
    assert "c1" in page.locator("#wordings li:not([hidden]) b").all_inner_texts()
    assert not re.search("Zeppelin|Quokka", text(page, "#tasks") + text(page, "#wordings"))


def test_print_has_every_chosen_task_and_counts_the_others(page, large):
    def printed():
        page.emulate_media(media="print")
        found = page.locator("#tasks li:visible").count(), text(page, "#tasks")
        page.emulate_media(media="screen")
        return found

    visit(page, large)
    assert "Left out" not in text(page, "#tasks")
    rows, said = printed()
    assert rows == 61
    assert "Listed: 61 of 320. Left out by “Failing or changed”: 259." in said
    page.check("#tasks [value=all]")
    rows, said = printed()
    assert rows == 320 and "Left out" not in said


def test_a_kinds_name_has_the_width_of_a_phone(page, large):
    visit(page, large)
    widths = "cells => cells.map(cell => cell.offsetWidth / cell.closest('table').offsetWidth)"
    assert page.eval_on_selector_all("#kinds td:first-child", widths) == [1, 1]
    assert fits(page)


def test_the_keyboard_reaches_any_task_in_a_few_presses(page, large):
    visit(page, large)
    in_the_list = "document.activeElement.matches('#tasks .rows a')"
    for _ in range(10):
        page.keyboard.press("Tab")
        if page.evaluate(in_the_list):
            break
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert page.inner_text("dialog[open] h2 code") == listed(page)[1]
    page.keyboard.press("Escape")
    page.wait_for_selector("dialog", state="hidden")
    page.keyboard.press("Tab")
    assert not page.evaluate(in_the_list)


def test_a_real_run_reads_the_same_with_its_ledger_and_without(page, confirmed):
    page.goto(written(confirmed))
    charted = text(page, "#measured")
    assert "Draw a picture of a heron." in choose(page, "#c1/s1")
    assert "skill: art:draw" in text(page, ".turns")

    shutil.rmtree(confirmed / "runs")
    assert RunStore(confirmed).ledger.runs() == []
    wordopt(confirmed, "report", "--html", confirmed / "clone.html")
    page.goto((confirmed / "clone.html").as_uri())
    assert text(page, "#measured") == charted
    assert copied(page, "#wording") == GOOD
    assert listed(page) == ["s1", "s2"]
    assert "Failing" not in text(page, "#tasks")
    assert "Draw a picture of a heron." in text(page, "#tasks")
    assert "Kept" in choose(page, "#c1")
