import json

import pytest

from optimizer.commands.promote.plugin_commit import prepare
from optimizer.errors import CheckFailed
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.surface import Surface
from tests.support import GOOD, git
from tests.support.layouts import MANIFEST, MARKETPLACE, document, lay_out, listing

SKILL = "skills/draw/SKILL.md"


def promoted(repository, address):
    git(repository, "init", "--initial-branch=main")
    git(repository, "add", "--all")
    git(repository, "commit", "--message", "Start")
    plugin = read_plugin(address, {"it": Surface(kind="description", file=SKILL)})
    return prepare(plugin, repository, plugin.baseline, {"it": GOOD}, "Reword").commit


def test_only_the_promoted_entry_gets_a_new_version(tmp_path):
    entries = [{"name": name, "version": "1.0.0", "skills": "./skills"} for name in ("ink", "art")]
    lay_out(tmp_path, {SKILL: document("draw")} | listing(*entries, version="1.0.0"))
    commit = promoted(tmp_path, tmp_path / "@art")
    after = json.loads(git(tmp_path, "show", f"{commit}:{MARKETPLACE}"))
    assert [each["version"] for each in (after, *after["plugins"])] == ["1.0.0", "1.0.0", "1.0.1"]


def test_a_link_out_of_the_repository_is_named(tmp_path):
    files = {MANIFEST: {"name": "art"}, f"../{SKILL}": document("draw")}
    root = lay_out(tmp_path / "art", files, {"skills": "../skills"})
    with pytest.raises(CheckFailed, match="outside the repository"):
        promoted(root, root)
