"""Drafting, against the stand-in's answers as a chatty model would spoil them."""

import itertools
import json
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from optimizer.claude.loopback.server import Reply, say
from optimizer.claude.stand_in.agent import StandIn
from optimizer.commands.shared.yaml_key import set_key
from optimizer.files.words import alike, fingerprint
from optimizer.workspace.lock import open_locked
from tests.support import TRIGGER_SETS, git, needs_trigger_sets, wordopt, write

TUNED = "Zanzibar pictures are made here."
BODY = "Sketch herons, boats and portraits in charcoal or ink."
GOAL = "Claude draws when a picture is wanted."


def skill(folder, name="draw", body=BODY):
    text = f"---\nname: {name}\ndescription: {TUNED}\n---\n\n{TUNED} {body}\n"
    return write(folder / "SKILL.md", text).parent


def text_of(reply):
    return reply.content[0]["text"]


def drafting(change=lambda request, text, call: text):
    """The stand-in as a paid model that writes a goal. `change` may spoil each answer."""
    stand_in = StandIn()
    calls = itertools.count()
    lock = threading.Lock()

    def respond(request):
        reply = stand_in(request)
        if request.is_agent:
            return reply
        text = re.sub(r'\{"goal": .*', json.dumps({"goal": GOAL}), text_of(reply))
        with lock:
            return Reply([say(change(request, text, next(calls)))])

    return respond


def chatty(request, text, call):
    lines = text.splitlines()
    if call % 7 == 0:
        return "I'm sorry, but I can't help with writing those."
    if call % 5 == 0:
        return text[: len(text) * 2 // 3]
    if "<orders>" in request.turns[-1]:
        first = json.loads(lines[0])["task"]
        lines[1:3] = [json.dumps({"n": 2, "task": f"{first}!"}), '{"n": 3, "task": null}']
    if "<requests>" in request.turns[-1]:
        lines[0] = '{"n": 1, "use": "unsure"}'
        lines = [line.replace('"none"', "null") for line in lines]
    return "Sure! Here they are [as asked]:\n```json\n[" + ",\n".join(lines) + "]\n```\nMore?"


@pytest.mark.usefixtures("small_sets")
def test_a_chatty_model_still_fills_both_sets_and_never_sees_the_wording(
    tmp_path, model, monkeypatch
):
    # One call at a time, so that the same batches are spoiled in every run.
    monkeypatch.setattr(
        "optimizer.commands.draft.drafter.ThreadPoolExecutor",
        lambda *_, **__: ThreadPoolExecutor(1),
    )
    env, requests = model(drafting(chatty))
    flags = ("--plugin", skill(tmp_path / "draw"), "--draft")
    done = wordopt(tmp_path, "init", "night", *flags, env=env)
    workspace = open_locked(tmp_path / "night")
    assert (len(workspace.tuning_tasks), len(workspace.held_out)) == (40, 60)
    assert workspace.config.goal == GOAL
    assert git(tmp_path / "night", "status", "--porcelain") == ""

    tasks = list(workspace.tasks.values())
    assert {each.labelled for each in tasks} == {"model"}
    assert {each.level for each in tasks} == {"L1", "L2", "L3"}
    prints = [fingerprint(each.text) for each in tasks]
    assert not any(alike(*pair) for pair in itertools.combinations(prints, 2))

    sent = json.dumps([request.body for request in requests if not request.is_agent])
    assert "Zanzibar" not in sent and "charcoal" in sent
    assert done.err.index("about $") < done.err.index("drafting: ")
    assert re.search(r"[1-9]\d*% were dropped", done.out)
    shown = " ".join((done.out + done.err).split())
    assert sum(each.text in shown for each in workspace.tuning_tasks) in (10, 11)  # A canary.
    assert not any(each.text in shown for each in workspace.held_out)


def test_the_label_is_blind_and_a_task_that_it_disputes_is_dropped(workspace, model):
    def contrary(request, text, _):
        if "<requests>" not in request.turns[-1]:
            return text
        tasks = json.loads(re.search(r"(?s)<requests>(.*)</requests>", request.turns[-1])[1])
        labels = [json.loads(line) for line in text.splitlines()]
        for label in labels:
            if "?" in tasks[str(label["n"])]:
                label["use"] = "none" if label["use"] == "draw" else "draw"
        return json.dumps(labels)

    env, requests = model(drafting(contrary))
    flags = ("--pairs", "10", "--reserve-pairs", "10", "--json")
    result = wordopt(workspace, "draft", *flags, env=env).json
    assert (result["scenarios"], result["reserve"]) == (20, 20)
    assert 0 < result["dropped"] < 0.4
    wordopt(workspace, "lock")
    drafts = [each for each in open_locked(workspace).tasks.values() if each.model_written]
    assert not any("?" in each.text for each in drafts)
    labelling = [each.turns[-1] for each in requests if "<requests>" in each.turns[-1]]
    assert not any(each.kind in prompt for each in drafts for prompt in labelling)


def test_every_skill_is_covered_in_both_sets_and_many_skills_get_more_tasks(tmp_path):
    names = [f"craft{letter}" for letter in "abcdefghijkl"]
    for name in names:
        skill(tmp_path / "kit/skills" / name, name)
    write(tmp_path / "kit/.claude-plugin/plugin.json", {"name": "kit"})
    wordopt(tmp_path, "init", "night", "--plugin", "kit")
    wordopt(tmp_path / "night", "draft", "--pairs", "12", "--rehearse")
    wordopt(tmp_path / "night", "lock")
    workspace = open_locked(tmp_path / "night")
    for tasks, each in ((workspace.tuning_tasks, 1), (workspace.held_out, 10)):
        expected = Counter(task.expect_skill for task in tasks)
        assert expected == {None: 12 * each, **dict.fromkeys(names, each)}


@pytest.mark.usefixtures("small_sets")
def test_a_stopped_draft_keeps_its_tasks_and_goes_on_with_the_same_kinds(tmp_path, model):
    working = drafting()

    def out_of_credit(request):
        if len(requests) > 3:
            return Reply(status=400, message="Your credit balance is too low")
        return working(request)

    env, requests = model(out_of_credit)
    flags = ("--plugin", skill(tmp_path / "draw"), "--draft")
    error = wordopt(tmp_path, "init", "night", *flags, env=env, code=3).err
    assert "`wordopt draft` fills it" in error
    kept = {each.id: each.text for each in open_locked(tmp_path / "night").tasks.values()}
    assert 0 < len(kept) < 100

    working_env = model(working)[0]
    limited = wordopt(tmp_path / "night", "draft", "--usd", "0.2", "--json", env=working_env).json
    assert limited["missing"] > 0 and limited["cost_usd"] <= 0.2
    assert wordopt(tmp_path / "night", "draft", "--json", env=working_env).json["missing"] == 0
    wordopt(tmp_path / "night", "lock")
    now = {each.id: each.text for each in open_locked(tmp_path / "night").tasks.values()}
    assert len(now) == 100 and kept.items() <= now.items()


def test_a_paid_draft_replaces_the_stand_in_s_tasks(workspace, model):
    flags = ("--pairs", "3", "--reserve-pairs", "3")
    wordopt(workspace, "draft", *flags, "--rehearse")
    wordopt(workspace, "draft", *flags, env=model(drafting())[0])
    wordopt(workspace, "lock")
    labels = Counter(each.labelled for each in open_locked(workspace).tasks.values())
    assert labels == {None: 12, "model": 12}


def test_with_no_credential_init_makes_nothing(tmp_path):
    flags = ("--plugin", skill(tmp_path / "draw"), "--draft")
    assert "--rehearse" in wordopt(tmp_path, "init", "night", *flags, code=3).err
    assert not (tmp_path / "night").exists()


def test_renewing_moves_the_used_held_out_tasks_and_drafts_new_ones(confirmed, model):
    opened = {each.text for each in open_locked(confirmed).held_out}
    flags = ("--renew", "--pairs", "0", "--reserve-pairs", "6", "--json")
    result = wordopt(confirmed, "draft", *flags, env=model(drafting())[0]).json
    assert result["reserve"] == 12 and "false" in result["notes"][0]
    wordopt(confirmed, "lock")
    workspace = open_locked(confirmed)
    assert opened <= {each.text for each in workspace.tuning_tasks}
    assert all(each.model_written for each in workspace.held_out)


@pytest.mark.parametrize(
    "config",
    [
        "# Mine.\nplugin: p\ngoal: >-\n  Old\n  text.\nreps: 2\n",
        "# Mine.\nplugin: p\nreps: 2\n",
        "# Mine.\nplugin: p\nreps: 2\ngoal: Old.\n",
    ],
)
def test_the_goal_is_written_without_touching_the_rest(tmp_path, config):
    path = write(tmp_path / "wordopt.yaml", config)
    set_key(tmp_path / "wordopt.yaml", "goal", "New: it draws. #1")
    assert yaml.safe_load(path.read_text()) == {
        "plugin": "p",
        "reps": 2,
        "goal": "New: it draws. #1",
    }
    assert path.read_text().startswith("# Mine.\n")


@needs_trigger_sets
@pytest.mark.parametrize("name", ["bpmn", "mnemo"])
def test_a_public_skill_without_its_queries_gets_both_sets(tmp_path, name):
    source = TRIGGER_SETS / name
    for file in source.rglob("SKILL.md"):
        write(tmp_path / name / file.relative_to(source), file.read_bytes())
    wordopt(tmp_path, "init", "night", "--plugin", name)
    made = wordopt(tmp_path / "night", "draft", "--pairs", "10", "--rehearse", "--json").json
    assert (made["scenarios"], made["reserve"], len(made["sample"])) == (20, 200, 10)
    assert any("says little" in warning for warning in made["warnings"])


def test_the_last_task_is_drafted_though_a_small_batch_brings_nothing(tmp_path, model):
    def doubting(request, text, call):
        """Unsure of the first four of every batch."""
        if "<requests>" not in request.turns[-1]:
            return text
        doubts = [json.dumps({"n": n, "use": "unsure"}) for n in range(1, 5)]
        return "\n".join(doubts + text.splitlines()[4:])

    wordopt(tmp_path, "init", "night", "--plugin", skill(tmp_path / "draw"))
    flags = ("--pairs", "1", "--reserve-pairs", "0", "--json")
    env = model(drafting(doubting))[0]
    assert wordopt(tmp_path / "night", "draft", *flags, env=env).json["scenarios"] == 2
