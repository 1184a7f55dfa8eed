"""Where a survey keeps its tasks and runs: a workspace of its own, which the user never edits.

Rehearsals have a folder apart, so nothing that the stand-in wrote is ever paid for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.commands.draft.drafter_input import has_text
from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.schema import dump_yaml
from optimizer.files.text import read_bytes, write_atomically
from optimizer.files.tree import File, moved, read_tree
from optimizer.plugin.discovery.skill_parts import listed_surfaces
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.surface import Surface
from optimizer.report.results.survey import SurveyedSkill
from optimizer.workspace.acting_rule import checker_document
from optimizer.workspace.callees import AGENT_PREFIX, Callee, Callees, calling
from optimizer.workspace.config import CONFIG, LAYOUT_VERSION, read_config
from optimizer.workspace.kept_workspace import state_folder
from optimizer.workspace.snapshot import FOLDERS, MAX_FOLDER_FILES, Snapshot
from optimizer.workspace.workspace import CHECKER, Workspace

INDEX = "survey.json"
MAX_INDEX_BYTES = 100_000_000
GOAL = "Claude uses each skill unprompted when a task calls for it, and not otherwise."


@dataclass(frozen=True)
class SurveyCell:
    """One task that was run once, and scored."""

    task: str
    """Its id."""
    text: str
    skill: str | None
    """Whose task it is."""
    used: str | None
    """What Claude called first."""
    model: str
    identity: str
    """What answered for the model."""


@dataclass(frozen=True)
class SurveyIndex:
    """What the latest survey in a folder found."""

    plugins: list[str]
    rehearsal: bool
    trials: list[SurveyCell]
    """The cells, under the key that `survey.json` has for them."""

    @classmethod
    def read(cls, root: Path) -> "SurveyIndex":
        path = root / INDEX
        if not path.is_file():
            raise BadInput(f"{root}: holds no survey; give the folder that `wordopt survey` named")
        try:
            return TypeAdapter(cls).validate_json(read_bytes(path, MAX_INDEX_BYTES))
        except ValidationError:
            raise BadInput(f"{path}: is damaged; delete it, and survey again") from None

    def write(self, root: Path) -> None:
        write_atomically(root / INDEX, TypeAdapter(SurveyIndex).dump_json(self, indent=1))


def home_of(given: Path, folder: Path | None, *, rehearsal: bool) -> Path:
    folder = folder or state_folder("surveys", given)
    return folder.resolve() / ("rehearsal" if rehearsal else "paid")


def workspace_for(skill: str, plugin: Plugin) -> Path:
    """A folder in which to tune it: where the user stands, unless that is in the plugin."""
    name = f"tune-{skill.replace(':', '-')}"
    home = plugin.root.resolve()
    return (home.parent if Path.cwd().is_relative_to(home) else Path.cwd()) / name


def prepare(
    root: Path, plugins: Sequence[Plugin], skills: Sequence[SurveyedSkill], *, rehearsal: bool
) -> Workspace:
    """The workspace in which all the plugins are loaded, and a call to any skill is acting."""
    names = [plugin.name for plugin in plugins]
    _refuse_unfit(root, plugins)
    place, surfaces = _first_description(plugins)
    rivals = [*plugins[:place], *plugins[place + 1 :]]
    config = {
        "plugin": str(plugins[place].address.resolve()),
        "layout_version": LAYOUT_VERSION,
        "goal": GOAL,
        "surfaces": {
            name: surface.model_dump(mode="json", exclude_defaults=True)
            for name, surface in surfaces.items()
        },
        "rivals": [str(rival.address.resolve()) for rival in rivals],
        "rivals_before": place,
    }
    callees = Callees(plugins[place], rivals)
    rule = calling(callee_of(skill, callees) for skill in skills)
    if not (root / INDEX).exists():
        SurveyIndex(names, rehearsal, []).write(root)
    write_atomically(root / CONFIG, dump_yaml(config))
    write_atomically(root / CHECKER, dump_yaml(checker_document(rule)))
    if not (root / ".git").exists():
        Repo(root).run("init", "--quiet")
    return Workspace(named_snapshot(Snapshot.take(root)))


def callee_of(skill: SurveyedSkill, callees: Callees) -> Callee:
    return callees.find(f"{AGENT_PREFIX}{skill.name}" if skill.kind == "agent" else skill.name)


def with_new_tasks(workspace: Workspace) -> Workspace:
    """The plugins stay as they were read, so that an edit in mid-survey changes no run."""
    files: dict[str, File] = {}
    for name in FOLDERS:
        files |= moved(read_tree(workspace.root / name, max_files=MAX_FOLDER_FILES), name)
    return Workspace(replace(workspace.snapshot, files=files))


def _refuse_unfit(root: Path, plugins: Sequence[Plugin]) -> None:
    for plugin in plugins:
        if plugin.layout != "project" and root.is_relative_to(plugin.root.resolve()):
            raise BadInput(f"{root}: is inside the plugin {plugin.name}; give a --dir outside it")
    if (root / INDEX).exists():
        before = SurveyIndex.read(root)
        if before.trials and {plugin.name for plugin in plugins}.isdisjoint(before.plugins):
            raise BadInput(f"{root}: holds a survey of other plugins; give another --dir")
    elif (root / CONFIG).exists() and read_config(root).goal != GOAL:
        raise BadInput(
            f"{root}: is a workspace, which a survey would overwrite; give another --dir"
        )


def _first_description(plugins: Sequence[Plugin]) -> tuple[int, dict[str, Surface]]:
    """A workspace needs a surface. A survey changes none, so any will do."""
    for place, plugin in enumerate(plugins):
        for _, name, surface in listed_surfaces(plugin):
            if surface.kind == "description" and has_text(plugin, surface):
                return place, {name: surface}
    raise BadInput(f"{plugins[0].root}: no skill or agent has a description to measure; write one")
