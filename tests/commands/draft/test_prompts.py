"""What the drafter and the labeller are shown, and what is kept of a written task."""

import json
from dataclasses import replace

import pytest

from optimizer.checker.facts import states_fact
from optimizer.claude.stand_in.agent import StandIn
from optimizer.commands.draft import prompts
from optimizer.commands.draft.drafter_input import SURROUNDING_CHARACTERS, DrafterInput
from optimizer.commands.shared.yaml_key import set_key
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace
from tests.support import wordopt, write

PLAIN = DrafterInput({"keep": "Keeps notes."}, {}, [])
WITH_FACTS = replace(PLAIN, matches_facts=True, runs_to_the_end=True)
SAID = "Turns out Acme's API v2.1 caps pages at 50."
FACT = "Acme's API v2.1 gives at most 50 items a page."


def written(drafter_input, skill="keep", **item):
    order = prompts.WantedTask(prompts.TaskKind("kind", "About.", skill), prompts.STYLES[0])
    reply = json.dumps({"n": 1, "task": SAID, **item})
    tasks = prompts.write(lambda _: reply, "Goal.", drafter_input, ["keep"], [order], [])
    return next((Task(id="t", polarity="positive", **each.fields) for _, each in tasks), None)


def test_both_see_the_stores_and_the_fixture_but_not_the_wording_in_them(workspace):
    wording = next(iter(Workspace(Snapshot.take(workspace)).baseline.values()))
    write(workspace / "frozen/vault/known.md", f"Rsync minds the slash. {wording}")
    write(workspace / "frozen/vault/a-long.md", "long " * 20_000)
    write(workspace / "frozen/fixtures/shop/README.md", "Prices are in pence.")
    write(workspace / "reserve/fixtures/shop/README.md", "Sealed.")
    set_key(workspace / "wordopt.yaml", "fixture", "shop")
    with (workspace / "wordopt.yaml").open("a") as config:
        config.write("stores: {vault: {seed: frozen/vault}}\n")
    shown = DrafterInput.of(Workspace(Snapshot.take(workspace)))
    assert sum(map(len, shown.surroundings.values())) == SURROUNDING_CHARACTERS
    sent = []

    def ask(prompt):
        sent.append(prompt.user)
        return ""

    prompts.write(ask, "Goal.", shown, list(shown.skills), [], [], missed=["A missed one."])
    prompts.label(ask, "Goal.", shown, list(shown.skills), ["A task."])
    assert "A missed one." in sent[0]
    for user in sent:
        assert "Rsync minds the slash." in user and "Prices are in pence." in user
        assert wording.rstrip(".") not in user and "Sealed" not in user


def test_keywords_are_literal_and_come_from_the_task():
    task = written(WITH_FACTS, fact=FACT, keywords=["v2.1", "50", "items", "(", 7])
    assert states_fact("Pages of V2.1 hold 50.", task) and states_fact(FACT, task)
    assert not states_fact("Pages of v231 hold 50.", task)
    assert written(WITH_FACTS, fact=FACT, keywords=["Acme"]).keywords == ()


def test_a_positive_needs_a_fact_only_where_a_rule_would_pass_anything_without_one():
    assert written(WITH_FACTS) is None
    assert written(WITH_FACTS, skill=None, fact=FACT).fact == ""
    assert written(PLAIN, fact=FACT).fact == ""
    assert written(replace(PLAIN, judges_facts=True), fact=FACT).fact == FACT


def test_an_earlier_turn_is_kept_only_where_cells_run_to_the_end():
    assert written(WITH_FACTS, fact=FACT, before="Sort this.").turns == ("Sort this.", SAID)
    assert written(WITH_FACTS, fact=FACT, before="/clear") is None
    assert written(PLAIN, before="Sort this.").messages == (SAID,)


@pytest.mark.parametrize(
    ("drafter_input", "item", "fixture"),
    [
        (PLAIN, {"files": False}, "empty"),
        (PLAIN, {"files": True}, None),
        (PLAIN, {}, None),
        (PLAIN, {"files": False, "task": "Fix src/cart.py."}, None),
        (replace(PLAIN, has_fixture=True), {"files": False}, None),
    ],
)
def test_no_project_is_asked_for_if_a_task_plainly_needs_none(drafter_input, item, fixture):
    assert written(drafter_input, **item).fixture == fixture


def test_drafted_positives_are_saved_with_their_facts(workspace, model):
    write(
        workspace / "frozen/checker.yaml",
        "act: {skill: draw}\nquality: {wrote: project/*.md, states_fact: true}\n",
    )
    flags = ("--pairs", "2", "--reserve-pairs", "0")
    wordopt(workspace, "draft", *flags, env=model(StandIn())[0])
    tasks = Workspace(Snapshot.take(workspace)).tuning_tasks
    drafts = [task for task in tasks if task.model_written]
    assert len(drafts) == 4 and all(bool(task.fact) == task.positive for task in drafts)
