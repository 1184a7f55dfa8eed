"""A project's folders above, a plugin's dependencies, and a collection of skills."""

import json

import pytest

from optimizer.checks.delivery.tuned_surfaces import run_hooks
from optimizer.claude.job import plugin_job
from optimizer.files.git import Repo
from optimizer.plugin.neighbours import in_session
from optimizer.plugin.reading import read_plugin
from optimizer.workspace.kept_workspace import TunedFolder, tuned_folder
from optimizer.workspace.snapshot import Snapshot
from tests.support import write
from tests.support.layouts import MANIFEST, document, echoing, lay_out, listing
from wordopt import init, reach, survey

MONOREPO = {
    "CLAUDE.md": "Answer in few words.\n",
    ".claude/skills/ship/SKILL.md": document("ship"),
    ".claude/skills/draw/SKILL.md": "---\ndescription: The shadowed one.\n---\n",
    ".claude/settings.json": {"permissions": {"deny": ["Skill"]}},
    "libs/CLAUDE.md": "Libraries have no side effects.\n",
    "libs/art/CLAUDE.md": "Colours are in hex.\n",
    "libs/art/.claude/skills/draw/SKILL.md": document("draw"),
}


def repository(root, files):
    lay_out(root, files)
    Repo(root).run("init", "--quiet")
    return root


def arrived(result):
    return sorted(each.path for each in result.arrivals if each.passed)


def workspace_for(plugin, root):
    queries = [{"query": f"Request {n} of many", "should_trigger": n < 4} for n in range(8)]
    write(root.parent / "queries.json", queries)
    init(root, plugin=plugin, import_=[root.parent / "queries.json"])
    return Snapshot.take(root)


def test_a_package_gets_the_skills_and_instructions_of_the_folders_above(tmp_path):
    package = repository(tmp_path / "mono", MONOREPO) / "libs/art"
    lay_out(package.parent, {"CLAUDE.md": "Keep to @style.md\n", "style.md": "No globals.\n"})
    result = reach(package, strict=True)
    assert result.ok
    assert result.warnings[0].startswith("../style.md: is imported from above")
    assert arrived(result) == [
        "../../.claude/skills/ship/SKILL.md",
        "../../CLAUDE.md",
        "../CLAUDE.md",
        ".claude/skills/draw/SKILL.md",
        "CLAUDE.md",
    ]
    assert sorted(each.name for each in survey(package).skills) == ["draw", "ship"]


def test_a_workspace_has_the_folders_above(tmp_path):
    package = repository(tmp_path / "mono", MONOREPO) / "libs/art"
    now = workspace_for(package, tmp_path / "tuning")
    files = plugin_job(now.plugin, {}, rivals=now.rivals).files
    assert files["CLAUDE.md"].data == b"Answer in few words.\n\nLibraries have no side effects.\n"
    assert files["project/CLAUDE.md"].data == b"Colours are in hex.\n"
    assert b"shadowed" not in files["project/.claude/skills/draw/SKILL.md"].data
    assert "rivals/mono/.claude/skills/ship/SKILL.md" in now.hashes


@pytest.mark.parametrize(
    ("is_repository", "named"),
    [
        (True, ["../CLAUDE.md", "../../CLAUDE.md"]),
        (False, ["../CLAUDE.md", "../../.claude/skills", "../../CLAUDE.md"]),
    ],
)
def test_what_is_outside_the_repository_is_named_and_not_copied(tmp_path, is_repository, named):
    package = lay_out(tmp_path, MONOREPO) / "libs/art"
    if is_repository:
        repository(package, {})
    (project,) = in_session([read_plugin(package)])
    assert [warning.partition(":")[0] for warning in project.warnings] == named


def test_a_plugin_is_loaded_with_what_it_depends_on_at_any_remove(tmp_path):
    needs = {"art": ["ink@shop"], "ink": [{"name": "dye"}], "dye": [], "odd": []}
    files = listing(*({"name": name, "source": f"./{name}"} for name in needs))
    for name, dependencies in needs.items():
        files[f"{name}/{MANIFEST}"] = {"name": name, "dependencies": dependencies}
        files[f"{name}/skills/use/SKILL.md"] = document("use")
    shop = lay_out(tmp_path / "shop", files)
    result = reach(shop, strict=True)
    assert result.ok
    assert arrived(result) == [f"{name}/skills/use/SKILL.md" for name in sorted(needs)]
    rivals = workspace_for(shop / "art", tmp_path / "tuning").rivals
    assert [rival.name for rival in rivals] == ["ink", "dye"]


def test_a_dependency_that_is_no_plugin_is_named_as_the_cause(tmp_path):
    manifest = {"name": "art", "dependencies": ["ffmpeg"]}
    lay_out(tmp_path, {MANIFEST: manifest, "skills/draw/SKILL.md": document("draw")})
    (failure,) = reach(tmp_path, strict=True).failures
    assert failure.cause == "dependency-missing"
    assert '"ffmpeg"' in failure.detail


def test_each_folder_at_the_top_of_a_collection_is_a_skill(tmp_path):
    files = {f"{name}/SKILL.md": document(name) for name in ("draw", "ship", "template", "x/far")}
    kit = repository(tmp_path / "kit", files | {"CLAUDE.md": "How to contribute.\n"})
    found = survey(kit)
    offered = {each.name: each.offered and not each.losses for each in found.skills}
    assert offered == {"kit:draw": True, "kit:ship": True}
    assert "template/SKILL.md, x/far/SKILL.md" in found.warnings[0]
    assert tuned_folder(kit) == TunedFolder(kit)
    assert tuned_folder(kit / "draw") == TunedFolder(kit, ("draw",))

    plugin = workspace_for(kit, tmp_path / "tuning").plugin
    assert {each.file for each in plugin.surfaces.values()} == {"draw/SKILL.md", "ship/SKILL.md"}
    manifest = json.loads(plugin.installed({})[f"plugin/{MANIFEST}"].data)
    assert manifest["skills"] == ["./draw", "./ship"]


@pytest.mark.parametrize("loaded", ["SKILL.md", ".claude/skills/main/SKILL.md"])
def test_a_survey_names_the_skills_that_it_leaves_out(tmp_path, loaded):
    others = {f"s{number}/SKILL.md": document(f"s{number}") for number in range(7)}
    (warning,) = survey(lay_out(tmp_path, {loaded: document("main"), **others})).warnings
    assert "s4/SKILL.md and 2 more" in warning


def test_the_hook_of_a_plugin_that_depends_on_another_is_heard_alone(tmp_path):
    manifest = {"name": "art", "dependencies": ["ink"], "hooks": echoing("Draw first.")}
    plugin = read_plugin(lay_out(tmp_path, {MANIFEST: manifest}))
    assert "Draw first." in run_hooks(plugin, {}, "SessionStart", None)
