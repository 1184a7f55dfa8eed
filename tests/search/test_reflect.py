import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from optimizer.claude.stand_in.answers import answer
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Surface
from optimizer.search.proposal import Brief, MalformedReply, Proposal
from optimizer.search.proposers import proposers_for
from optimizer.search.reflect import REWRITES, Reflector
from optimizer.search.replies import element
from optimizer.search.subject import Subject
from optimizer.store.models import Candidate, Standing
from tests.support.workspaces import make_plugin, write

BASELINE = Candidate(0, None, {"description": "Makes things.", "note": "Here."}, "baseline", "")
HERON = {
    "scenario": "heron",
    "polarity": "positive",
    "task": "Sketch a heron.",
    "fact": "A sketch is a picture.",
    "counts": {"haiku": {"passed": 0, "cells": 2}},
    "inherited_from": "c0",
}
KETTLE = {"scenario": "kettle", "polarity": "negative", "task": "Descale the kettle."}
BRIEF = Brief(BASELINE, [BASELINE], [HERON, KETTLE], [], [])
TEXT = "Draws <text> & more."
EDIT = f"<surface>description</surface><text>{TEXT}</text>"
AS_JSON = {"surface": "description", "text": TEXT, "confidence": 0.9}


@pytest.fixture
def subject(tmp_path):
    make_plugin(tmp_path / "art")
    write(tmp_path / "art/skills/erase/SKILL.md", "---\ndescription: Rubs out.\n---\n")
    write(tmp_path / "art/note.md", "Here.")
    write(tmp_path / "oils/skills/paint/SKILL.md", "---\ndescription: Paints in oil.\n---\n")
    surfaces = {
        "description": Surface(kind="description", file="skills/draw/SKILL.md"),
        "note": Surface(kind="hook_note", file="note.md"),
    }
    return Subject.of(Plugin.read(tmp_path / "art", surfaces), [Plugin.read(tmp_path / "oils")])


def replying(subject, reply=f"<edits>{EDIT}</edits>"):
    prompts = []

    def ask(prompt):
        prompts.append(prompt)
        return reply

    return Reflector(ask, "Draw when it helps.", subject), prompts


@pytest.mark.parametrize(
    "reply",
    [
        f"<why>Cue.</why><edits><item>{EDIT}</item></edits><aims><item>heron</item></aims>",
        f"Sure.\n```xml\n<why>Cue.</why><mood>ok</mood><edits>\n<item>{EDIT}<n>1</n></item>"
        "</edits><aims>heron, unknown</aims><unfair>None</unfair>\n```\nAnything else?",
        f'<why>Cue.</why><edits>{json.dumps([AS_JSON])}</edits><aims>["heron"]</aims><unfair />',
        f"<why>Cue.</why><edits>{EDIT}</edits><aims>heron</aims>"
        "<unfair><item><scenario></scenario><reason></reason></item></unfair>",
        "I {think} so: "
        + json.dumps({"why": "Cue.", "edits": [AS_JSON], "aims": "heron", "unfair": None, "x": 1}),
    ],
)
def test_a_reply_is_read_in_any_reasonable_shape(subject, reply):
    propose, prompts = replying(subject, reply)
    why = "Rewrite (situations): Cue."
    rewritten = Proposal({"description": TEXT}, why, ("heron",), broad=True, rewrite="situations")
    assert propose(BRIEF) == rewritten
    assert len(prompts) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "I would rather not.",
        "",
        EDIT,
        f"<edits><item>{EDIT}</item><item><surf",
        '{"edits": [{"a": 1}]}',
    ],
)
def test_a_useless_reply_costs_one_call_and_no_rewrite(subject, reply):
    propose, prompts = replying(subject, reply)
    for _ in range(2):
        with pytest.raises(MalformedReply):
            propose(BRIEF)
    assert len(prompts) == 2
    assert prompts[0] == prompts[1]


def test_only_a_task_that_was_shown_can_be_called_unfair(subject):
    unfair = [{"scenario": name, "reason": "Mislabelled."} for name in ("kettle", "other")]
    unchanged = [{"surface": "note", "text": "Here."}]
    proposal = replying(subject, json.dumps({"edits": unchanged, "unfair": unfair}))[0](BRIEF)
    assert proposal.wording == {}
    assert proposal.unfair == {"kettle": "Mislabelled."}


def test_the_model_is_told_of_the_skill_its_neighbours_and_what_was_tried(subject):
    wording = BASELINE.wording | {"note": "Draw birds."}
    earlier = Candidate(1, "c0", wording, "dspy", "", Standing("dropped", fixed=1, broke=2))
    propose, prompts = replying(subject)
    propose(replace(BRIEF, candidates=[BASELINE, earlier], rejected=["note is empty"]))

    def shown(name):
        return json.loads(element(prompts[0].user, name))

    assert shown("bodies") == {"art:draw": "Draw it."}
    assert shown("other_skills") == {"art:erase": "Rubs out.", "oils:paint": "Paints in oil."}
    assert shown("failures") == [HERON, KETTLE]
    assert shown("tried") == [
        {
            "id": "c1",
            "added": {"note": "Draw birds."},
            "removed": {"note": "Here."},
            "result": "dropped: fixed 1 tasks and broke 2",
        },
        {"rejected_before_it_ran": "note is empty"},
    ]


def test_the_prompt_stays_small_in_a_long_run_on_a_large_plugin(subject):
    long = "word " * 5000
    skill = replace(subject.skills[0], body=long, description=long)
    others = tuple(replace(skill, name=f"s{n}") for n in range(40))
    edits = [Candidate(n, "c0", {"note": f"{n} {long}"}, "dspy", long) for n in range(1, 100)]
    failures = [HERON | {"fact": long, "detail": long, "task": long[:900]}] * 50
    propose, prompts = replying(replace(subject, skills=(skill,), others=others))
    propose(Brief(BASELINE, [BASELINE, *edits], failures, failures, [long] * 5))
    assert len(prompts[0].system + prompts[0].user) < 32_000


def test_concurrent_rewrites_differ_and_a_resumed_run_goes_on_to_edits(subject):
    all_asked = threading.Barrier(len(REWRITES))

    def echo(prompt):
        all_asked.wait(10)
        text = element(prompt.user, "assignment")
        return f"<edits><surface>note</surface><text>{text}</text></edits>"

    with ThreadPoolExecutor(len(REWRITES)) as pool:
        rewrites = list(pool.map(Reflector(echo, "", subject), [BRIEF] * len(REWRITES)))
    assert len({rewrite.wording["note"] for rewrite in rewrites}) == len(REWRITES)

    made = [
        Candidate(n, "c0", p.wording, "dspy", "", rewrite=p.rewrite)
        for n, p in enumerate(rewrites, 1)
    ]
    resumed, _ = replying(subject)
    brief = replace(BRIEF, candidates=[BASELINE, *made[:-1]])
    assert [resumed(brief).broad for _ in range(2)] == [True, False]


def test_the_stand_in_rewrites_across_surfaces_and_then_edits_one(subject):
    def ask(prompt):
        return answer(SimpleNamespace(turns=[prompt.user]), random.Random(0))

    propose = Reflector(ask, "", subject)
    pasted, rewrite, *_, edit = (propose(BRIEF) for _ in range(len(REWRITES) + 1))
    assert BRIEF.failures[0]["task"].rstrip(".") in " ".join(pasted.wording.values())
    assert set(rewrite.wording) == {"description", "note"}
    assert rewrite.aims == ("heron", "kettle")
    assert 'when the user says something like "a heron".' in " ".join(rewrite.wording.values())
    assert len(edit.wording) == len(edit.aims) == 1


def test_a_command_may_add_aims_and_unfair_tasks():
    def propose(**printed):
        bench = SimpleNamespace(run_command=lambda *_: json.dumps(printed))
        return proposers_for(None, bench, "propose")["command"](BRIEF)

    wording = {"note": "New."}
    assert propose(wording=wording, other=1) == Proposal(wording, "No reason given.")
    full = propose(wording=wording, why="So.", aims=["heron"], broad=True, unfair={"kettle": "No."})
    assert full == Proposal(wording, "So.", ("heron",), True, {"kettle": "No."})
    with pytest.raises(MalformedReply):
        propose(wording={"note": 3})
