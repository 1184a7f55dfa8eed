import json

import pytest

from optimizer.errors import BadInput, CheckFailed, DiskError
from optimizer.measure.progress import Progress
from tests.support import make_plugin, make_workspace, write
from wordopt import export, init, lock

LOCK_KEYS = "surfaces scenarios reserve files digests changed written warnings stale".split()


def skill(folder, name):
    write(folder / f"skills/{name}/SKILL.md", f"---\ndescription: Use it to {name}.\n---\nDo it.\n")
    return folder


def test_an_example_gives_the_keys_of_a_lock_and_prints_nothing(tmp_path, capfd):
    result = init(str(tmp_path / "new"), example="os-adr")
    assert list(result.as_json()) == ["workspace", *LOCK_KEYS]
    assert result.workspace == str(tmp_path / "new")
    assert not result.written  # An example comes with its lock.
    assert result.offered is None
    assert capfd.readouterr() == ("", "")


def test_a_repeatable_flag_takes_one_value_and_messages_go_to_progress(tmp_path, capfd):
    plugin = skill(skill(tmp_path / "art", "draw"), "erase")
    queries = write(tmp_path / "q.csv", "query,label\nSketch a cat,yes\nAdd two numbers,no\n")
    said = []
    progress = Progress()
    progress.say = said.append
    result = init(
        tmp_path / "new",
        plugin=str(plugin),
        skill="draw",
        import_=str(queries),
        add_template=True,
        progress=progress,
    )
    added = ["offered", "not_carried", "passes", "not_tuned", "guessed"]
    assert set(result.as_json()) == {"workspace", *LOCK_KEYS, *added}
    assert list(result.surfaces) == ["draw-description", "claude-md-section"]
    assert "erase-body" in result.offered
    assert result.scenarios == 2
    assert said == ["Added to the plugin: templates/claude-md-section.md."]
    assert capfd.readouterr() == ("", "")


def test_a_marketplace_needs_a_choice(tmp_path):
    entries = [{"name": name, "source": f"./{name}"} for name in ("draw", "erase")]
    write(tmp_path / ".claude-plugin/marketplace.json", json.dumps({"plugins": entries}))
    for entry in entries:
        skill(tmp_path / entry["name"], entry["name"])
    with pytest.raises(BadInput, match="is a marketplace"):
        init(tmp_path / "new", plugin=tmp_path)
    result = init(tmp_path / "new", plugin=tmp_path, choose=lambda folders: folders[1])
    assert list(result.surfaces) == ["erase-description"]


@pytest.mark.parametrize(
    "arguments", [{}, {"example": "os-adr", "plugin": "."}, {"example": "os-adr", "skill": "x"}]
)
def test_init_needs_an_example_alone_or_a_plugin(tmp_path, arguments):
    with pytest.raises(BadInput, match="either --example NAME alone, or --plugin P"):
        init(tmp_path / "new", **arguments)


def test_a_failed_init_takes_out_what_it_added(tmp_path):
    plugin = make_plugin(tmp_path / "art")
    with pytest.raises(BadInput, match="has no skill"):
        init(tmp_path / "new", plugin=plugin, skill="paint", add_template=True)
    assert not (plugin / "templates/claude-md-section.md").exists()
    assert not (tmp_path / "new").exists()


def test_export_waits_for_the_lock_to_hold(tmp_path):
    root = make_workspace(tmp_path / "workspace")
    with pytest.raises(CheckFailed):
        export(root)
    locked = lock(str(root / "scenarios"), reason="First.")
    assert list(locked.as_json()) == LOCK_KEYS
    assert locked.written and not lock(root).written
    exported = export(root, str(tmp_path / "cases"))
    assert list(exported.as_json()) == ["folder", "cases", "command", "not_carried"]
    assert exported.cases == locked.scenarios == len(list((tmp_path / "cases").iterdir()))
    with pytest.raises(DiskError):
        export(root, root / "wordopt.yaml" / "cases")
