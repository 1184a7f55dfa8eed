import json
from datetime import UTC, datetime
from xml.etree import ElementTree

import pytest

from tests.support import wordopt, write
from tests.support.layouts import MANIFEST, document, lay_out, listing
from wordopt import reach

REMOTE = {"name": "far", "source": {"source": "github", "repo": "kim/far"}}
MISSING = {"name": "gone", "source": "./gone"}


def shop(root, files, *more):
    names = dict.fromkeys(path.partition("/")[0] for path in files)
    entries = [{"name": name, "source": f"./{name}"} for name in names]
    manifests = {f"{name}/{MANIFEST}": {"name": name} for name in names}
    return lay_out(root, manifests | files | listing(*entries, *more))


def test_each_plugin_is_checked_whatever_is_wrong_with_the_others(tmp_path):
    refusing = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}
    files = {
        "art/skills/draw/SKILL.md": document("draw"),
        "bugs/skills/fix/SKILL.md": "---\ndescription: Fixes issue #12 and others.\n---\n",
        "rude/hooks/hooks.json": {"hooks": refusing},
        f"torn/{MANIFEST}": "{",
    }
    result = reach(shop(tmp_path, files, REMOTE, MISSING), strict=True, junit=tmp_path / "out.xml")
    assert not result.ok
    failures = {failure.path: failure.cause for failure in result.failures}
    assert failures == {
        "bugs/skills/fix/SKILL.md": "yaml-comment",
        **dict.fromkeys(["rude", "torn", "gone"], "broken-entry"),
    }
    arrived = [each.path for each in result.arrivals if each.passed]
    assert arrived == ["art/skills/draw/SKILL.md"]
    assert "far: skipped, since it is kept elsewhere" in result.warnings
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("failures") == "4"


def test_a_listing_that_only_the_whole_marketplace_fills_fails_no_plugin_or_eval(tmp_path):
    files = {
        f"{plugin}/skills/s{number}/SKILL.md": f"---\ndescription: {'Long words. ' * 80}\n---\n"
        for plugin in ("art", "bugs")
        for number in range(20)
    }
    expect = [{"path": f"bugs/skills/s{number}/SKILL.md", "in": "skills"} for number in range(20)]
    write(tmp_path / "evals.json", {"version": 1, "scenarios": [{"expect": expect}]})
    result = reach(shop(tmp_path, files, REMOTE), tmp_path / "evals.json", strict=True)
    assert result.ok
    assert (len(result.arrivals), result.failures, result.recall) == (40, [], 1)
    assert [check.path for check in result.checks] == [check["path"] for check in expect]
    assert "with all 2 plugins installed at once, the listing is full" in result.warnings[0]


def test_an_eval_may_name_several_plugins_and_covers_each(tmp_path):
    waiting = "---\ndescription: For SQL.\npaths: '*.sql'\n---\n"
    files = {f"{name}/skills/sql/SKILL.md": waiting for name in ("art", "bugs")}
    files["art/skills/unproved/SKILL.md"] = waiting
    task = {"paths": ["a.sql"], "expect": [{"path": "art:sql"}, {"path": "bugs:sql"}]}
    write(tmp_path / "evals.json", {"version": 1, "scenarios": [task]})
    result = reach(shop(tmp_path, files), tmp_path / "evals.json", strict=True)
    assert not result.ok
    assert (result.failures, result.uncovered) == ([], ["art/skills/unproved/SKILL.md"])
    assert (len(result.arrivals), result.confusion.true_positives) == (3, 2)


def test_a_marketplace_with_nothing_usable_says_why(tmp_path):
    error = wordopt(shop(tmp_path, {}, REMOTE, MISSING), "reach", code=2).err
    assert "far: skipped" in error and "is no folder" in error


@pytest.mark.parametrize(("count", "advised"), [(29, []), (30, ["art:draw"])])
def test_usage_covers_a_marketplace_and_advises_only_on_enough_offers(tmp_path, count, advised):
    skills = ["art/skills/draw", "art/skills/fix", "bugs/skills/fix"]
    files = {f"{skill}/SKILL.md": document(skill.rpartition("/")[2]) for skill in skills}
    root = shop(tmp_path / "shop", files, REMOTE, MISSING)
    offer = {"type": "skill_listing", "content": "- art:draw: Draws.\n- art:fix: Fixes."}
    offer["names"] = ["art:draw", "art:fix"]
    call = {"type": "tool_use", "name": "Skill", "input": {"skill": "fix"}}
    now = datetime.now(UTC).isoformat()
    lines = [
        {"type": "user", "message": {"role": "user", "content": "Hello."}, "timestamp": now},
        {"type": "attachment", "attachment": offer},
        {"type": "assistant", "message": {"role": "assistant", "content": [call]}},
    ]
    for number in range(count):
        write(tmp_path / f"saved/p/{number}.jsonl", "\n".join(map(json.dumps, lines)))

    command = root, "usage", "--transcripts", tmp_path / "saved"
    result = wordopt(*command, "--json").json
    assert result["artifacts"]["art:fix"] == {"offered": count, "loaded": count, "typed": 0}
    assert (result["unused"], result["worth_rewording"]) == (["art:draw", "bugs:fix"], advised)
    assert [warning.partition(":")[0] for warning in result["warnings"]] == ["gone", "far"]
    shown = wordopt(*command).out
    assert ("worth rewording" in shown) == bool(advised) and "too few" in " ".join(shown.split())
