"""What is listed, and under which name, is what the real binary sends."""

import json

import pytest

import wordopt
from optimizer.checker.called import callees_called
from optimizer.checker.rules import Reading, apply
from optimizer.checks.delivery.tuned_surfaces import undelivered_surfaces
from optimizer.claude.job import plugin_job
from optimizer.claude.loopback.listed_names import named_snapshot, with_listed_names
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.scripted_agent import scripted
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.base import ShownToModel
from optimizer.plugin.surfaces.surface import Surface
from optimizer.workspace.callees import calling
from optimizer.workspace.lock import open_locked
from optimizer.workspace.snapshot import Snapshot
from tests.support import BINARY
from tests.support.workspaces import write

BREAD = "Use when sourdough bread must be baked or a starter fed."
SOUP = "Use when a soup or broth needs seasoning."
MANIFEST = ".claude-plugin/plugin.json"


def skill(name, description=BREAD, more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\nGive a recipe.\n"


def kitchen(tmp_path, files):
    for name, content in files.items():
        write(tmp_path / "kitchen" / name, content)
    return tmp_path / "kitchen"


def started(tmp_path, plugin, **options):
    queries = [
        {"query": "My sourdough starter must be fed, and bread baked", "should_trigger": True},
        {"query": "Explain this stack trace", "should_trigger": False},
    ]
    file = write(tmp_path / "queries.json", json.dumps(queries))
    return wordopt.init(tmp_path / "ws", plugin=plugin, import_=[file], **options)


def undelivered(tmp_path):
    workspace = open_locked(tmp_path / "ws", named_snapshot)
    return list(undelivered_surfaces(workspace, BINARY, workspace.baseline, models=["haiku"]))


def test_reach_survey_and_init_agree_on_odd_names_and_on_the_loser_of_a_clash(tmp_path):
    root = kitchen(
        tmp_path,
        {
            MANIFEST: {"name": "kitchen", "skills": ["./oven/tins"]},
            "oven/tins/SKILL.md": skill("bake"),
            "skills/süßen/SKILL.md": skill("süßen", "Use when a dessert is too tart."),
            "skills/煮汤/SKILL.md": skill("煮汤", SOUP),
            "skills/切菜/SKILL.md": skill("切菜", "Use when vegetables are to be diced."),
            "agents/line/cook.md": skill("cook", "Cooks a whole menu."),
        },
    )
    (lost,) = wordopt.reach(plugin=root).failures
    assert (lost.path, lost.cause) == ("skills/煮汤/SKILL.md", "same-name")
    assert 'skills/切菜/SKILL.md "kitchen:--"' in lost.detail

    losses = {each.name: len(each.losses) for each in wordopt.survey(plugin=root).skills}
    arriving = ["kitchen:bake", "kitchen:süßen", "kitchen:切菜", "kitchen:cook"]
    assert losses == {"kitchen:煮汤": 1} | dict.fromkeys(arriving, 0)

    made = started(tmp_path, root)
    tuned = set(Snapshot.take(tmp_path / "ws").plugin.surfaces)
    assert tuned == {"bake-description", "süßen-description", "切菜-description"}
    assert any(line.startswith("skills/煮汤/SKILL.md: is not listed") for line in made.not_tuned)
    assert undelivered(tmp_path) == []


def test_a_respelt_skill_passes_the_checks_and_its_cells_are_graded(tmp_path):
    files = {MANIFEST: {"name": "kitchen"}, "skills/brötchen/SKILL.md": skill("brötchen")}
    started(tmp_path, kitchen(tmp_path, files))
    snapshot = Snapshot.take(tmp_path / "ws")
    assert named_snapshot(snapshot).plugin.skill_names["kitchen:br-tchen"] == "brötchen"
    assert named_snapshot(snapshot).hashes == snapshot.hashes

    assert wordopt.check(tmp_path / "ws").ok
    grid = wordopt.grid(tmp_path / "ws", rehearse=True, models=["haiku"], reps=2)
    assert grid.score == 1


def test_a_call_of_a_rival_s_respelt_skill_counts_for_that_skill(tmp_path):
    write(tmp_path / "deli" / MANIFEST, {"name": "deli"})
    write(tmp_path / "deli/skills/purée/SKILL.md", skill("mash", SOUP))
    root = kitchen(tmp_path, {"skills/bake/SKILL.md": skill("bake")})
    started(tmp_path, root, rival=[tmp_path / "deli"])
    workspace = open_locked(tmp_path / "ws", named_snapshot)
    callees = workspace.callees
    rival = callees.find("deli:purée")

    job = plugin_job(workspace.plugin, {}, rivals=workspace.snapshot.rivals)
    run = converse(BINARY, job, scripted([callees.step(rival)], 1, [], {})).transcript

    assert run.calls[0].succeeded
    assert list(callees_called(workspace, run)) == [rival]
    reading = Reading(run, workspace.plugin.skill_names, {}, respelt=callees.respelt)
    assert apply(calling([rival]), reading).holds


def test_plain_names_cost_no_run(tmp_path):
    plugin = read_plugin(kitchen(tmp_path, {"skills/bake/SKILL.md": skill("bake")}))
    assert with_listed_names([plugin], tmp_path / "no-binary") == [plugin]


def test_a_comment_in_instructions_is_no_loss_but_the_text_beside_it_is_due(tmp_path):
    section = "## Skills\n<!-- generated -->\nFor bread, call the bake skill.\n<!-- stop -->\n"
    files = {".claude/skills/bake/SKILL.md": skill("bake"), "CLAUDE.md": section}
    started(tmp_path, kitchen(tmp_path, files))
    surfaces = Snapshot.take(tmp_path / "ws").plugin.surfaces.values()
    (surface,) = [each for each in surfaces if each.kind == "claude_md"]
    assert undelivered(tmp_path) == []
    assert not kind_of(surface).reaches_model(section, surface, ShownToModel("", "## Skills"))


WAITING = {
    ".claude/skills/bake/SKILL.md": skill("bake"),
    ".claude/skills/proof/SKILL.md": skill(
        "proof", "Use for a dough.", 'paths: "**/*.{dough,x}"\n'
    ),
    "apps/pot/.claude/skills/season/SKILL.md": skill("season", SOUP),
    "apps/pot/menu.txt": "Leek\n",
}


def test_a_subfolder_s_skill_arrives_once_a_file_there_is_read(tmp_path):
    check = [{"path": "apps/pot/.claude/skills/season/SKILL.md", "in": "skills"}]
    evals = [
        {"name": "inside", "task": "Edit", "paths": ["apps/pot/menu.txt"], "expect": check},
        {"name": "outside", "task": "Edit", "paths": ["notes.txt"], "expect": check},
    ]
    file = write(tmp_path / "evals.json", {"version": 1, "scenarios": evals})
    (failure,) = wordopt.reach(files=[file], plugin=kitchen(tmp_path, WAITING)).failures
    assert failure.cause == "not-read"
    assert failure.detail == "it arrives only after a file under apps/pot/ is read"


def test_skills_that_wait_for_a_file_are_left_out_with_a_note(tmp_path):
    made = started(tmp_path, kitchen(tmp_path, WAITING))
    assert set(Snapshot.take(tmp_path / "ws").plugin.surfaces) == {"bake-description"}
    notes = "\n".join(made.not_tuned)
    assert "`--skill proof`" in notes
    assert "`--skill season`" in notes


@pytest.mark.parametrize("name", ["proof", "season"])
def test_a_skill_that_waits_for_a_file_passes_the_checks_when_it_is_asked_for(tmp_path, name):
    started(tmp_path, kitchen(tmp_path, WAITING), skill=[name])
    assert set(Snapshot.take(tmp_path / "ws").plugin.surfaces) == {f"{name}-description"}
    assert wordopt.check(tmp_path / "ws").ok


def test_an_emoji_counts_twice_towards_the_limit(tmp_path):
    text = skill("bake", "🍞" * 30 + "b" * 1490)
    (lost,) = wordopt.reach(plugin=kitchen(tmp_path, {"skills/bake/SKILL.md": text})).failures
    assert lost.cause == "description-too-long"
    assert lost.detail.startswith("1,550 characters")
    surface = Surface(kind="description", file="skills/bake/SKILL.md")
    assert kind_of(surface).why_cut(text.encode(), surface)


def test_a_stray_variation_selector_is_no_loss(tmp_path):
    text = skill("bake", f"{BREAD} \ufe0f Also for buns.")
    root = kitchen(tmp_path, {MANIFEST: {"name": "kitchen"}, "skills/bake/SKILL.md": text})
    assert wordopt.reach(plugin=root).failures == []


def test_a_call_of_the_command_that_took_a_skill_s_name_still_counts(tmp_path):
    files = {f"skills/{name}/SKILL.md": skill(name) for name in ("bake", "stew")}
    files["commands/stew.md"] = f"---\ndescription: {SOUP}\n---\nUse the stew skill.\n"
    made = started(tmp_path, kitchen(tmp_path, {MANIFEST: {"name": "kitchen"}, **files}))
    assert list(made.surfaces) == ["bake-description"]
    assert "bake or stew" in made.passes
    assert wordopt.check(tmp_path / "ws").ok
