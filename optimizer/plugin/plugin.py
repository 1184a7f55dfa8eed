"""A plugin as a snapshot: its files, its surfaces, and the copy that a candidate runs with."""

import contextlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.text import decode, parse_json
from optimizer.files.tree import File, Tree, moved
from optimizer.plugin import frontmatter
from optimizer.plugin.allowance import Allowance
from optimizer.plugin.folders_above import LISTED, STANDING
from optimizer.plugin.included_files import declared
from optimizer.plugin.installed import Installation
from optimizer.plugin.layout import (
    ENTRY,
    HOOKS,
    MANIFEST,
    PERSONAL,
    PERSONAL_SETTINGS,
    Layout,
    components,
    entry_has_hooks,
    hook_files,
)
from optimizer.plugin.marketplace_entry import MarketplaceEntry
from optimizer.plugin.settings import for_cells, shaping_in
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.style import WordingStyle
from optimizer.plugin.surfaces.surface import Surface, Wording

PERSONAL_PLACE = "home/.claude"
"""Where a sandbox has the user's own skills."""


@dataclass(frozen=True)
class Plugin:
    root: Path
    files: Tree
    surfaces: Mapping[str, Surface] = field(default_factory=dict)
    layout: Layout = "plugin"
    entry: MarketplaceEntry | None = None
    """The marketplace's entry that defines it, if its folder alone does not."""
    warnings: tuple[str, ...] = ()
    """What was seen in its folder and does not reach Claude. Each starts with a path from there."""
    skipped: frozenset[str] = frozenset()
    """Links that Claude Code does not follow. It would load a copy, so cells get none."""
    later_names: Mapping[str, str] = field(default_factory=dict)
    """For an earlier version: today's names of its skills and agents, and its own for them."""
    allowance: Allowance = field(default_factory=Allowance)
    """Only a workspace's snapshot sets it, so that nothing a plugin ships can widen its jail."""
    ignored: frozenset[str] = frozenset()
    """The files and folders that were left out because git ignores them."""
    dependencies: Mapping[str, str] = field(default_factory=dict)
    """Those that a hook or a server may load, and their real paths. Cells get links."""
    withheld: frozenset[str] = frozenset()
    """Files that hold held-out tasks. They are locked like any other, and cells get none."""
    style: WordingStyle = field(default_factory=WordingStyle)
    """The workspace's, which the lint holds every edit to."""
    installation: Installation | None = None
    """For one that a user installed. Its files are then those that are listed, with no code."""
    nested_skills: frozenset[str] = frozenset()
    """The SKILL.md files of a project's subfolders that count, besides those that are tuned."""
    listed: Mapping[str, str] = field(default_factory=dict)
    """By file, the name that Claude Code was seen to list it under, less the plugin's prefix."""
    displaced: Mapping[str, str] = field(default_factory=dict)
    """By file, the other file that Claude Code was seen to list under its name."""
    collected: tuple[str, ...] = ()
    """For a collection, the folders at its top that are skills."""
    above: str = ""
    """For a folder above the project that Claude starts in, the way up to it, such as `../../`."""

    def ignores(self, name: str) -> bool:
        """Whether git ignores it, or a folder above it."""
        return not self.ignored.isdisjoint([name, *map(str, PurePosixPath(name).parents)])

    @property
    def address(self) -> Path:
        """What `read_plugin` takes to give this plugin again."""
        source = self.installation or self.entry
        return source.address if source else self.root

    @property
    def loads_as_plugin(self) -> bool:
        """A project's skills and a user's own are in no plugin, and their names have no prefix."""
        return self.layout not in ("project", "personal")

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """With its marketplace's entry applied."""
        own = self._own_manifest()
        return self.entry.manifest(own, self.files) if self.entry else own

    def _own_manifest(self) -> dict[str, Any]:
        if MANIFEST not in self.files:
            return {"skills": [f"./{name}" for name in self.collected]} if self.collected else {}
        name = str(self.root / MANIFEST)
        parsed = parse_json(decode(self.files[MANIFEST].data, name), name)
        if not isinstance(parsed, dict):
            raise BadInput(f'{name}: is not a JSON object; write {{"name": "my-plugin"}}')
        return parsed

    @cached_property
    def name(self) -> str:
        if self.layout == "personal":
            return PERSONAL
        if self.layout == "skill":
            given: Any = self._declared_name("SKILL.md")
        else:
            given = self.manifest.get("name")
        name = str(given or self.root.resolve().name)
        return re.sub(r"[^\w.-]+", "-", name).strip("-.") or "plugin"

    def _declared_name(self, file: str) -> str:
        return frontmatter.field(self.text(file), "name")

    def text(self, file: str) -> str:
        return self.files[file].data.decode(errors="replace")

    def real_file(self, file: str) -> str:
        """The file that an edit must go to: this one, or the one that it links to."""
        return self.files[file].link or file

    @cached_property
    def skills(self) -> dict[str, str]:
        """Each skill's name, without the plugin's prefix, and its file.

        Commands are among them, since Claude calls those in the same way. A skill goes by its
        folder, unless Claude Code lists it under its `name`.
        """
        skills = {}
        for name, file in self._skills_by_place.items():
            listed = self.listed.get(file)
            is_free = listed not in self._skills_by_place
            is_its_own = listed and is_free and listed == self._declared_name(file)
            skills[str(listed) if is_its_own else name] = file
        return skills

    @cached_property
    def _skills_by_place(self) -> dict[str, str]:
        if self.layout == "skill":
            return {self.name: "SKILL.md"}
        if self.entry and self.entry.picks_skills(self.files):
            skills = self.entry.listed_skills(self.files)
        else:
            skills = components(self.files, self.manifest, "skills", self.layout)
        # A SKILL.md at the plugin's root has no folder to be named after.
        redirected_to_root = skills.pop("", None)
        if redirected_to_root or (not skills and "SKILL.md" in self.files):
            skills[self._declared_name("SKILL.md") or self.name] = "SKILL.md"
        skills = self.commands | skills
        chosen = self.nested_skills | {surface.file for surface in self.surfaces.values()}
        for file in sorted(chosen & self.files.keys()) if self.layout == "project" else ():
            if folder := nested_in(file):
                name = PurePosixPath(file).parent.name
                skills[f"{folder}:{name}" if name in skills else name] = file
        return skills

    @cached_property
    def commands(self) -> dict[str, str]:
        return components(self.files, self.manifest, "commands", self.layout)

    @cached_property
    def agents(self) -> dict[str, str]:
        if self.layout == "skill":
            return {}
        found = components(self.files, self.manifest, "agents", self.layout)
        return {self._declared_name(file) or name: file for name, file in found.items()}

    @cached_property
    def hook_files(self) -> list[str]:
        return list(hook_files(self.files, self.manifest, self.layout))

    @cached_property
    def hooks_use_git(self) -> bool:
        hooks = "\n".join(map(self.text, self.hook_files))
        scripts = [
            self.text(name) for name in self.files if name in hooks and not name.endswith(".md")
        ]
        return re.search(r"\bgit\b", "\n".join([hooks, *scripts])) is not None

    def from_project(self, file: str) -> str:
        """The path by which a sandbox's project knows one of these instruction files."""
        return f"../{file}" if self.above else file

    def call_name(self, skill: str) -> str:
        return f"{self.name}:{skill}" if self.loads_as_plugin else skill

    def listed_name(self, name: str, file: str) -> str:
        """What the model sees in front of the description of this skill or agent, and calls."""
        return self.call_name(self.listed.get(file, name))

    @cached_property
    def skill_names(self) -> dict[str, str]:
        """Every name that a skill answers to, and the skill that it means."""
        names = {self._declared_name(file) or skill: skill for skill, file in self.skills.items()}
        by_file = {file: skill for skill, file in self.skills.items()}
        names |= {name: by_file[file] for name, file in self._skills_by_place.items()}
        names |= {skill: skill for skill in self.skills}
        names |= {self.call_name(name): skill for name, skill in names.items()}
        names |= {
            self.listed_name(skill, file): skill
            for skill, file in self.skills.items()
            if file in self.listed
        }
        later = {name: skill for name, skill in self.later_names.items() if skill in self.skills}
        return later | names

    @cached_property
    def baseline(self) -> dict[str, str]:
        """The plugin's own text for each surface that is tuned."""
        return {
            name: self._own_text(surface) for name, surface in self.surfaces.items() if surface.tune
        }

    def _own_text(self, surface: Surface) -> str:
        path = self.root / surface.file
        file = self.files.get(surface.file)
        if file is None:
            raise BadInput(f"{path}: no such file; correct `surfaces` in wordopt.yaml")
        if file.link:
            raise BadInput(f"{path}: is a symlink; name {file.link} in wordopt.yaml instead")
        return splice.read(file.data, surface)

    def spliced(self, wording: Wording) -> dict[str, File]:
        files = dict(self.files)
        for name, value in wording.items():
            surface = self.surfaces[name]
            file = files[surface.file]
            files[surface.file] = replace(file, data=splice.splice(file.data, surface, value))
        return _follow_links(files)

    @cached_property
    def fixed_part(self) -> dict[str, File]:
        """What the lock sees: the files less the tuned surfaces and the manifest's `version`."""
        files = dict(self.files)
        for _, surface in sorted(self.surfaces.items()):
            # A surface that has gone missing shows as a changed file, which is the better message.
            with contextlib.suppress(KeyError, BadInput):
                if surface.tune:
                    files[surface.file] = File(splice.masked(files[surface.file].data, surface))
        with contextlib.suppress(KeyError, ValueError, AttributeError):
            manifest = json.loads(files[MANIFEST].data)
            rest = {key: value for key, value in manifest.items() if key != "version"}
            files[MANIFEST] = File(json.dumps(rest, sort_keys=True).encode())
        return _follow_links(files)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Those of a project or a user that shape what Claude sees."""
        if self.layout == "personal":
            return dict(json.loads(self.files[PERSONAL_SETTINGS].data))
        return shaping_in(self.files) if self.layout == "project" else {}

    def installed(self, wording: Wording, folder: str = "plugin") -> dict[str, File]:
        """The files of a sandbox that make Claude Code load this plugin with this wording."""
        files = self.spliced(wording)
        for name in self.withheld:
            files.pop(name, None)
        if self.above:
            # A task's project may be a repository, and no skill is looked for above one.
            listed = {name: file for name, file in files.items() if name.startswith(LISTED)}
            standing = {name: file for name, file in files.items() if name.startswith(STANDING)}
            return moved(listed, "project") | standing
        if self.layout == "project":
            return {
                f"project/{name}": replace(file, data=for_cells(name, file.data))
                for name, file in files.items()
            }
        if self.layout == "personal":
            return moved(files, PERSONAL_PLACE)
        if self.layout == "skill":
            files = moved(files, f"skills/{self.name}")
        if self.entry:
            # From its file, in which `init` changes a note to prove where the note stands.
            fields = {**self.entry.fields, **json.loads(files[ENTRY].data)}
            manifest = replace(self.entry, fields=fields).manifest(declared(files), files)
            files[MANIFEST] = File(json.dumps(manifest).encode())
        for name in self._not_loaded():
            files.pop(name, None)
        if MANIFEST not in files:
            files[MANIFEST] = File(json.dumps({"name": self.name, **self.manifest}).encode())
        return moved(files, folder)

    def linked(self, folder: str = "plugin") -> dict[str, str]:
        """The links of a sandbox that go with `installed`, and the real path of each."""
        places = {"project": "project", "skill": f"{folder}/skills/{self.name}", "plugin": folder}
        places["personal"] = PERSONAL_PLACE
        return {f"{places[self.layout]}/{name}": real for name, real in self.dependencies.items()}

    def _not_loaded(self) -> set[str]:
        """Files that `--plugin-dir` would load from a copy, and that a user's session does not."""
        names = set(self.skipped)
        if self.entry:
            in_usual_folder = components(self.files, {}, "skills", self.layout).values()
            names |= {ENTRY, *in_usual_folder} - set(self.skills.values())
        if entry_has_hooks(self.files):
            names.add(HOOKS)
        return names

    def template(self, wording: Wording) -> str:
        """What a project that adopts the plugin adds to its CLAUDE.md."""
        if self.layout == "project":  # Its CLAUDE.md is among its files already.
            return ""
        parts = [
            wording[name] if name in wording else self._own_text(surface)
            for name, surface in self.surfaces.items()
            if kind_of(surface).joins_instructions
        ]
        return "\n\n".join(parts)


def nested_in(file: str) -> str:
    """For the SKILL.md of a project's subfolder, that folder. Otherwise the empty string."""
    found = re.fullmatch(r"([^.].*)/\.claude/skills/[^/]+/SKILL\.md", file)
    return found[1] if found else ""


def _follow_links(files: dict[str, File]) -> dict[str, File]:
    """A symlink shows what was spliced into its target."""
    return {
        name: replace(file, data=files[file.link].data) if file.link in files else file
        for name, file in files.items()
    }
