"""Each ending has its own words and next step, and they are the same in every view."""

import contextlib
import re
import shlex
from dataclasses import asdict, replace

import pytest
from filelock import FileLock

from optimizer.checker.verdict import DID_NOT_ACT, UNNEEDED_OFFER, WRONG_RESULT, Verdict
from optimizer.report.endings import RunContext
from optimizer.report.explain_run import Explainer
from optimizer.report.sentences.rehearsal import REHEARSAL
from optimizer.report.sentences.verdict import explain
from optimizer.stats.paired_table import PairedTable
from optimizer.stats.use_counts import paired
from optimizer.store.audit_log import Audit
from optimizer.store.limits import Limits
from optimizer.store.run_state import ConfirmRequest, SetAside
from optimizer.store.stop import Stop
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.what_is_used import what_is_used
from optimizer.workspace.workspace import Workspace
from tests.support import DESCRIPTION, GOOD, configure, edit, git, make_workspace, wordopt, write
from tests.support.endings import BRANCH, ENDINGS, JARGON, RUN, cells_with, stored_run

TOLD = {
    "running": ("Still running.", "wordopt status"),
    "interrupted": ("Interrupted.", "wordopt tune --resume"),
    "provider_stopped": ("Stopped by the provider.", "wordopt tune --resume"),
    "out_of_money": ("Out of money.", "wordopt tune --resume --usd 10"),
    "measured": ("Measured.", "wordopt tune --plan"),
    "already_good": ("Already good.", "wordopt draft"),
    "never_called": ("Never called at all.", "wordopt show baseline"),
    "no_gain": ("Nothing better found.", "wordopt show baseline"),
    "untested": ("Not tested yet.", "wordopt confirm"),
    "too_few_tasks": ("Too few tasks to tell.", "wordopt draft --pairs 0 --reserve-pairs 50"),
    "tasks_used_up": ("The held-out tasks are used up.", "wordopt draft --renew"),
    "refused": ("No better.", "wordopt show c2 --baseline"),
    "inconclusive": ("Not proven.", "wordopt draft --pairs 0 --reserve-pairs 50"),
    "worse": ("Worse.", "wordopt show c2 --baseline"),
    "confirmed": ("Better.", "wordopt promote --approve"),
    "held": ("Better, but held back.", "wordopt tune --plan"),
    "on_branch": ("Better, and waiting on a branch.", f"git merge {BRANCH}"),
    "applied": ("Better, and applied.", "wordopt monitor"),
    "reverted": ("Reverted.", "wordopt tune --plan"),
    "rejected": ("Rejected in review.", "wordopt tune --plan"),
}


def run_that_ended(root, ending):
    run_store = stored_run(root, ending)
    return run_store.load(run_store.latest())


def with_state(stored_run, **changes):
    return replace(
        stored_run, run=replace(stored_run.run, state=replace(stored_run.run.state, **changes))
    )


def with_result(stored_run, **changes):
    result = replace(stored_run.run.confirmation, **changes)
    return with_state(stored_run, confirmation=result, confirmations=(result,))


def told(stored_run, **context):
    return explain(stored_run, RunContext(latest=True, **context))


def status(root):
    return wordopt(root, "status", "--json").json


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_ending_has_its_own_words_and_step_in_every_view(tmp_path, ending):
    run_store = stored_run(tmp_path, ending)
    headline, command = TOLD[ending]
    lock = FileLock(tmp_path / "runs/run.lock") if ending == "running" else contextlib.nullcontext()
    with lock:
        screen = wordopt(tmp_path, "status", env={"COLUMNS": "80"}).out
        report = wordopt(tmp_path, "report", env={"COLUMNS": "80"}).out
        facts = wordopt(tmp_path, "report", "--markdown", "--json").json

    markdown = facts["markdown"]
    assert facts["ending"] == ending
    assert len(screen.splitlines()) <= 24
    for view in (screen, report):
        assert " ".join(view.split()).startswith(facts["summary"])
        assert view.startswith(headline)
        assert view.endswith(f"Next: {command}\n")
    assert markdown.startswith(f"**{headline}**")
    assert f"Run `{command.replace(' ', f' -C {tmp_path} ', 1)}" in markdown
    for view in (screen, report, markdown):
        assert not JARGON.findall(view)
        assert "Plugin art, on claude-haiku-4-5 through Claude Code 2.0.0, 2026-01-02:" in " ".join(
            view.split()
        )
        assert ("promote --approve" in view) == (ending == "confirmed")

    stored = run_store.load(run_store.latest())
    rehearsed = replace(stored, run=replace(stored.run, backend="rehearsal"))
    explanation = Explainer(run_store).of(rehearsed)
    assert explanation.rehearsal == REHEARSAL
    assert explanation.headline.endswith("(in a rehearsal).")
    assert not re.search(r"claude|\$", f"{explanation.lead} {explanation.about}", re.I)
    assert not re.search("Keep|merge", f"{explanation.next.advice} {explanation.next.command}")


def test_the_lead_gives_the_counts_before_and_after(tmp_path):
    assert told(run_that_ended(tmp_path, "confirmed")).lead == (
        "On 84 tasks that it had never seen, Claude used the skill on 39 of the 42 where it should "
        "(28 before), and on 1 of the 42 where it should not (1 before)."
    )


def test_the_lead_stays_true_with_models_errors_quality_rules_and_offers(tmp_path):
    def on_two_models(cells):
        return [replace(cell, model=model) for model in ("haiku", "opus") for cell in cells]

    before = on_two_models(cells_with(DESCRIPTION, 3, 1, 0))
    after = on_two_models(cells_with(GOOD, 3, 3, 0))
    after[0] = replace(after[0], verdict=Verdict("error", DID_NOT_ACT))
    after[1] = replace(after[1], verdict=Verdict("fail", WRONG_RESULT, acted=True, well=False))
    after[3] = replace(after[3], verdict=Verdict("pass", UNNEEDED_OFFER, acted=False, offered=True))
    stored_run = with_result(
        run_that_ended(tmp_path, "confirmed"),
        counts={"reserve": paired(PairedTable.of_cells(before, after))},
    )

    explanation = told(stored_run)

    assert explanation.lead == (
        "On 6 tasks that it had never seen, Claude used the skill in 5 of the 5 runs where it "
        "should (1 before), and in 0 of the 6 where it should not (0 before). "
        "Where it should, 4 of the 5 passed all of your checks (1 before). "
        "Where it should not, it offered to in 1 more (0 before)."
    )
    assert (explanation.headline, explanation.tone) == ("Better overall.", "warning")
    assert explanation.cautions == [
        "It got worse on requests that should not use the plugin: 5 of 6 runs on held-out tasks "
        "passed, down from 6. That could be chance."
    ]


def test_a_result_that_stored_no_counts_gives_its_rates(tmp_path):
    stored_run = with_result(run_that_ended(tmp_path, "confirmed"), counts={})
    stored_run = replace(stored_run, run=replace(stored_run.run, plugin="", uses="the plugin"))

    explanation = told(stored_run)

    assert explanation.lead == (
        "On tasks that it had never seen, Claude passed 93% of those where it should use the "
        "plugin (67% before), and 98% of those where it should not (98% before)."
    )
    assert explanation.about.startswith("On ")


@pytest.mark.parametrize(
    ("act", "noun"),
    [
        ({"skill": "draw"}, "the skill"),
        ({"agent": "painter"}, "the agent"),
        ({"mcp": "mcp__easel__paint"}, "the MCP tool"),
        ({"any": [{"skill": "draw"}, {"agent": "painter"}]}, "the plugin"),
        ({"wrote": "project/*.png"}, "the plugin"),
    ],
)
def test_what_is_used_is_named_only_if_it_is_one_thing(tmp_path, act, noun):
    make_workspace(tmp_path)
    write(tmp_path / "plugin/agents/painter.md", "---\nname: painter\ndescription: Paints.\n---\n")
    configure(tmp_path, "frozen/checker.yaml", act=act)
    assert what_is_used(Workspace(Snapshot.take(tmp_path))) == noun


def test_more_tasks_are_advised_only_if_they_could_settle_it(tmp_path):
    stored_run = run_that_ended(tmp_path, "inconclusive")
    assert "more held-out tasks could" in told(stored_run).search

    small = told(with_result(stored_run, interval=(-0.02, 0.05)))
    assert small.next.command == "wordopt show c2 --baseline"
    assert "would probably not help" in small.search
    assert told(with_result(stored_run, opening=3)).next.command == "wordopt draft --renew"
    assert told(with_result(stored_run, gain=0.0)).ending == "refused"


def test_a_stopped_run_goes_on_as_it_was_asked_to(tmp_path):
    stored_run = run_that_ended(tmp_path, "untested")
    asked = ConfirmRequest(Limits(until=100), "c1", 3, ["opus"])
    testing = with_state(stored_run, phase="confirm", confirm_request=asked)

    limited = told(with_state(testing, stop=Stop("limit", "time")))
    assert limited.headline == "Out of time."
    assert limited.next.command == "wordopt confirm --candidate c1 --reps 3 --models opus"
    killed = with_state(testing, stop=None)
    assert told(killed, now=99).next.command == "wordopt confirm --resume"
    assert told(killed, now=101).next.command == "wordopt confirm --resume --hours 1"
    assert explain(killed, RunContext()).next.command == f"wordopt confirm --resume --run {RUN}"


def test_a_branch_waits_until_it_is_merged_and_never_again(tmp_path):
    stored_run(tmp_path, "on_branch")
    _, *merge = shlex.split(status(tmp_path)["next"])
    commit = git(tmp_path, "rev-parse", BRANCH)
    git(tmp_path, "branch", "--delete", "--force", BRANCH)
    assert status(tmp_path)["next"] == "wordopt promote --approve"

    git(tmp_path, "branch", BRANCH, commit)
    git(tmp_path, *merge)
    assert status(tmp_path)["summary"].endswith("The plugin has this wording now.")
    edit(tmp_path / "plugin/skills/draw/SKILL.md", GOOD, "Paints.")
    assert status(tmp_path)["ending"] == "applied"


def test_the_log_marks_its_estimates(tmp_path):
    stored_run(tmp_path, "confirmed")
    log = wordopt(tmp_path, "log").out
    assert re.search(r"passed +estimate", log)
    assert re.search(r"c1 +2/4 +~50%", log)
    assert not JARGON.findall(log + wordopt(tmp_path, "runs").out)


@pytest.mark.parametrize("cause", ["error", "provider"])
def test_quoted_text_is_shown_as_typed_and_decides_nothing(tmp_path, cause):
    typed = "interrupted by the reserve at the cell limit: 3 cells, no room to improve the baseline"
    stored_run = with_state(
        run_that_ended(tmp_path, "interrupted"), stop=Stop(cause, message=typed)
    )

    explanation = told(stored_run)

    assert explanation.ending == {"error": "interrupted", "provider": "provider_stopped"}[cause]
    assert explanation.title.startswith("Stopped by")
    assert explanation.lead.startswith(f"It stopped while searching: {typed}.")


def test_a_wording_that_the_gate_quotes_is_shown_as_typed(tmp_path):
    run_store = stored_run(tmp_path, "held")
    typed = 'description copies the phrase "book the reserve for 2 cells" from a task'
    audit = Audit(run_store.record)
    cause = {"cause": "lint_fails", "facts": {"message": typed}}
    audit.append("decision", **asdict(audit.entries()[-1]) | {"causes": [cause]})

    assert status(tmp_path)["summary"].endswith(f"will not be applied: the lint fails: {typed}.")


def test_a_task_that_the_wording_fixed_is_not_said_to_fail_under_every_wording(workspace):
    store = stored_run(workspace, "confirmed")
    stored = store.load(store.latest())
    fixed = stored.run.confirmation.fixed[0]
    hopeless = dict.fromkeys([fixed, "x1", "x2"], SetAside())
    stored.run.state = stored.run.state.setting_aside(hopeless)
    told = [line for line in explain(stored, RunContext()).details if "Set aside" in line]
    assert len(told) == 1 and told[0].startswith("Set aside x1, x2, each because it fails")
