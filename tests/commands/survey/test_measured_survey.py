"""The measured survey, paid for on loopback, and the workspace that takes it over."""

import json
import shlex
from collections import Counter
from pathlib import Path

import pytest

from optimizer.claude.loopback.server import Reply, say, serve, use
from optimizer.claude.stand_in.agent import StandIn
from optimizer.files.tree import read_tree
from optimizer.files.words import words
from optimizer.store.ledger import Ledger
from optimizer.store.models import wording_id
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import edit, paying, proposer, wordopt, write
from tests.support.layouts import MANIFEST, MARKETPLACE, lay_out

SECRET = "Zygomorphic wording under test"
BODIES = {
    "art:draw": "Sketch portraits with charcoal, crayon and pencil.",
    "food:bake": "Knead sourdough with flour, yeast and salt.",
    "food:brew": "Steep oolong with kettle, strainer and teapot.",
}


def market(root):
    for name, body in BODIES.items():
        plugin, skill = name.split(":")
        text = f"---\ndescription: {SECRET} for {skill}.\n---\n\n{SECRET} for {skill}. {body}\n"
        lay_out(root / plugin, {MANIFEST: {"name": plugin}, f"skills/{skill}/SKILL.md": text})
    entries = [{"name": name, "source": f"./{name}"} for name in ("art", "food")]
    write(root / MARKETPLACE, {"name": "shop", "owner": {"name": "me"}, "plugins": entries})
    return root


class Claude:
    """It gives `draw` every task of `bake`, and is otherwise right. The stand-in drafts."""

    def __init__(self):
        self.prompts = []
        self.runs = []
        self.trouble = lambda task: None
        self.drafter = StandIn()

    def __call__(self, request):
        task = request.turns[-1]
        if not request.is_agent:
            self.prompts.append(task)
            return self.drafter(request)
        if request.calls:
            return Reply([say("Done.")])
        if trouble := self.trouble(task):
            return trouble
        self.runs.append((task, request.model, list(request.skills)))
        for word, skill in (("draw", "art:draw"), ("bake", "art:draw"), ("brew", "food:brew")):
            if word in words(task):
                return Reply([use("Skill", skill=skill)])
        return Reply([say("Done.")])


class Shop:
    def __init__(self, root, url, claude):
        self.root = root
        self.claude = claude
        self.env = paying(url) | {"XDG_STATE_HOME": str(root / "state")}
        self.market = market(root / "my market")

    def __call__(self, *arguments, **options):
        return wordopt(self.root, *arguments, "--json", env=self.env, **options).json

    def survey(self, *flags, **options):
        return self("survey", "--plugin", self.market, "--jobs", "1", *flags, **options)

    def start(self, target):
        """The survey's command, less the drafting."""
        return self(*(each for each in shlex.split(target["command"])[1:] if each != "--draft"))


@pytest.fixture
def shop(tmp_path):
    claude = Claude()
    with serve(claude) as url:
        yield Shop(tmp_path, url, claude)


def rates(result, key="recall"):
    return {
        each["name"]: each[key] and (each[key]["count"], each[key]["of"])
        for each in result["skills"]
    }


def target(result, skill):
    return next(each for each in result["targets"] if each["skill"] == skill)


def opened(root):
    return Workspace(Snapshot.take(Path(root)))


def test_it_finds_who_takes_whose_tasks_and_stops_when_all_is_clear(shop):
    before = read_tree(shop.market)
    result = shop.survey("--usd", "50")
    assert result["measured"]["stopped"] == "clear"
    assert rates(result) == {"art:draw": (11, 11), "food:bake": (0, 11), "food:brew": (11, 11)}
    assert rates(result, "false_fires")["art:draw"] == (11, 33)
    assert [(each["skill"], each["taken_by"]) for each in result["confusions"]] == [
        ("food:bake", "art:draw")
    ]
    assert {each["skill"] for each in result["targets"]} == {"art:draw", "food:bake"}
    assert max(Counter(task for task, _, _ in shop.claude.runs).values()) == 1
    assert len({model for _, model, _ in shop.claude.runs}) == 2
    assert any("sourdough" in prompt for prompt in shop.claude.prompts)
    assert not any("ygomorphic" in prompt for prompt in shop.claude.prompts)
    assert read_tree(shop.market) == before

    again = shop.survey("--usd", "50")
    assert (again["measured"]["usd"], again["skills"]) == (0, result["skills"])


def test_grid_and_tune_find_the_surveys_runs_after_its_command(shop):
    result = shop.survey("--cells", "25", "--models", "haiku")
    surveyed = {task for task, _, _ in shop.claude.runs}
    listing = shop.claude.runs[0][2]
    made = shop.start(target(result, "food:bake"))
    workspace = opened(shop.root / made["workspace"])
    assert {task.text for task in workspace.tuning_tasks} <= surveyed
    positives = [task for task in workspace.tuning_tasks if task.positive]
    assert len(positives) == rates(result)["food:bake"][1]
    # A run that ended at a rival's call does not show whether `bake` would have come next.
    assert (made["reserve"], made["surveyed"]["cells"]) == (0, made["scenarios"] - len(positives))

    shop.claude.runs.clear()
    inside = ("-C", workspace.root)
    flags = ("--models", "haiku", "--reps", "1")
    grid = shop(*inside, "grid", *flags)
    assert grid["score"] == 0.5
    assert sorted(task for task, _, _ in shop.claude.runs) == sorted(
        task.text for task in positives
    )
    assert shop.claude.runs[0][2] == listing

    made = shop.start(target(result, "art:draw"))
    assert made["surveyed"]["cells"] == made["scenarios"]
    inside = ("-C", made["workspace"])
    shop(*inside, "draft", "--pairs", "0", "--reserve-pairs", "4")
    shop(*inside, "lock", "--reason", "drafted")
    held_out = opened(shop.root / made["workspace"]).held_out
    assert held_out and surveyed.isdisjoint(task.text for task in held_out)
    offer = proposer(shop.root, "Draws.", surface="draw-description")
    tuned = shop(*inside, "tune", *flags, "--cells", "12", "--proposer-cmd", offer, code=None)
    ledger = Ledger(shop.root / made["workspace"])
    run = ledger.runs()[-1]
    baseline = wording_id(ledger.candidates(run.id)[0].wording)
    cells = [cell for cell in ledger.cells(run) if cell.wording == baseline and cell.rep == 1]
    assert cells, tuned
    assert not any(ledger.was_charged(run.id, "cell", cell.key) for cell in cells)


def test_an_edit_keeps_the_tasks_and_the_runs_that_still_hold(shop):
    result = shop.survey("--cells", "25")
    first = {task for task, _, _ in shop.claude.runs}
    edit(shop.market / "food/skills/brew/SKILL.md", "oolong", "espresso")
    made = shop.start(target(result, "food:bake"))
    assert made["surveyed"]["tasks"] > 0 and made["surveyed"]["cells"] == 0

    shop.claude.runs.clear()
    kept = {task for task in first if {"draw", "bake"} & set(words(task))}
    again = shop.survey("--cells", str(len(kept)))
    assert first.isdisjoint(task for task, _, _ in shop.claude.runs)
    assert again["measured"]["cells"] > len(shop.claude.runs)


def test_errors_are_not_scored_and_a_stop_loses_nothing(shop):
    def refuse_the_ninth(task):
        if len(shop.claude.runs) >= 8:
            return Reply(status=402, message="Your credit balance is too low.")

    shop.claude.trouble = refuse_the_ninth
    stopped = shop.survey("--usd", "50", code=None)
    assert "no credit" in json.dumps(stopped)

    refusal = Reply([say("No.")], stop_reason="refusal")
    shop.claude.trouble = lambda task: "brew" in words(task) and refusal
    paid = Counter("brew" in words(task) for task, _, _ in shop.claude.runs)
    result = shop.survey("--cells", "20")
    assert max(Counter(task for task, _, _ in shop.claude.runs).values()) == 1
    assert rates(result)["food:brew"] == (paid[True], paid[True])
    assert any("could not be scored" in warning for warning in result["warnings"])


def test_it_stops_drafting_if_no_task_can_be_run(shop):
    stand_in = shop.claude.drafter

    def refuses_projects(request):
        asks_for_projects = "<requests_needing_projects>" in request.turns[-1]
        return Reply([say("I cannot.")]) if asks_for_projects else stand_in(request)

    shop.claude.drafter = refuses_projects
    assert "no usable project" in json.dumps(shop.survey("--usd", "50", code=1))
    assert sum("<orders>" in prompt for prompt in shop.claude.prompts) == 1
    assert not shop.claude.runs


def test_the_dollar_limit_covers_drafting_and_runs(shop):
    result = shop.survey("--usd", "0.45", "--models", "sonnet")
    measured = result["measured"]
    spend = Ledger(Path(measured["folder"])).query("SELECT kind, sum(usd) FROM spend GROUP BY kind")
    assert {kind for kind, _ in spend} == {"draft", "cell"}
    assert 0.45 >= sum(usd for _, usd in spend) == pytest.approx(measured["usd"])
    assert measured["stopped"] == "the dollar limit is reached"


def test_a_rehearsals_tasks_reach_no_paid_run(shop):
    rehearsed = shop.survey("--rehearse", "--cells", "14")
    assert not shop.claude.prompts
    assert rehearsed["targets"][0]["command"].endswith(" --rehearse")
    init = (
        "init",
        "new",
        "--plugin",
        shop.market / "art",
        "--survey",
        rehearsed["measured"]["folder"],
    )
    assert "is a rehearsal" in json.dumps(shop(*init, "--draft", code=2))
    made = shop(*init, "--rehearse")
    assert "stand-in" in json.dumps(shop("-C", made["workspace"], "grid", code=1))
    assert not shop.claude.runs

    paid = shop.survey("--cells", "14")
    assert {task.labelled for task in opened(paid["measured"]["folder"]).tuning_tasks} == {"model"}


def test_a_failing_hook_costs_only_its_own_plugin(shop):
    hook = {"type": "command", "command": "echo no jq >&2; exit 1"}
    write(shop.market / "art/hooks/hooks.json", {"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    result = shop.survey("--cells", "14")
    assert rates(result)["art:draw"] is None and rates(result)["food:brew"]
    assert any("art was left out" in line and "no jq" in line for line in result["warnings"])


def test_folders_that_will_not_do(shop):
    inside = shop.survey("--usd", "1", "--dir", shop.market / "art/survey", code=2)
    assert "inside the plugin" in json.dumps(inside)
    surfaces = "{own: {kind: description, file: SKILL.md}}"
    write(shop.root / "paid/wordopt.yaml", f"plugin: mine\nsurfaces: {surfaces}\n")
    assert "would overwrite" in json.dumps(shop.survey("--usd", "1", "--dir", shop.root, code=2))
    no_survey = shop("init", "new", "--plugin", shop.market / "art", "--survey", ".", code=2)
    assert "holds no survey" in json.dumps(no_survey)
    assert not (shop.root / "new").exists()
