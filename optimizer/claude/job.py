"""What one `claude -p` run needs, as plain data that can travel to another machine."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from optimizer.claude import grants, jail, mcp
from optimizer.claude.plugin_code import declares_code
from optimizer.claude.price import Tariff
from optimizer.claude.transcript import ROOT, Transcript
from optimizer.files.tree import File, Tree, moved, under
from optimizer.plugin.allowance import Allowance
from optimizer.plugin.included_files import declared
from optimizer.plugin.layout import AGENTS_FILES, MANIFEST, hides_agents_files
from optimizer.plugin.mcp import own_servers_only
from optimizer.plugin.plugin import PERSONAL_PLACE, Plugin
from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.config import Caps
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

INSTRUCTIONS = "project/CLAUDE.md"


@dataclass(frozen=True)
class Job:
    """In `flags` and `env`, `/sandbox` stands for the sandbox's real path."""

    turns: tuple[str, ...]
    model: str
    files: Tree = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    stores: tuple[str, ...] = ()
    caps: Caps = field(default_factory=Caps)
    settled: Callable[[Transcript], bool] | None = None
    """Says that the verdict can no longer change, so that the run may end."""
    free_commands: bool = False
    """Whether every command runs without approval, which only the jail makes safe."""
    allowance: Allowance = field(default_factory=Allowance)
    private: tuple[str, ...] = ()
    """Real folders that stay out of reach, even inside one that the jail allows."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Claude Code's."""
    repository: bool = False
    """Whether the project is made a git repository, with its files as one commit."""
    staged: tuple[str, ...] = ()
    """The project's files that are left out of that commit, and staged."""
    linked: Mapping[str, str] = field(default_factory=dict)
    """Dependencies that are not copied: by their path in the sandbox, the real path that it links
    to. The jail lets them be read, and never written."""
    tariff: Tariff | None = None
    """Without one, the dollar cap is not kept."""
    on_spend: Callable[[float], None] | None = None
    """Is told the dollars spent so far. It does not travel to another machine."""


def runs_code(job: Job) -> bool:
    """Whether it may run more than Claude Code, and the commands that that finds harmless."""
    if any(flag.startswith("Bash") for flag in job.flags):
        return True
    return declares_code(job.files, hooks=not job.settings.get("disableAllHooks"))


def needs_commands(workspace: Workspace, task: Task) -> bool:
    """All do, but those that only ask whether a skill or agent is called, and name no command."""
    if task.commands or workspace.fixtures[task.id].allow or workspace.quality(task):
        return True
    return not workspace.act(task).asks_only_for_a_call


def needs_jail(workspace: Workspace, task: Task) -> bool:
    if needs_commands(workspace, task) or task.done:
        return True
    return grants.may_approve_commands(_deciding_matchers(workspace, task))


def has_free_commands(workspace: Workspace, task: Task) -> bool:
    return needs_jail(workspace, task) and not jail.is_off()


def _deciding_matchers(workspace: Workspace, task: Task) -> list[str]:
    in_fixture = grants.deciding_matchers(workspace.fixtures[task.id].files)
    return [*_deciding_matchers_of_plugins(workspace), *in_fixture]


@lru_cache(maxsize=1)
def _deciding_matchers_of_plugins(workspace: Workspace) -> list[str]:
    plugins = (workspace.plugin, *workspace.snapshot.rivals)
    return [matcher for each in plugins for matcher in grants.deciding_matchers(each.files)]


def plugin_job(
    plugin: Plugin,
    wording: Wording,
    fixture: Tree | None = None,
    rivals: Sequence[Plugin] = (),
    *,
    all_servers: bool = False,
    rivals_before: int = 0,
) -> Job:
    """A greeting in a project that has the plugin, with this wording.

    A plugin's MCP servers that run code from elsewhere are left out, unless `all_servers` is set.
    A project's always are, since they are its author's tools and no part of what is tuned.
    """
    files = moved(fixture or {}, "project")
    flags = ["--permission-mode", "acceptEdits", "--allowedTools", "Skill"]
    # Read now, since a plugin that is itself a project overwrites the file.
    fixture_instructions = files.get(INSTRUCTIONS, File(b"")).data.rstrip()

    in_order = [(f"rivals/{rival.name}", rival) for rival in rivals]
    in_order.insert(rivals_before, ("plugin", plugin))
    folders = dict(in_order)
    linked: dict[str, str] = {}
    for folder, each in folders.items():
        installed = each.installed(wording if each is plugin else {}, folder)
        if each.above:
            files |= _from_above(installed, files)
            continue
        files |= installed
        linked |= each.linked(folder)
        if each.layout == "project":
            files = own_servers_only(each, files, "project")
        elif each.layout == "personal":
            flags += ["--allowedTools", f"Read(/{ROOT}/{PERSONAL_PLACE}/skills/**)"]
        else:
            if not all_servers:
                files = own_servers_only(each, files, folder)
            flags += ["--plugin-dir", f"{ROOT}/{folder}"]
            # Without this, `acceptEdits` denies reads of the plugin's own files.
            flags += ["--allowedTools", f"Read(/{ROOT}/{folder}/**)"]

    brings_its_own = plugin.layout == "project" and not plugin.above and "CLAUDE.md" in plugin.files
    brought = files[INSTRUCTIONS].data if brings_its_own else b""
    added = brought or plugin.template(wording).encode()
    if added:
        before = fixture_instructions + b"\n\n" if fixture_instructions else b""
        files[INSTRUCTIONS] = File(before + added.rstrip() + b"\n")

    for each in folders.values():
        if each.layout == "project" and not each.above and not hides_agents_files(each.files):
            files |= _agents_files_in_force(each, fixture or {}, under(files, "project"))

    needs_git = any(each.hooks_use_git for each in (plugin, *rivals))
    return Job(
        ("Hello.",),
        "haiku",
        files,
        tuple(flags),
        repository=needs_git,
        linked=linked,
        allowance=plugin.allowance,
        private=_with_history(plugin.root),
    )


def _from_above(installed: Tree, nearer: Tree) -> dict[str, File]:
    """A sandbox has one folder above its project. Namesakes there are joined, the outer first."""
    added = {name: file for name, file in installed.items() if name not in nearer}
    return added | {
        name: File(file.data.rstrip() + b"\n\n" + nearer[name].data)
        for name, file in installed.items()
        if name in nearer and not name.startswith("project/")
    }


def _with_history(folder: Path) -> tuple[str, ...]:
    """A repository above a folder holds its files too."""
    real = folder.resolve()
    return (str(real), *(str(above / ".git") for above in real.parents))


def job_alone(plugin: Plugin, wording: Wording) -> Job:
    """To see what its own hooks or servers say, so without the plugins that it depends on."""
    job = plugin_job(plugin, wording)
    manifest = declared(under(job.files, "plugin"))
    if not manifest.pop("dependencies", None):
        return job
    independent = File(json.dumps(manifest).encode())
    return replace(job, files={**job.files, f"plugin/{MANIFEST}": independent})


def plugins_job(plugins: Sequence[Plugin]) -> Job:
    """A greeting in a project that has all these plugins, as they are."""
    return plugin_job(plugins[0], {}, rivals=plugins[1:])


def _agents_files_in_force(plugin: Plugin, fixture: Tree, project: Tree) -> dict[str, File]:
    """A fixture's instructions must neither hide a project's AGENTS.md nor be lost under it."""
    own = [name for name in AGENTS_FILES if name in plugin.files]
    if not own:
        return {}
    if hides_agents_files(project):
        before = project.get("CLAUDE.md", File(b"")).data.rstrip()
        imports = "".join(f"\n@{name}" for name in own).encode()
        return {INSTRUCTIONS: File((before + b"\n" + imports).lstrip() + b"\n")}
    return {
        f"project/{name}": File(fixture[name].data.rstrip() + b"\n\n" + project[name].data)
        for name in own
        if name in fixture
    }


def cell_job(workspace: Workspace, wording: Wording, task: Task, model: str) -> Job:
    fixture = workspace.fixtures[task.id]
    config = workspace.config
    rivals = workspace.snapshot.rivals
    job = plugin_job(
        workspace.plugin,
        wording,
        fixture.files,
        rivals,
        all_servers=True,
        rivals_before=config.rivals_before,
    )
    files = grants.without_grants(job.files)
    flags = list(job.flags)
    env = dict(config.env)
    for name, store in config.stores.items():
        files |= moved(workspace.stores[name], name)
        flags += ["--add-dir", f"{ROOT}/{name}"]
        if store.env:
            env[store.env] = f"{ROOT}/{name}"
    mcp_names = mcp.measured(workspace, task)
    if mcp_names:
        env = mcp.WAITING | env
    servers = mcp.allowed(workspace, mcp_names)
    for prefix in servers:
        flags += ["--allowedTools", f"{prefix}*"]
    matchers = _deciding_matchers(workspace, task)
    free_commands = has_free_commands(workspace, task)
    if free_commands:
        flags += ["--allowedTools", "Bash"]
    else:
        for command in fixture.allow:
            flags += ["--allowedTools", f"Bash({command})"]
    return Job(
        turns=task.sent,
        model=model,
        files=files,
        flags=tuple(flags),
        env=env,
        stores=tuple(config.stores),
        caps=config.caps,
        free_commands=free_commands,
        allowance=config.jail,
        private=(*job.private, *_with_history(workspace.root)),
        settings=grants.overruling(matchers, jailed=free_commands, servers=servers),
        repository=job.repository or fixture.git or bool(fixture.staged),
        staged=fixture.staged,
        linked=job.linked,
    )
