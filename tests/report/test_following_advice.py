"""Each ending is reached by running wordopt, and its advice is followed as it was printed."""

import html
import re
import shutil
from typing import get_args
from unittest import mock

import pytest

from optimizer.claude.loopback.server import Reply, say, use
from optimizer.commands.confirm.paired_cells import PairedCells
from optimizer.commands.draft import needs
from optimizer.commands.tune.tuner import Tuner
from optimizer.errors import Interrupted, LimitReached
from optimizer.measure.bench import Bench
from optimizer.report.command_prefix import from_a_clone, from_anywhere
from optimizer.report.endings import Ending
from optimizer.search.loop import Search
from optimizer.search.room import Room
from optimizer.store.held_out_uses import HeldOutUse, HeldOutUses, paid_uses
from optimizer.store.run_store import RunStore
from optimizer.workspace.kept_workspace import TunedFolder
from optimizer.workspace.lock import open_locked
from tests.commands.draft.test_drafter import TUNED, skill
from tests.commands.draft.test_screening import claude as drafting_claude
from tests.support import (
    DESCRIPTION,
    GOOD,
    SECRET,
    TUNING,
    edit,
    git,
    numbered_tasks,
    obedient,
    wordopt,
    write,
)
from tests.support.following import Reader, advised
from tests.support.github import FakeGitHub

SKILL = "plugin/skills/draw/SKILL.md"
LONG = DESCRIPTION + " It takes great care." * 3
CASES = {}


def follows(*endings):
    """The test fails unless `user.at` has found each of these endings."""

    def register(test):
        CASES.update(dict.fromkeys(endings, test))
        return pytest.mark.parametrize("user", [endings], ids=["-".join(endings)], indirect=True)(
            test
        )

    return register


def wants(task):
    return "picture" in task or '"draw"' in task


class Claude:
    """It drafts, offers `GOOD`, finds no fault in it, and calls the skill when `draws` says so."""

    def __init__(self):
        self.draws = lambda task, description: wants(task) and "picture" in description
        self.before_a_run = lambda task: None
        self._drafter = drafting_claude(None)

    def __call__(self, request):
        task = request.turns[0]
        if not request.is_agent:
            is_review = "[[ ## failures ## ]]" in task or (
                "general" in str(request.system) and "fair" in str(request.system)
            )
            return (obedient if is_review else self._drafter)(request)
        if trouble := self.before_a_run(task):
            return trouble
        name = next(name for name in request.skills if name.endswith("draw"))
        if not request.calls and self.draws(task, request.skills[name]):
            return Reply([use("Skill", skill=name)])
        return Reply([say("Done.")])


class User(Reader):
    def __init__(self, folder, model, place):
        self.claude = Claude()
        super().__init__(folder, model(self.claude)[0])
        self.place = place
        self.reached = set()

    def __call__(self, *arguments, code=0):
        return self.run(self.place, *arguments, code=code)

    def status(self):
        return self("status", "--json").json

    def at(self, ending, screen=None):
        """Gives the screen to follow, whose advice must be that of `status` too."""
        status = self.status()
        assert status["ending"] == ending, status["summary"]
        self.reached.add(ending)
        screen = screen or self("status")
        assert advised(screen) == status["next"]
        return screen

    def uses(self):
        return len(paid_uses(RunStore(self.place).record))

    def holds_out(self, tasks):
        shutil.rmtree(self.place / "reserve")
        for number, (task, positive) in enumerate(tasks.items()):
            polarity = "positive" if positive else "negative"
            write(self.place / f"reserve/r{number}.yaml", {"polarity": polarity, "task": task})
        self("lock")


@pytest.fixture
def user(request, workspace, model, tmp_path):
    made = User(tmp_path, model, workspace)
    yield made
    assert made.reached >= set(getattr(request, "param", ()))


@pytest.fixture
def winner(user, confirmed_once):
    """The user's workspace has a confirmed wording."""
    shutil.rmtree(user.place)
    shutil.copytree(confirmed_once, user.place)


@pytest.fixture(autouse=True)
def cheaply(monkeypatch):
    """With few drafts, and without asking the binary how much room its listing has."""
    monkeypatch.setattr(Tuner, "_room", lambda tuner: Room(tuner._workspace.baseline))
    monkeypatch.setattr(needs, "FULL_PAIRS", {needs.TUNING: 6, needs.HELD_OUT: 14})
    monkeypatch.setattr("optimizer.report.step_commands.DRAFT_PAIRS", 14)


def test_every_ending_has_a_case():
    assert set(CASES) == set(get_args(Ending))


@follows("out_of_money", "confirmed", "on_branch", "applied", "reverted")
def test_from_a_small_limit_to_a_merge_and_back(user):
    screen = user.at("out_of_money", user("tune", "--cells", 12, "-j", 1))
    while not screen.out.startswith("Better."):
        assert user.uses() == 0 and len(user.followed) < 4
        screen = user.follow(screen)
    assert user.verbs()[0] == "tune --resume --cells 24"
    if advised(screen).endswith("promote"):
        screen = user.follow(screen)
    screen = user.follow(user.at("confirmed", screen))
    user.follow(user.at("on_branch", screen))
    assert GOOD in (user.place / SKILL).read_text()
    assert "The last 7 days" in user.follow(user.at("applied")).out

    user("revert")
    user.follow(user.at("reverted"))
    assert GOOD not in (user.place / SKILL).read_text()
    assert user.follow(user.at("reverted")).out.startswith("Plan:")
    assert user.uses() == 1


@follows("interrupted", "running", "provider_stopped")
def test_a_run_that_stopped_goes_on(user, monkeypatch):
    gather = Bench.gather
    seen = []

    def looks_and_interrupts(bench, requests):
        seen.append(RunStore(user.place).is_running())
        raise Interrupted("interrupted")

    with monkeypatch.context() as patch:
        patch.setattr(Bench, "gather", looks_and_interrupts)
        stopped = user("tune", "--cells", 60, code=130)
    assert seen == [True]
    screen = user.at("interrupted")

    def looks(bench, requests):
        monkeypatch.setattr(Bench, "gather", gather)
        assert user.follow(user.at("running")).out.startswith("Still running.")
        return gather(bench, requests)

    monkeypatch.setattr(Bench, "gather", looks)
    user.claude.before_a_run = lambda _: Reply(status=401, message="invalid x-api-key")
    user.follow(screen, code=3)
    screen = user.at("provider_stopped")
    user.follow(screen, code=3)
    user.claude.before_a_run = lambda _: None
    user.at("confirmed", user.paste(re.search("To go on: (.*)", stopped.err)[1]))
    assert len(user("runs", "--json").json["runs"]) == 1
    assert user.verbs()[-2] == "tune --resume"


def test_a_run_that_cannot_be_resumed_is_started_again(user):
    user.at("out_of_money", user("tune", "--cells", 12, "-j", 1))
    write(user.place / "scenarios/more.yaml", {"polarity": "negative", "task": "Book a ferry."})
    user.follow(user.follow(user("status")))
    assert user.verbs() == ["lock", "tune --cells 24"]
    assert len(user("runs", "--json").json["runs"]) == 2


@follows("measured")
def test_a_grid_leads_to_a_plan(user):
    user("grid", "--cells", 20)
    assert user.follow(user.at("measured")).out.startswith("Plan:")


@follows("already_good")
def test_a_good_wording_gets_more_tasks_and_then_a_search(user):
    user.claude.draws = lambda task, _: wants(task)
    drafted = user.follow(user.at("already_good", user("tune", "--cells", 60)))
    assert not re.search(r"Drafted 0 tuning", drafted.out)
    assert user.follow(user.follow(drafted)).out.startswith("Plan:")
    assert user.verbs() == ["draft", "lock", "tune --plan"]


def test_a_full_set_is_not_drafted_for(user, monkeypatch):
    monkeypatch.setattr("optimizer.report.workspace_now.FULL_TUNING_PAIRS", len(TUNING) // 2)
    user.claude.draws = lambda task, _: wants(task)
    edit(user.place / SKILL, DESCRIPTION, LONG)
    planned = user.follow(user.at("already_good", user("tune", "--cells", 60)))
    assert user.verbs() == ["tune --shorten --plan"] and planned.out.startswith("Plan:")


def test_a_short_wording_is_not_sent_to_be_shortened_and_costs_nothing_if_it_is(user, tmp_path):
    user.place = skill(tmp_path / "draw")
    edit(user.place / "SKILL.md", TUNED, "Draws.")
    assert "nothing to shorten" in user("tune", "--shorten", "--usd", 5, code=2).err
    assert not list((tmp_path / "state").rglob("tasks.csv"))

    user.claude.draws = lambda task, _: wants(task)
    assert user.follow(user.at("already_good", user("tune", "--usd", 5))).out.startswith("same")


@follows("never_called")
def test_a_skill_that_is_never_called_shows_why(user):
    user.claude.draws = lambda *_: False
    assert "did not act" in user.follow(user.at("never_called", user("tune", "--cells", 80))).out


@follows("no_gain")
def test_with_no_gain_it_shows_what_still_fails(user):
    user.claude.draws = lambda task, _: "heron" in task
    shown = user.follow(user.at("no_gain", user("tune", "--cells", 200))).out
    failing = [task for task, positive in TUNING.items() if positive and "heron" not in task]
    assert failing and all(f"did not act: “{task}”" in shown for task in failing)
    assert "heron" not in shown


@follows("untested")
def test_an_untested_wording_is_tested_and_then_reviewed(user):
    screen = user.follow(user.at("untested", user("tune", "--cells", 60, "--no-confirm")))
    user.at("confirmed", user.follow(user.at("confirmed", screen)))
    assert user.verbs() == ["confirm", "promote"]
    assert user.status()["next"].endswith("promote --approve")


@follows("too_few_tasks")
def test_too_few_tasks_are_added_to_and_each_step_gives_the_next(user):
    user.holds_out(numbered_tasks("few", 1, 1))
    screen = user.at("too_few_tasks", user("tune", "--cells", 60))
    assert "--approve" not in screen.out
    assert advised(user("promote")) == advised(screen)
    user.at("confirmed", user.follow(user.follow(user.follow(screen))))
    assert [verb.split()[0] for verb in user.verbs()] == ["draft", "lock", "confirm"]


@follows("inconclusive")
def test_what_could_be_chance_is_settled_on_new_tasks(user):
    def only_some(task, description):
        is_lost = SECRET in task and not re.search("alder|birch|cedar", task)
        return wants(task) and "picture" in description and not is_lost

    user.claude.draws = only_some
    screen = user.at("inconclusive", user("tune", "--cells", 60))
    user.at("confirmed", user.follow(user.follow(user.follow(screen))))
    assert user.uses() == 2


@follows("tasks_used_up")
def test_used_up_tasks_are_renewed(user):
    store = RunStore(user.place)
    uses = HeldOutUses(open_locked(user.place), store.record, store.ledger, rehearsal=False)
    for number in (1, 2, 3):
        uses.save(HeldOutUse(f"earlier-{number}", number, uses.tasks))
    screen = user.at("tasks_used_up", user("tune", "--cells", 60))
    user.at("confirmed", user.follow(user.follow(user.follow(screen))))
    assert user.verbs() == ["draft --renew", "lock", "confirm"]


@follows("refused")
def test_a_refused_edit_is_shown_and_cannot_be_approved(user):
    def only_in_the_search(task, description):
        return wants(task) and "picture" in description and SECRET not in task

    user.claude.draws = only_in_the_search
    shown = user.follow(user.at("refused", user("tune", "--cells", 60))).out
    assert "any picture" in shown and "fixed" in shown.lower()
    approved = user.at("refused", user("promote", "--approve")).out
    assert "nothing was applied" in approved.lower() and "dry run" not in approved
    assert "sandbox" not in git(user.place, "branch")


@follows("worse")
def test_a_worse_edit_is_shown(user):
    user.claude.draws = lambda task, text: wants(task) and ("picture" in text) != (SECRET in task)
    assert "any picture" in user.follow(user.at("worse", user("tune", "--cells", 60))).out


@follows("held")
def test_a_wording_that_is_held_back_leads_to_a_new_search(user, winner):
    edit(user.place / SKILL, DESCRIPTION, "Makes other things.")
    assert advised(user("status")).endswith(" tune --plan")
    assert user.follow(user.at("held", user("promote", "--approve"))).out.startswith("Plan:")


@follows("rejected")
def test_a_rejected_wording_leads_to_a_new_search(user, winner):
    wordopt(user.place, "review", typed="r\n", env=user.env)
    assert user.follow(user.at("rejected")).out.startswith("Plan:")


def test_a_search_that_was_cut_off_goes_on_before_any_test(user, monkeypatch):
    """Its runs turn out dearer than planned, so the limit also ends the check of its best."""
    with monkeypatch.context() as patch:
        patch.setattr(Search, "run", cut_short(Search.run))
        patch.setattr(PairedCells, "measure", mock.Mock(side_effect=LimitReached("cells")))
        screen = user.at("out_of_money", user("tune", "--cells", 60))
    assert (user.status()["best"], user.uses()) == ("c1", 0)
    assert "only the test" not in screen.out
    user.at("confirmed", user.follow(screen))
    assert (user.verbs(), user.uses()) == (["tune --resume --cells 120"], 1)


def test_a_test_that_has_begun_is_finished_with_no_further_use(user, monkeypatch):
    gather = Bench.gather

    def limited(bench, requests):
        if any(SECRET in each.task.text for each in requests):
            raise LimitReached("cells")
        return gather(bench, requests)

    with monkeypatch.context() as patch:
        patch.setattr(Bench, "gather", limited)
        patch.setattr(Search, "run", cut_short(Search.run))
        screen = user.at("out_of_money", user("tune", "--cells", 60))
    assert user.uses() == 1
    user.at("confirmed", user.follow(screen))
    assert (user.verbs(), user.uses()) == (["confirm"], 1)


def cut_short(run):
    def search(self):
        run(self)
        raise LimitReached("cells")

    return search


def test_a_weak_wording_from_a_short_search_leads_to_a_longer_one(user, monkeypatch):
    user.claude.draws = lambda task, text: wants(task) and "picture" in text and SECRET not in task
    with monkeypatch.context() as patch:
        patch.setattr(Search, "run", cut_short(Search.run))
        screen = user.at("refused", user("tune", "--cells", 60))
    again = user.at("refused", user.follow(screen))
    assert (user.verbs(), user.uses()) == (["tune --cells 120"], 1)
    assert " show " in advised(again)


def test_a_kept_workspace_gets_its_test_from_a_higher_limit(user, tmp_path):
    user.place = skill(tmp_path / "draw")
    user.claude.draws = lambda task, text: wants(task) and (text != TUNED or len(task) % 3 == 0)
    screen = user.at("too_few_tasks", user("tune", "--usd", 0.6))
    assert "--approve" not in screen.out and "lock" not in screen.out
    screen = user.follow(user.at("confirmed", user.follow(screen)))
    assert GOOD in (user.place / "SKILL.md").read_text()
    user.follow(user.at("applied", screen))
    assert [verb.split()[0] for verb in user.verbs()] == ["tune", "promote", "monitor"]


def test_a_shortening_keeps_its_aim_and_gets_the_tasks_that_its_margin_needs(user, tmp_path):
    user.claude.draws = lambda task, _: wants(task)
    edit(user.place / SKILL, DESCRIPTION, LONG)
    git(user.place, "commit", "--all", "--message", "Say more")
    user.holds_out(numbered_tasks("few", 1, 1))
    short = write(tmp_path / "description.md", "Draws.")
    aim = "--shorten", "--margin", 0.3
    screen = user("tune", *aim, "--cells", 60, "--try", short)
    tested = user.follow(user.follow(user.follow(user.at("too_few_tasks", screen))))
    assert user.at("confirmed", tested).out.startswith("Shorter, and no worse")
    user("promote")
    wordopt(user.place, "review", typed="r\n", env=user.env)
    assert "a loss of 30 points" in user.follow(user.at("rejected")).out
    assert user.verbs()[-1] == "tune --shorten --margin 0.3 --plan"


def test_an_edit_is_applied_from_anywhere_unless_the_critic_doubts_it(user, winner, monkeypatch):
    mine = write(user.folder / "description.md", "Sketches any picture.")
    applied = user.follow(user("promote", "--try", mine.name))
    assert "Sketches" in git(user.place, "show", applied.out.split()[-1])

    write(mine, "Paints any picture.")
    monkeypatch.setattr("optimizer.report.next_step.LOW_CRITIC", 1.5)
    assert advised(user("promote", "--try", mine.name)).endswith(f"promote --try {mine}")


def test_each_shared_text_names_its_folder_but_not_the_home_folder(user, winner, tmp_path):
    user.env["HOME"] = str(tmp_path)
    page, note, body = (tmp_path / name for name in ("page.html", "note.md", "body.md"))
    user("report", "--html", page, "--note", note)
    user("report", "--markdown", body)
    for text in (html.unescape(page.read_text()), note.read_text(), body.read_text()):
        assert tmp_path.name not in text
        (command,) = set(re.findall(r"wordopt -C ~/'my работа' promote[^<`]*", text))
    user.at("on_branch", user.paste(command))


def test_a_pull_request_has_one_step_and_no_path_of_this_machine(user, winner, tmp_path):
    user.env |= (github := FakeGitHub(tmp_path / "github", user.place)).env
    user.env["FAKE_GH_EXIT"] = "4"
    failed = user("promote", "--approve", "--pr")
    del user.env["FAKE_GH_EXIT"]
    opened = user.follow(failed)
    (request,) = github.requests
    assert advised(opened) == f"gh pr view --web {request['url']}"
    assert re.findall("`((?:gh|git|wordopt) .*?)`", request["body"]) == [
        f"gh pr merge {request['head']}"
    ]
    assert str(tmp_path) not in request["body"]


@pytest.mark.parametrize(("folder", "start"), [("", "wordopt"), ("a b", "wordopt -C 'a b'")])
def test_a_clone_is_told_the_path_from_its_top(tmp_path, folder, start):
    assert from_a_clone("wordopt", tmp_path / folder, tmp_path) == start


def test_a_workspace_for_personal_skills_is_not_named_after_the_user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "alice"))
    assert "alice" not in from_anywhere("wordopt", TunedFolder(tmp_path / "alice").workspace)


def test_a_new_workspace_leads_through_its_tasks_to_a_run(user, tmp_path):
    plugin = skill(tmp_path / "draw")
    made = wordopt(tmp_path, "init", "night", "--plugin", plugin, env=user.env)
    locked = user.follow(user.follow(made))
    assert user.verbs() == ["draft", "lock"] and advised(locked).endswith(" tune --rehearse")


def test_a_rehearsal_in_a_skill_s_folder_leads_to_the_price_of_a_real_run(user, tmp_path):
    user.place = skill(tmp_path / "draw")
    planned = user.follow(user("tune", "--rehearse", "--cells", 20)).out
    assert user.verbs() == ["tune --plan"] and re.search(r"Plan: about \$", planned)
    limit = re.fullmatch(r"To start, .* --usd (\d+)\.", planned.splitlines()[-1])[1]
    assert user("tune", "--plan", "--usd", limit, "--json").json["usd_to_test"] is None
