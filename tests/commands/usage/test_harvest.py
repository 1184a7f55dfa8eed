"""A harvested prompt comes with what gave it its sense, or is left out."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from optimizer.commands.usage.command import usage
from optimizer.report.terminal import reach
from tests.support import write

LAST = "ok now lay all that out"


def said(content, kind="user", **more):
    stamp = datetime.now(UTC).isoformat()
    return {"type": kind, "timestamp": stamp, "message": {"content": content}, **more}


def typed(name):
    return said(f"<command-name>/{name}</command-name>")


READ = said([{"type": "tool_use", "name": "Read", "input": {}}], "assistant")


def harvest(folder, before):
    rows = [*before, said(LAST), READ, typed("art:draw")]
    write(folder / "saved/one.jsonl", "\n".join(map(json.dumps, rows)))
    return usage(folder, transcripts=folder / "saved", harvest=True)


@pytest.mark.parametrize(
    ("before", "kept"),
    [
        ([typed("model")], {"task": LAST}),
        ([said("Old"), READ, typed("clear")], {"task": LAST}),
        (
            [said("<b>Plan</b> for me@x.org"), said("Fine.", "assistant"), said("Add a shed")],
            {"turns": ["<b>Plan</b> for [masked]", "Add a shed", LAST]},
        ),
    ],
)
def test_earlier_turns_are_kept(tmp_path, before, kept):
    result = harvest(tmp_path, before)
    (draft,) = (yaml.safe_load(Path(name).read_text()) for name in result.harvested)
    assert {key: draft[key] for key in draft.keys() & {"task", "turns"}} == kept
    assert result.not_harvested == {}


@pytest.mark.parametrize(
    ("before", "cause"),
    [
        ([said(f"Point {number}") for number in range(14)], "many_turns"),
        ([said("So far", isCompactSummary=True)], "many_turns"),
        ([said("Read the plan"), READ], "earlier_work"),
        ([typed("art:plan")], "earlier_work"),
        ([said("<bash-input>ls</bash-input>")], "earlier_work"),
        ([said([{"type": "image"}])], "not_text"),
        ([said("word " * 900)], "long_prompt"),
    ],
)
def test_a_prompt_whose_context_cannot_be_carried_is_counted(tmp_path, before, cause):
    result = harvest(tmp_path, before)
    assert (result.harvested, result.not_harvested) == ([], {cause: 1})
    assert list(reach.usage(result))[-1].startswith("Left out 1 prompt: ")
