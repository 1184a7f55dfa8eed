"""The tuning tasks as `claude plugin eval` cases, so that a plugin's own CI can guard a win."""

import json
import shlex
from pathlib import Path
from typing import Any

from optimizer.commands.export import graders, wrapper
from optimizer.commands.shared.arguments import PathLike, workspace_root
from optimizer.commands.shared.locking import open_renewed
from optimizer.commands.shared.verb import verb
from optimizer.errors import BadInput
from optimizer.files.schema import dump_yaml
from optimizer.files.tree import File, Tree, moved, write_tree
from optimizer.plugin.layout import MANIFEST
from optimizer.plugin.plugin import Plugin
from optimizer.report.results.workspace import Exported
from optimizer.workspace.rules import MCP_PREFIX
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

_SCAFFOLD = b'#!/bin/sh\ncp -R "$(dirname "$0")/fixture/." .\n'


@verb
def export(workspace: PathLike = ".", folder: PathLike | None = None) -> Exported:
    """Write the tuning tasks as `claude plugin eval` cases. No held-out task is written.

    Args:
        workspace: The workspace, or any folder in it.
        folder: Where the cases go. The default is the plugin's `evals/`, or the workspace's
            `export/` for a bare skill or a project.

    Raises:
        CheckFailed: The lock does not hold.
        BadInput: A file there exists and differs. Nothing is overwritten.
    """
    opened = open_renewed(workspace_root(workspace), lambda _: None)
    return _write_cases(opened, None if folder is None else Path(folder))


def _write_cases(workspace: Workspace, folder: Path | None) -> Exported:
    plugin = workspace.plugin
    files: dict[str, File] = {}
    cases = 0
    concerned: dict[str, list[str]] = {}
    for task in workspace.tuning_tasks:
        grader = graders.grader(workspace, task)
        if grader:
            files |= moved(_case(workspace, task, grader), task.id)
            cases += 1
            losses = _losses(workspace, task)
        else:
            losses = ["left out, since no call of this plugin stands for acting"]
        for loss in losses:
            concerned.setdefault(loss, []).append(task.id)

    links: dict[str, Path] = {}
    flags = "--ablation none"
    evaluated = plugin.root.resolve()
    if plugin.layout == "plugin" and MANIFEST in plugin.files and not plugin.entry:
        folder = folder or evaluated / "evals"
        if not folder.resolve().is_relative_to(evaluated):
            loss = "`claude plugin eval` reads cases only inside the plugin, so move them to evals/"
            concerned[loss] = [plugin.name]
        elif (inside := folder.resolve().relative_to(evaluated).as_posix()) != "evals":
            flags += f" --eval-dir {shlex.quote(inside)}"
    else:
        folder = evaluated = folder or workspace.root / "export"
        manifest = File(json.dumps({"name": plugin.name}).encode())
        files = moved(files, "evals") | {MANIFEST: manifest}
        links = wrapper.links_to(plugin)
        if left_out := [name for name in plugin.baseline if not _is_linked(plugin, name, links)]:
            concerned["not loaded, since only skills, commands and agents are"] = left_out
    _refuse_overwriting(folder, files)
    wrapper.refuse_replacing(folder, links)
    write_tree(folder, files)
    wrapper.write_links(folder, links)

    command = f"claude plugin eval {shlex.quote(str(evaluated))} {flags}"
    if any(name.endswith("/scaffold.sh") for name in files):
        command += " --scaffold"
    called = {
        tool for each in workspace.tuning_tasks for tool in graders.tools_called(workspace, each)
    }
    if mcp_tools := sorted(tool for tool in called if tool.startswith(MCP_PREFIX)):
        command += f" --mocks off --allow-tools {shlex.join(mcp_tools)}"
    not_carried = [f"{loss}: {', '.join(names)}" for loss, names in concerned.items()]
    return Exported(str(folder), cases, command, not_carried)


def _is_linked(plugin: Plugin, surface: str, links: dict[str, Path]) -> bool:
    file = (plugin.root / plugin.surfaces[surface].file).resolve()
    return any(map(file.is_relative_to, links.values()))


def _refuse_overwriting(folder: Path, files: Tree) -> None:
    for name, file in files.items():
        path = folder / name
        if path.exists() and path.read_bytes() != file.data:
            raise BadInput(
                f"{path}: exists and differs, and export overwrites nothing; remove it first"
            )


def _losses(workspace: Workspace, task: Task) -> list[str]:
    """How the task's case falls short of the task."""
    act = workspace.act(task)
    losses = []
    if not (act.asks_only_for_a_call or act.tool) or workspace.quality(task):
        losses.append("graded by the skill call alone")
    if workspace.siblings(task):
        losses.append("no check that the expected sibling is called")
    if len(task.messages) > 1:
        losses.append("turns joined into one prompt")
    if workspace.stores or workspace.plugin.template({}):
        losses.append("run without the stores and the CLAUDE.md template")
    if workspace.fixtures[task.id].staged:
        losses.append("run with no staged changes")
    return losses


def _case(workspace: Workspace, task: Task, grader: dict[str, Any]) -> dict[str, File]:
    usual = ["Read", "Glob", "Grep", "Skill"]
    tools = list(dict.fromkeys(usual + graders.tools_called(workspace, task)))
    settings = {"max_turns": workspace.config.caps.turns, "allowed_tools": tools}
    files = {
        "prompt.md": File(f"---\n{dump_yaml(settings)}---\n\n{task.text}\n".encode()),
        "graders/trigger.md": File(f"---\n{dump_yaml(grader)}---\n".encode()),
    }
    fixture = workspace.fixtures[task.id].files
    if fixture:
        case = {
            "schema_version": "1.1",
            "name": task.id,
            "context": {"scaffold_script": "scaffold.sh"},
        }
        files["case.yaml"] = File(dump_yaml(case).encode())
        files["scaffold.sh"] = File(_SCAFFOLD, executable=True)
        files |= moved(fixture, "fixture")
    return files
