"""Files written as a skill, command, agent or CLAUDE.md, where Claude Code does not look."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from optimizer.checks.delivery.artifacts import SAMPLES, SKILL_FILE, Artifact
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.results import Placement, left_out
from optimizer.plugin import frontmatter
from optimizer.plugin.layout import MANIFEST
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.kinds.descriptions import is_listed

_ASIDES = re.compile(r"(?i)docs?|references?|assets|specs?|build|dist|\.(?!agents$|claude).+")
"""Like `SAMPLES`, but only outside the skills' own folder. Most with a dot are other agents'."""
_NOT_A_SKILL = re.compile(r"(?i)readme|index|changelog|contributing|claude|agents|.*template.*|_.*")
_DOCUMENT = (".md", ".markdown", ".mdx", ".mdc", ".txt")


def misplacement(
    artifact: Artifact, seen: Replayed, artifacts: Sequence[Artifact]
) -> Placement | None:
    """Why it is not loaded. None for a file that was never meant to be, or whose text arrived."""
    path = PurePosixPath(artifact.file)
    if path.suffix.lower() not in _DOCUMENT and not SKILL_FILE.fullmatch(path.name):
        return None
    plugin = artifact.plugin
    loss = (
        _instructions(plugin, path) or _skill(artifact, path) or _command_or_agent(artifact, path)
    )
    if loss is None or _is_sample(plugin, path):
        return None
    description = frontmatter.field(artifact.text, "description")
    listing = "\n".join([*seen.request.skills.values(), *seen.request.agents.values()])
    if description and is_listed(description, listing):
        return None
    own = [each for each in artifacts if each.plugin is plugin and each.kind != "file"]
    return None if any(_stands_for(each, artifact) for each in own) else loss


def _home(plugin: Plugin, folder: str) -> str:
    return f".claude/{folder}" if plugin.layout == "project" else folder


def _is_sample(plugin: Plugin, path: PurePosixPath) -> bool:
    """It is part of a skill or of another plugin, or stands in a folder of examples or tests."""
    among_skills = path.is_relative_to(_home(plugin, "skills"))
    is_skill_file = SKILL_FILE.fullmatch(path.name)
    for folder in path.parents[:-1]:
        # Among the skills, one may well be called `run-tests`.
        is_its_name = is_skill_file and folder == path.parent and "skills" in folder.parent.parts
        if SAMPLES.fullmatch(folder.name) and not is_its_name:
            return True
        if _ASIDES.fullmatch(folder.name) and not among_skills and not is_its_name:
            return True
        skill = f"{folder}/SKILL.md"
        if f"{folder}/{MANIFEST}" in plugin.files or (skill != str(path) and skill in plugin.files):
            return True
    return "SKILL.md" in plugin.skills.values()


def _stands_for(loaded: Artifact, other: Artifact) -> bool:
    """The other file is what it links to, its copy for another agent, or one that it points to."""
    if loaded.plugin.real_file(loaded.file) == other.plugin.real_file(other.file):
        return True
    here, there = PurePosixPath(loaded.file), PurePosixPath(other.file)
    same_name = here.parts[-2:] == there.parts[-2:]
    if loaded.kind == "skill" and same_name and not there.is_relative_to(here.parent.parent):
        return True
    return loaded.kind != "hook" and any(
        way in loaded.text
        for way in (
            other.file,
            posixpath.relpath(other.file, posixpath.dirname(loaded.file) or "."),
        )
        if "/" in way
    )


def _instructions(plugin: Plugin, path: PurePosixPath) -> Placement | None:
    if plugin.layout != "project":
        return None
    if path.name.lower() == "claude.md" and str(path.parent) in (".", ".claude"):
        return _misnamed(path, "CLAUDE.md")
    if path.is_relative_to(".claude/rules") and path.suffix != ".txt":
        return _misnamed(path, f"{path.stem}.md")
    return None


def _misnamed(path: PurePosixPath, name: str) -> Placement:
    detail = f"Claude Code does not load a file named {path.name}"
    return left_out("misnamed", detail, f"rename it to {name}")


def _skill(artifact: Artifact, path: PurePosixPath) -> Placement | None:
    plugin = artifact.plugin
    home = PurePosixPath(_home(plugin, "skills"))
    depth = len(path.parts) - len(home.parts) if path.is_relative_to(home) else 0
    named_as_one = SKILL_FILE.fullmatch(path.name)
    described = re.match(r"(?s)\W*---.*?\n\s*description\s*:", artifact.text[:4000]) is not None

    # Under another name it may be a reference that several skills share.
    leads_its_folder = described and path.stem.lower() in (path.parent.name, "readme", "index")
    if depth == 2 and path.name != "SKILL.md" and (named_as_one or leads_its_folder):
        return _misnamed(path, "SKILL.md")
    if depth == 1 and described and not _NOT_A_SKILL.fullmatch(path.stem):
        detail = "a skill is a folder with a SKILL.md, so a loose file is not loaded"
        return left_out("misplaced", detail, f"move it to {home}/{path.stem}/SKILL.md")
    if not named_as_one or not (described or (depth and path.name == "SKILL.md")):
        return None

    name = path.parent.name or plugin.name
    right_place = f"{home}/{name}"
    move = f"move it to {right_place}/SKILL.md"
    if path.parts[0] == ".agents":
        detail = "Claude Code does not read .agents/, and no link leads there"
        target = posixpath.relpath(path.parent, home)
        return left_out("not-linked", detail, f"run `ln -s {target} {right_place}`")
    if path.parts[0] == ".claude-plugin":
        return left_out("misplaced", "nothing inside .claude-plugin/ is loaded as a skill", move)
    if plugin.collected and not depth:  # Its users copy a skill from wherever it is.
        return None
    if depth == 2:
        detail = "the plugin names its skills, and not this one"
        return left_out("not-in-manifest", detail, f'add "./{path.parent}" to its `skills`')
    if plugin.layout == "plugin":
        move += f', or add "./{path.parent}" to `skills` in {MANIFEST}'
    if depth:
        detail = f"it is not loaded, since Claude Code looks only one folder deep in {home}/"
        return left_out("misplaced", detail, move)
    if plugin.layout == "plugin":
        detail = f"it is outside {home}/, and the manifest does not name it"
        return left_out("not-in-manifest", detail, move)
    if path.parts[0] == ".claude":
        return left_out("misplaced", f"Claude Code looks for skills only in {home}/", move)
    return None


def _command_or_agent(artifact: Artifact, path: PurePosixPath) -> Placement | None:
    if not frontmatter.field(artifact.text, "description") or _NOT_A_SKILL.fullmatch(path.stem):
        return None
    for kind in ("command", "agent"):
        home = _home(artifact.plugin, f"{kind}s")
        if path.is_relative_to(home) and path.suffix != ".md":
            return _misnamed(path, f"{path.stem}.md")
        if path.is_relative_to(home):
            return _passed_over(artifact, kind)
        if str(path.parent) in (home.removesuffix("s"), f".claude-plugin/{kind}s"):
            detail = f"Claude Code looks for {kind}s in {home}/"
            return left_out("misplaced", detail, f"move it to {home}/{path.name}")
    return None


def _passed_over(artifact: Artifact, kind: str) -> Placement:
    if f"{kind}s" in artifact.plugin.manifest:
        detail = f"the manifest's `{kind}s` replaces that folder, and does not name it"
        return left_out("not-in-manifest", detail, f'add "./{artifact.file}" there')
    return left_out("same-name", "another file is listed under its name", "rename one of the two")
