"""A winner that gains on average and breaks one skill."""

import json
from unittest import mock

import pytest

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.commands.ci_schedule import needs_pull_request
from optimizer.errors import LimitReached
from optimizer.measure.bench import Bench
from optimizer.store.run_store import RunStore
from tests.support import SECRET, believing, git, proposer, wordopt, write

MENDED = ["alder", "birch", "cedar", "damson", "elm"]
SKILLS = [*MENDED, "fir"]


def skill(name, description):
    return f"---\nname: {name}\ndescription: {description}\n---\n\nDo it.\n"


def respond(request):
    """It calls the first skill whose description has the task's tree."""
    if not request.is_agent:
        return believing(None)(request)
    tree = request.turns[0].split()[-1]
    for name in SKILLS:
        if not request.calls and tree in request.skills[f"wood:{name}"]:
            return Reply([use("Skill", skill=f"wood:{name}")])
    return Reply([say("Done.")])


def tuned(library, root, edits):
    write(root / "plugin/.claude-plugin/plugin.json", {"name": "wood", "version": "1.0.0"})
    surfaces = {}
    for name in SKILLS:
        file = f"skills/{name}/SKILL.md"
        write(root / "plugin" / file, skill(name, "Cuts fir." if name == "fir" else "Cuts."))
        surfaces[f"{name}-description"] = {"kind": "description", "file": file}
    config = {"plugin": "plugin", "models": ["haiku"], "reps": 1, "surfaces": surfaces}
    write(root / "wordopt.yaml", config)
    write(root / "frozen/checker.yaml", {"act": {"skill": SKILLS}})
    for folder, word, each in (("scenarios", "Saw", 1), ("reserve", SECRET, 2)):
        for name in [*SKILLS, "tax", "rent", "mail", "soup"]:
            for number in range(each):
                id = f"{folder[0]}{name}{number}"
                task = {"polarity": "negative", "task": f"{word} {id}a {id}b {name}"}
                if name in SKILLS:
                    task |= {"polarity": "positive", "expect_skill": name}
                write(root / folder / f"{id}.yaml", task)
    library.lock(root)
    library.check(root)
    git(root, "init", "--initial-branch=main")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Start")
    wording = {f"{name}-description": f"Cuts {name}." for name in MENDED}
    wording |= {f"{name}-description": text for name, text in edits.items()}
    entry = root.parent / "mine"
    for surface, text in wording.items():
        write(entry / f"{surface}.md", text)
    command = proposer(root.parent, "Cuts wood.", surface="elm-description")
    return library.tune(root, cells=200, try_=[entry], proposer_cmd=command)


@pytest.mark.parametrize(
    ("edits", "taker"),
    [({"fir": "Cuts."}, None), ({"alder": "Cuts alder and fir."}, "alder")],
    ids=["killed", "taken"],
)
def test_a_winner_that_breaks_a_skill_names_it(library, pay, tmp_path, edits, taker):
    pay(respond)
    root = tmp_path / "workspace"
    result = tuned(library, root, edits)
    assert result.verdict == "confirmed"
    skills = result.confirmation.skills
    fir = skills["fir"]
    assert (fir.state, fir.tasks, fir.before, fir.after) == ("harmed", 3, fir.runs, 0)
    assert fir.taken_by == ({taker: fir.runs} if taker else {})
    for name in MENDED:
        mended = skills[name]
        assert (mended.state, mended.before, mended.after) == ("clear", 0, mended.runs)
    assert result.summary.startswith(
        "Better overall, but it harms fir. Chance alone would seldom do such harm. It harms fir: "
    )
    if taker:
        assert "on 12 of the 12 where it should (2 before)" in result.summary
        assert "right one on 10 (2 before), another of the plugin's on 2 (0" in result.summary
    else:
        assert "on 10 of the 12 where it should (2 before)" in result.summary
    assert result.promotion.decision == "preview"
    assert "it harms fir" in result.promotion.reasons
    assert not needs_pull_request(RunStore(root), result.stored_run.run)

    page = tmp_path / "report.html"
    wordopt(root, "report", "--html", page)
    shown = wordopt(root, "report").out + wordopt(root, "status").out
    assert f"0 of {fir.runs}" in shown
    assert "should use it 1 of 6 5 of 6" in " ".join(shown.split())
    assert f"<td>0 of {fir.runs}</td>" in page.read_text()
    for view in (shown, page.read_text()):
        assert "--approve" not in view
        assert SECRET not in view
    assert SECRET not in json.dumps(wordopt(root, "status", "--json").json)


def test_an_edit_that_gains_overall_and_breaks_a_skill_is_refused(library, pay, tmp_path):
    pay(respond)
    root = tmp_path / "workspace"
    tuned(library, root, {})
    mine = write(tmp_path / "alder-description.md", "Cuts alder and fir.")
    result = library.promote(root, approve=True, try_=mine)
    assert result.recheck.skills["fir"].state == "harmed"
    assert (result.decision, result.applied) == ("discard", False)
    assert result.reasons == ("it harms fir",)
    assert result.explanation.headline == "Edited, and it harms fir."
    assert "its place was taken by alder" in result.explanation.lead
    assert "--approve" not in result.explanation.next.command


def test_a_guard_that_was_cut_short_holds_the_wording_until_confirm_ends_it(library, pay, tmp_path):
    root = tmp_path / "workspace"
    gather = Bench.gather

    def without_repeats(bench, requests):
        if any(request.rep > 1 and SECRET in request.task.text for request in requests):
            raise LimitReached("cells")
        return gather(bench, requests)

    def lost_when_held_out(request):
        is_lost = request.is_agent and SECRET in request.turns[0] and "fir" in request.turns[0]
        if is_lost and "alder" in request.skills["wood:alder"]:
            return Reply([say("Done.")])
        return respond(request)

    pay(lost_when_held_out)
    with mock.patch.object(Bench, "gather", without_repeats):
        result = tuned(library, root, {})
    assert result.confirmation.skills["fir"].state == "unsettled"
    assert result.promotion.reasons[0].startswith("harm to fir was not ruled out")
    assert result.explanation.next.command.endswith(" confirm")

    library.confirm(root, cells=60)
    ended = library.status(root).confirmation
    assert (ended.skills["fir"].state, ended.opening) == ("harmed", 1)
    assert ended.confidence == result.confidence


def test_a_guard_whose_repeats_all_end_in_errors_is_given_up(library, pay, tmp_path):
    met = set()

    def lost_and_then_refused(request):
        task = request.turns[0]
        is_new = request.is_agent and "alder" in request.skills["wood:alder"]
        if not (is_new and SECRET in task and "fir" in task):
            return respond(request)
        is_repeat = task in met
        met.add(task)
        return Reply([say("No.")], stop_reason="refusal" if is_repeat else None)

    pay(lost_and_then_refused)
    result = tuned(library, tmp_path / "workspace", {})
    fir = result.confirmation.skills["fir"]
    assert (result.verdict, fir.state, fir.given_up) == ("confirmed", "unsettled", True)
    assert result.explanation.next.step == "weigh_harm"
    assert "could settle" not in result.explanation.search
