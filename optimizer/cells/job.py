"""What one `claude -p` run needs, as plain data that can travel to another machine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from optimizer.cells.transcript import ROOT, Transcript
from optimizer.files.tree import File, Tree, moved
from optimizer.wording.surface import Wording
from optimizer.workspace.config import Caps
from optimizer.workspace.scenario import Scenario
from optimizer.workspace.workspace import Workspace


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


def plugin_flags(folder: str) -> list[str]:
    # Without the second flag `acceptEdits` denies reads of the plugin's own files.
    return ["--plugin-dir", f"{ROOT}/{folder}", "--allowedTools", f"Read(/{ROOT}/{folder}/**)"]


def cell_job(workspace: Workspace, wording: Wording, scenario: Scenario, model: str) -> Job:
    fixture, config = workspace.fixtures[scenario.id], workspace.config
    files = {**moved(fixture.files, "project"), **workspace.plugin.installed(wording)}
    if template := workspace.plugin.template(wording):
        own = files.get("project/CLAUDE.md", File(b"")).data.rstrip()
        files["project/CLAUDE.md"] = File((own + b"\n\n" if own else b"") + template.encode() + b"\n")
    flags = ["--permission-mode", "acceptEdits", "--allowedTools", "Skill", *plugin_flags("plugin")]
    env = dict(config.env)
    for name, store in config.stores.items():
        files |= moved(workspace.stores[name], name)
        flags += ["--add-dir", f"{ROOT}/{name}"]
        if store.env:
            env[store.env] = f"{ROOT}/{name}"
    for command in fixture.allow:
        flags += ["--allowedTools", f"Bash({command})"]
    return Job(scenario.messages, model, files, tuple(flags), env, tuple(config.stores), config.caps)
