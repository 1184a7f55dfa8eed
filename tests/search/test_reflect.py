import json
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest

from optimizer.claude.stand_in.answers import answer
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Surface
from optimizer.search.loop import MOST_FAILURES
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
BRIEF = Brief(BASELINE, [BASELINE], [HERON, KETTLE], [], [], rewrite=True)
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
    failures = [HERON | {"fact": long, "detail": long, "task": long[:900]}] * MOST_FAILURES
    propose, prompts = replying(replace(subject, skills=(skill,), others=others))
    propose(Brief(BASELINE, [BASELINE, *edits], failures, failures, [long] * 5))
    assert len(prompts[0].system + prompts[0].user) < 90_000


def test_rewrites_take_their_angles_in_turn_across_a_resume(subject):
    propose, _ = replying(subject)
    assert [propose(BRIEF).rewrite for _ in REWRITES] == list(REWRITES)
    made = Candidate(1, "c0", {}, "dspy", "", rewrite="situations")
    resumed, _ = replying(subject)
    assert resumed(replace(BRIEF, candidates=[BASELINE, made])).rewrite == "instruction"
    assert not resumed(replace(BRIEF, rewrite=False)).broad


def test_the_stand_in_rewrites_across_surfaces_and_then_edits_one(subject):
    def ask(prompt):
        return answer(SimpleNamespace(turns=[prompt.user]), random.Random(0))

    propose = Reflector(ask, "", subject)
    pasted, rewrite, edit = map(propose, [BRIEF, BRIEF, replace(BRIEF, rewrite=False)])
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
