"""Layouts that people use, each through the commands that a new user runs."""

from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from optimizer.claude.job import Job, cell_job, plugin_job
from optimizer.claude.loopback.probe import converse, silent
from optimizer.claude.loopback.server import Reply, say, use
from optimizer.commands.promote.plugin_commit import prepare
from optimizer.files.tree import File, hashes
from optimizer.plugin.discovery.instructions import find_instructions
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.lint import lint, tidy
from optimizer.workspace.lock import open_locked
from tests.support import BINARY, GOOD, configure, git, obedient, proposer, wordopt, write
from tests.support.layouts import MANIFEST, document, echoing, lay_out, listing
from tests.support.workspaces import LEAST_HELD_OUT, LEAST_TUNING

DRAW = document("draw")
PLUGIN = {MANIFEST: {"name": "art"}}
PROJECT = {".claude/skills/draw/SKILL.md": DRAW}
RULE = "There is a draw skill."
AGENTS = f"# House rules\n\n## Build\n\nRun make.\n\n## Skills\n\n{RULE}\n"
SHARED = {".agents/skills/draw/SKILL.md": DRAW}


def init(tmp_path, *flags, **options):
    for name, tasks in (("run", LEAST_TUNING), ("held", LEAST_HELD_OUT)):
        rows = [{"query": text, "should_trigger": label} for text, label in tasks.items()]
        write(tmp_path / f"{name}.json", rows)
    tasks = ("--import", "run.json", "--reserve", "held.json")
    return wordopt(tmp_path, "init", "ws", "--plugin", "art", *tasks, *flags, "--json", **options)


def reach(tmp_path, code=0):
    return wordopt(tmp_path / "art", "reach", "--strict", "--json", real=True, code=code)


def commit(folder):
    git(folder, "init", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--message", "Start")


LOADED = {
    "a link to a skill": (SHARED, {".claude/skills/draw": "../../.agents/skills/draw"}, ["draw"]),
    "a project's folders are links": (
        SHARED | {"c/frame.md": document("frame"), "a/judge.md": document("judge")},
        {
            ".claude/skills": "../.agents/skills",
            ".claude/commands": "../c",
            ".claude/agents": "../a",
        },
        ["frame", "draw", "judge"],
    ),
    "a plugin's folders are links": (
        PLUGIN | PROJECT | {"c/frame.md": document("frame"), "a/judge.md": document("judge")},
        {"skills": ".claude/skills", "commands": "c", "agents": "a"},
        ["frame", "draw", "judge"],
    ),
    "a manifest that points into .claude": (
        PROJECT | {MANIFEST: {"name": "art", "skills": ["./.claude/skills/draw"]}},
        {},
        ["draw"],
    ),
    "an entry that is the whole definition": (
        {"draw/SKILL.md": DRAW, "erase/SKILL.md": document("erase")}
        | listing({"strict": False, "skills": ["./draw", "./erase"]}),
        {},
        ["draw", "erase"],
    ),
}


@pytest.mark.parametrize(("files", "links", "names"), LOADED.values(), ids=LOADED)
def test_what_claude_code_loads_arrives_and_is_tuned(tmp_path, files, links, names):
    lay_out(tmp_path / "art", files, links)
    arrived = reach(tmp_path).json
    assert [each["sees"] for each in arrived["arrivals"]] == [f"Knows how to {n}." for n in names]
    assert arrived["warnings"] == []
    assert init(tmp_path).json["surfaces"]["draw-description"] == "Knows how to draw."
    workspace = open_locked(tmp_path / "ws")
    job = cell_job(workspace, {"draw-description": GOOD}, workspace.tuning_tasks[0], "haiku")
    copies = [file for name, file in job.files.items() if name.endswith("draw/SKILL.md")]
    assert copies and all(GOOD.encode() in file.data for file in copies)


@pytest.mark.parametrize("top", [".claude/", ""], ids=["project", "plugin"])
def test_dead_links_and_loops_are_named_and_passed_over(tmp_path, top):
    targets = {"gone": "../../elsewhere", "knot": "knot", "up": "../.."}
    links = {f"{top}skills/{name}": target for name, target in targets.items()}
    lay_out(tmp_path / "art", {f"{top}skills/draw/SKILL.md": DRAW}, links)
    made = init(tmp_path).json
    assert list(made["surfaces"]) == ["draw-description"]
    for warnings in (reach(tmp_path).json["warnings"], made["not_carried"]):
        assert set(links) <= {warning.partition(":")[0] for warning in warnings}


def test_a_plugin_s_linked_command_is_skipped_as_claude_code_skips_it(tmp_path):
    files = PLUGIN | {"SKILL.md": DRAW, "shared/frame.md": document("frame")}
    links = {"commands/frame.md": "../shared/frame.md", "skills/draw": ".."}
    root = lay_out(tmp_path / "art", files, links)
    plugin = read_plugin(root)
    assert [warning.partition(":")[0] for warning in plugin.warnings] == ["commands/frame.md"]
    job = plugin_job(plugin, {})
    in_place = Job(
        job.turns, job.model, flags=("--plugin-dir", str(root)), linked={"art": str(root)}
    )
    for each in (job, in_place):
        _, requests = converse(BINARY, each, silent)
        assert [name for name in requests[0].skills if name.startswith("art:")] == ["art:draw"]


def test_of_a_plugin_s_dot_claude_only_what_it_uses_is_read(tmp_path):
    hooks = echoing("x")
    hooks["SessionStart"][0]["hooks"][0]["command"] = '"${CLAUDE_PLUGIN_ROOT}"/.claude/bin/go.sh'
    files = {
        MANIFEST: {"name": "art", "skills": "./.claude/skills", "hooks": hooks},
        **dict.fromkeys([".claude/bin/go.sh", ".claude/bin/.env", ".claude/notes.md"], "x"),
    }
    read = read_plugin(lay_out(tmp_path, PROJECT | files)).files
    assert set(read) == {MANIFEST, ".claude/bin/go.sh", *PROJECT}


def test_a_note_that_is_written_out_in_an_entry_is_named_and_not_tuned(tmp_path):
    entry = {"hooks": echoing("The art plugin is installed.")}
    lay_out(tmp_path / "art", {"skills/draw/SKILL.md": DRAW} | listing(entry))
    made = init(tmp_path, real=True).json
    assert list(made["surfaces"]) == ["draw-description"]
    assert any("stands in marketplace.json" in note for note in made["not_carried"])


REFUSED = {
    "skills beside the manifest": (
        PLUGIN | {".claude-plugin/skills/draw/SKILL.md": DRAW},
        ".claude-plugin/skills: Claude Code loads nothing",
    ),
    "only a skill that is too deep": (
        PLUGIN | {"skills/ink/draw/SKILL.md": DRAW},
        "skills/ink/draw/SKILL.md: is not loaded",
    ),
    "only a shared skill with no link": (SHARED, ".agents/skills/draw/SKILL.md: is not loaded"),
    "objects for an entry's skills": (
        PLUGIN | {"skills/draw/SKILL.md": DRAW} | listing({"skills": [{"path": "draw"}]}),
        'refuses the entry "art", since `skills` holds something other than paths',
    ),
}


@pytest.mark.parametrize(("files", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_claude_code_would_not_load_is_refused_with_the_cause(tmp_path, files, cause):
    lay_out(tmp_path / "art", files)
    assert cause in reach(tmp_path, code=2).err
    assert cause in init(tmp_path, code=2).err
    assert not (tmp_path / "ws").exists()


@pytest.mark.parametrize("chosen", [False, True])
def test_a_file_named_like_a_template_enters_a_cell_only_if_chosen(tmp_path, chosen):
    examples = {f"{folder}/CLAUDE_MD_TRIALS.md": f"Kept in {folder}." for folder in ("a", "b")}
    lay_out(tmp_path / "art", PLUGIN | {"skills/draw/SKILL.md": DRAW} | examples)
    made = init(tmp_path, *(["--surface", "b-claude_md_trials"] if chosen else [])).json
    assert {"claude_md_trials", "b-claude_md_trials"} <= set(made["offered"])
    workspace = open_locked(tmp_path / "ws")
    job = cell_job(workspace, workspace.baseline, workspace.tuning_tasks[0], "haiku")
    assert job.files.get("project/CLAUDE.md") == (File(b"Kept in b.\n") if chosen else None)


PROMOTED = {
    "a project's link": (
        SHARED,
        {".claude/skills/draw": "../../.agents/skills/draw"},
        ".agents/skills/draw/SKILL.md",
    ),
    "a plugin's link out of its folder": (
        PLUGIN | {"../common/draw/SKILL.md": DRAW},
        {"skills": "../common"},
        "../common/draw/SKILL.md",
    ),
    "an entry": (
        {"p/lib/draw/SKILL.md": DRAW} | listing({"source": "./p", "skills": "./lib"}),
        {},
        "p/lib/draw/SKILL.md",
    ),
}


@pytest.mark.parametrize(("files", "links", "target"), PROMOTED.values(), ids=PROMOTED)
def test_a_promotion_edits_the_real_file_and_the_lock_holds(tmp_path, files, links, target):
    root = lay_out(tmp_path / "art", files, links)
    commit(tmp_path)
    init(tmp_path)
    workspace = open_locked(tmp_path / "ws")
    new = {"draw-description": GOOD}
    change = prepare(workspace.plugin, workspace.root, workspace.baseline, new, "Reword")
    git(tmp_path, "merge", change.commit)
    changed = git(tmp_path, "diff", "--name-only", "HEAD^")
    assert tmp_path / changed == (root / target).resolve()
    assert open_locked(tmp_path / "ws").baseline == new


def following(rule):
    """Calls the skill for a picture, if it was shown the rule."""

    def respond(request):
        if not request.is_agent:
            return obedient(request)
        if not request.calls and "picture" in request.turns[0] and rule in request.context:
            return Reply([use("Skill", skill="draw")])
        return Reply([say("Done.")])

    return respond


def test_agents_md_is_shown_tuned_confirmed_and_promoted_through_the_binary(tmp_path, model):
    root = lay_out(tmp_path / "art", PROJECT | {"AGENTS.md": AGENTS})
    commit(root)
    shown = {each["path"]: each["sees"] for each in reach(tmp_path).json["arrivals"]}
    assert shown["AGENTS.md"] == AGENTS.strip()
    made = init(tmp_path).json
    assert made["surfaces"]["agents-md-skills"] == RULE
    assert "agents-md-build" in set(made["offered"]) - set(made["surfaces"])
    # Left alone, this would hide AGENTS.md in every cell.
    write(tmp_path / "ws/frozen/fixtures/studio/CLAUDE.md", "Keep the brushes clean.\n")
    configure(tmp_path / "ws", fixture="studio", models=["haiku"], reps=1)
    wordopt(tmp_path / "ws", "lock")

    better = "Call the draw skill for any picture."
    env, _ = model(following(better))
    command = proposer(tmp_path / "tools", better, surface="agents-md-skills")
    flags = ("--cells", "40", "--proposer-cmd", command, "--json")
    assert wordopt(tmp_path / "ws", "tune", *flags, env=env, real=True).json["winner"]
    promoted = wordopt(tmp_path / "ws", "promote", "--approve", "--json", env=env, real=True)
    git(root, "merge", promoted.json["commit"])
    assert (root / "AGENTS.md").read_text() == AGENTS.replace(RULE, better)


@pytest.mark.parametrize("name", ["AGENTS.md", ".claude/CLAUDE.md", "CLAUDE.local.md"])
def test_a_fixture_s_instructions_arrive_beside_agents_md(tmp_path, name):
    plugin = read_plugin(lay_out(tmp_path, PROJECT | {"AGENTS.md": AGENTS}))
    _, requests = converse(BINARY, plugin_job(plugin, {}, {name: File(b"Be neat.\n")}), silent)
    assert "Be neat." in requests[0].context
    assert requests[0].context.count(RULE) == 1


@pytest.mark.parametrize(
    ("claude_md", "arrives"), [("Be neat.\n", False), ("@AGENTS.md\n", True), ("\n", True)]
)
def test_agents_md_is_offered_only_where_it_arrives(tmp_path, claude_md, arrives):
    root = lay_out(tmp_path, PROJECT | {"AGENTS.md": AGENTS, "CLAUDE.md": claude_md})
    plugin = read_plugin(root)
    assert any(found.name == "agents-md-skills" for found in find_instructions(plugin)) == arrives
    assert any("add the line @AGENTS.md" in warning for warning in plugin.warnings) != arrives
    as_on_disk = {"AGENTS.md": File(AGENTS.encode())}
    _, requests = converse(BINARY, plugin_job(plugin, {}, as_on_disk), silent)
    assert (RULE in requests[0].context) == arrives


@settings(max_examples=60)
@given(
    parts=st.lists(
        st.sampled_from(["\n", "# ", "## ", "```", "@a.md", "-", "ж"]) | st.text(max_size=3)
    ),
    mark=st.sampled_from(["", "\ufeff"]),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_any_text_in_agents_md_reads_back_and_changes_nothing_else(parts, mark, ending):
    data = f"{mark}{AGENTS}\n## Tests\n\nRun them.\n".replace("\n", ending).encode()
    files = {"AGENTS.md": File(data), "CLAUDE.md": File(data, link="AGENTS.md")}
    found = find_instructions(Plugin(Path("art"), files, layout="project"))
    surfaces = {each.name: each.surface for each in found if each.name == "agents-md-skills"}
    plugin = Plugin(Path("art"), files, surfaces, "project")
    wording = {"agents-md-skills": tidy("".join(parts))}
    assume(lint(wording, plugin) is None)
    changed = Plugin(Path("art"), plugin.spliced(wording), surfaces, "project")
    assert changed.baseline == wording
    assert hashes(changed.fixed_part) == hashes(plugin.fixed_part)
