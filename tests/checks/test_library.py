"""`reach` and `usage` from Python: typed results, typed errors, and nothing printed."""

import json
from dataclasses import FrozenInstanceError, fields
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest

from optimizer.checks.delivery.reach import standing_losses
from optimizer.checks.delivery.results import ExpectationCounts, Gap, Missed, SkillUse
from optimizer.errors import BadInput, DiskError
from optimizer.measure.progress import Progress
from optimizer.plugin.reading import read_plugin
from tests.support import BINARY, make_plugin, write
from wordopt import reach, usage

SKILL = "skills/draw/SKILL.md"
OUTCOME_KEYS = "scenario check path passed engine cause detail fix".split()


class Listener(Progress):
    def __init__(self):
        self.heard = []

    def say(self, text):
        self.heard.append(text)


@pytest.fixture
def plugin(tmp_path):
    return make_plugin(tmp_path / "plugin")


@pytest.fixture
def transcripts(tmp_path):
    """Two days ago, the user had to type a command that Claude had been offered."""
    rows = [
        {"type": "attachment", "attachment": {"type": "skill_listing", "names": ["art:draw"]}},
        {"type": "user", "message": {"content": "A picture, please."}},
        {"type": "user", "message": {"content": "<command-name>/art:draw</command-name>"}},
        {"type": "brand-new"},
    ]
    stamp = (datetime.now(UTC) - timedelta(days=2)).isoformat()
    lines = [json.dumps({**row, "timestamp": stamp}) for row in rows]
    return write(tmp_path / "saved/one.jsonl", "\n".join(lines)).parent


def test_reach_gives_records_whose_attributes_are_the_json_keys(plugin, tmp_path, capfd):
    task = {"expect": [{"path": SKILL}], "absent": [{"path": "hooks/note.md"}]}
    evals = write(
        tmp_path / "evals.json", {"version": 1, "scenarios": [{**task, "max_must_bytes": 999}]}
    )
    listener = Listener()
    xml = tmp_path / "out/reach.xml"

    result = reach(str(plugin), str(evals), strict=True, junit=str(xml), progress=listener)

    assert capfd.readouterr() == ("", "")
    assert listener.heard == []
    assert result.confusion == ExpectationCounts(1, 0, 1, 0)
    assert (result.recall, result.precision, result.ok) == (1, 0.5, False)
    (failure,) = result.failures
    assert (failure.path, failure.cause, failure.in_) == ("hooks/note.md", "matched", "must_load")
    assert [each.get("message") for each in ElementTree.parse(xml).iter("failure")] == [
        failure.text
    ]

    data = json.loads(json.dumps(result.as_json()))
    assert list(data) == [field.name for field in fields(result)]
    assert list(data["failures"][0]) == [*OUTCOME_KEYS, "in", "artifacts"]
    assert list(data["checks"][0]) == [*OUTCOME_KEYS, "in", "artifacts"]
    assert list(data["checks"][-1]) == OUTCOME_KEYS
    assert list(data["arrivals"][0]) == [*OUTCOME_KEYS, "sees", "bytes", "per"]
    with pytest.raises(FrozenInstanceError):
        result.ok = True


def test_a_loss_is_ok_without_strict_and_is_a_standing_loss(plugin, tmp_path):
    write(plugin / SKILL, "---\ndescription: issue #7\n---\n")
    result = reach(tmp_path, plugin=plugin)
    losses = standing_losses([read_plugin(plugin)], BINARY)
    assert result.ok
    assert (losses.bytes, losses.failures) == (result.bytes, result.failures)
    assert [failure.text for failure in losses.failures] == [
        f'{SKILL}: yaml-comment: ` #` starts a comment: the model sees "issue". '
        "Fix: put the description in double quotes."
    ]


def test_usage_gives_records_and_keeps_an_edited_draft(plugin, transcripts, tmp_path, capfd):
    arguments = {"plugin": str(plugin), "transcripts": str(transcripts), "mandatory": "art:plan"}
    result = usage(str(tmp_path), **arguments)

    assert result.artifacts == {"art:draw": SkillUse(offered=1, loaded=0, typed=1)}
    assert result.gaps == [Gap("art:draw", "used by hand, though not chosen", 1)]
    assert result.missed_mandatory == {"art:plan": Missed(1, ["one"])}
    assert (result.lines, result.skipped, result.promotion) == (4, 1, None)
    assert list(result.as_json()) == [field.name for field in fields(result)]
    assert result.harvested == []
    assert not (tmp_path / "drafts").exists()

    harvested = usage(tmp_path, harvest=True, **arguments).harvested
    (draft,) = (tmp_path / "drafts").iterdir()
    assert harvested == [str(draft)]
    assert "A picture, please." in draft.read_text()
    draft.write_text("edited")
    assert usage(tmp_path, harvest=True, **arguments).harvested == harvested
    assert draft.read_text() == "edited"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("since", "found"), [("47h", 0), ("3d", 1), ("1W", 1)])
def test_since_says_how_far_back_usage_looks(transcripts, tmp_path, since, found):
    assert usage(tmp_path, transcripts=transcripts, since=since).conversations == found


def test_bad_input_and_a_bad_disk_are_typed_errors(transcripts, tmp_path):
    with pytest.raises(BadInput, match="no such folder"):
        reach(tmp_path / "missing")
    with pytest.raises(BadInput, match="is no project, plugin or skill"):
        reach(transcripts)
    with pytest.raises(BadInput, match="holds no trigger eval"):
        reach(tmp_path, [transcripts])
    with pytest.raises(BadInput, match="give hours, days or weeks"):
        usage(tmp_path, transcripts=transcripts, since="soon")
    with pytest.raises(BadInput, match="no saved transcripts"):
        usage(tmp_path, transcripts=tmp_path / "missing")
    write(tmp_path / "drafts", "A file where the folder should be.")
    with pytest.raises(DiskError):
        usage(tmp_path, transcripts=transcripts, harvest=True)
