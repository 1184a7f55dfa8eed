import json
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest

from optimizer.claude.stand_in.answers import answer
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.style import WordingStyle
from optimizer.plugin.surfaces.surface import Surface
from optimizer.search.loop import MOST_FAILURES
from optimizer.search.proposal import Brief, MalformedReply, Proposal
from optimizer.search.proposers import proposers_for
from optimizer.search.reflect import Reflector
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
REPLY = json.dumps(
    {
        "why": "Cue.",
        "edits": [{"text": TEXT, "surface": "description"}],
        "aims": ["heron", "unknown"],
    }
)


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
    return Subject.of(read_plugin(tmp_path / "art", surfaces), [read_plugin(tmp_path / "oils")])


def replying(subject, reply=REPLY):
    prompts = []

    def ask(prompt):
        prompts.append(prompt)
        return reply

    return Reflector(ask, "Draw when it helps.", subject), prompts


def shown(prompt, name):
    return json.JSONDecoder().raw_decode(prompt.user.partition(f"[[ ## {name} ## ]]\n")[2])[0]


def test_one_format_is_asked_for_and_no_item_ends_in_long_text(subject):
    propose, prompts = replying(subject)
    why = "Rewrite (all-round): Cue."
    assert propose(BRIEF) == Proposal({"description": TEXT}, why, ("heron",), True, {}, "all-round")
    (prompt,) = prompts
    assert "JSON object" in prompt.system
    assert "</" not in prompt.system + prompt.user
    items = prompt.shape.model_json_schema()["$defs"].values()
    assert {list(item["properties"])[-1] for item in items} == {"surface", "scenario"}


@pytest.mark.parametrize(
    "reply", ["I would rather not.", "", REPLY.partition(" more")[0], '{"edits": [{"a": 1}]}']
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
    oven = {"polarity": "negative", "task": "Clean the oven."}
    told = {"rejected": ["note is empty"], "mended": [oven], "broke": {"c1": [oven]}}
    propose(replace(BRIEF, candidates=[BASELINE, earlier], **told))
    (prompt,) = prompts
    assert shown(prompt, "bodies") == {"art:draw": "Draw it."}
    assert shown(prompt, "other_skills") == {
        "art:erase": "Rubs out.",
        "oils:paint": "Paints in oil.",
    }
    heron, kettle = shown(prompt, "failures")
    assert (heron["failed"], heron["fact"], kettle) == ("2 of 2 on haiku", HERON["fact"], KETTLE)
    assert shown(prompt, "mended") == [oven]
    assert shown(prompt, "tried") == [
        {
            "id": "c1",
            "result": "dropped: fixed 1 tasks and broke 2",
            "wrote": {"note": "Draw birds."},
            "broke": [oven],
        },
        {"rejected_before_it_ran": "note is empty"},
    ]


def test_the_model_gets_the_style_and_the_whole_body_of_the_skill_that_fails(subject):
    body = "A line.\n" * 4000
    skills = tuple(replace(subject.skills[0], name=f"art:s{n}", body=body) for n in range(16))
    plugin = replace(subject.plugin, style=WordingStyle(guide="Be calm.", max_characters=90))
    propose, prompts = replying(replace(subject, plugin=plugin, skills=skills))
    propose(replace(BRIEF, failures=[HERON | {"expected": ["s15"]}]))
    assert shown(prompts[0], "bodies")["art:s15"] == body
    assert shown(prompts[0], "style") == {"guide": "Be calm."}
    assert "at most 90 characters" in shown(prompts[0], "surfaces")["note"]


def test_the_prompt_stays_small_in_a_long_run_on_a_large_plugin(subject):
    long = "word " * 5000
    skill = replace(subject.skills[0], body=long, description=long)
    others = tuple(replace(skill, name=f"s{n}") for n in range(40))
    edits = [Candidate(n, "c0", {"note": f"{n} {long}"}, "dspy", long) for n in range(1, 100)]
    failures = [HERON | {"fact": long, "detail": long, "task": long[:900]}] * MOST_FAILURES
    propose, prompts = replying(replace(subject, skills=(skill,), others=others))
    propose(Brief(BASELINE, [BASELINE, *edits], failures, failures, [long] * 5))
    assert len(prompts[0].system + prompts[0].user) < 160_000


def test_rewrites_take_their_angles_in_turn_across_a_resume(subject):
    propose, _ = replying(subject)
    # One that the lint refused is asked for again.
    assert [propose(BRIEF).rewrite for _ in range(2)] == ["all-round"] * 2
    made = Candidate(1, "c0", {}, "dspy", "", rewrite="all-round")
    resumed, _ = replying(subject)
    assert resumed(replace(BRIEF, candidates=[BASELINE, made])).rewrite == "instruction"
    assert not resumed(replace(BRIEF, rewrite=False)).broad


def test_the_stand_in_rewrites_across_surfaces_and_then_edits_one(subject):
    def ask(prompt):
        return answer(SimpleNamespace(turns=[prompt.user]), random.Random(0))

    propose = Reflector(ask, "", subject)
    again = replace(BRIEF, rejected=["it copies a task"])
    pasted, rewrite, edit = map(propose, [BRIEF, again, replace(again, rewrite=False)])
    assert BRIEF.failures[0]["task"].rstrip(".") in " ".join(pasted.wording.values())
    assert set(rewrite.wording) == {"description", "note"}
    assert rewrite.aims == ("heron", "kettle")
    assert 'when the user says something like "a heron".' in " ".join(rewrite.wording.values())
    assert len(edit.wording) == len(edit.aims) == 1


def test_a_command_may_add_aims_and_unfair_tasks():
    def propose(**printed):
        def run_command(_role, _command, asked):
            assert asked["style"]["guide"] == "Be calm."
            return json.dumps(printed)

        bench = SimpleNamespace(run_command=run_command)
        workspace = SimpleNamespace(config=SimpleNamespace(style=WordingStyle(guide="Be calm.")))
        return proposers_for(workspace, bench, "propose")["command"](BRIEF)

    wording = {"note": "New."}
    assert propose(wording=wording, other=1) == Proposal(wording, "No reason given.")
    full = propose(wording=wording, why="So.", aims=["heron"], broad=True, unfair={"kettle": "No."})
    assert full == Proposal(wording, "So.", ("heron",), True, {"kettle": "No."})
    with pytest.raises(MalformedReply):
        propose(wording={"note": 3})
