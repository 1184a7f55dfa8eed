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
from optimizer.files.tree import File, Tree, moved, read_tree
from optimizer.wording import frontmatter, splice
from optimizer.wording.surface import Surface, Wording

MANIFEST = ".claude-plugin/plugin.json"


@dataclass(frozen=True)
class Plugin:
    root: Path
    files: Tree
    surfaces: Mapping[str, Surface] = field(default_factory=dict)

    @classmethod
    def read(cls, root: Path, surfaces: Mapping[str, Surface] | None = None, workspace: Path | None = None) -> "Plugin":
        """A workspace or `evals/` inside the plugin is no part of it: they hold the answers."""
        if not root.is_dir():
            raise BadInput(f"{root}: no such folder; give the folder of a plugin or of a skill")

        def is_workspace(path: Path) -> bool:
            return path.is_dir() and (
                path.resolve() == workspace or path == root / "evals" or (path / "wordopt.yaml").is_file()
            )

        return cls(root, read_tree(root, follow=True, skip=is_workspace), surfaces or {})

    @cached_property
    def manifest(self) -> dict[str, Any]:
        name = str(self.root / MANIFEST)
        parsed = parse_json(decode(self.files[MANIFEST].data, name), name) if MANIFEST in self.files else {}
        if not isinstance(parsed, dict):
            raise BadInput(f'{name}: is not a JSON object; write {{"name": "my-plugin"}}')
        return parsed

    @property
    def is_bare_skill(self) -> bool:
        return "SKILL.md" in self.files and MANIFEST not in self.files

    @cached_property
    def name(self) -> str:
        own = frontmatter.field(self.text("SKILL.md"), "name") if self.is_bare_skill else self.manifest.get("name")
        return re.sub(r"[^\w-]+", "-", str(own or self.root.resolve().name)).strip("-") or "plugin"

    def text(self, file: str) -> str:
        return self.files[file].data.decode(errors="replace")

    @cached_property
    def skills(self) -> dict[str, str]:
        """Each skill's name, without the plugin's prefix, and its file."""
        if self.is_bare_skill:
            return {self.name: "SKILL.md"}
        return {
            PurePosixPath(file).parent.name: file for file in self.files if re.fullmatch("skills/[^/]+/SKILL.md", file)
        }

    def call_name(self, skill: str) -> str:
        return f"{self.name}:{skill}"

    @cached_property
    def skill_names(self) -> dict[str, str]:
        """Every name that a skill answers to, and the skill that it means."""
        names = {frontmatter.field(self.text(file), "name") or skill: skill for skill, file in self.skills.items()}
        names |= {skill: skill for skill in self.skills}
        return names | {self.call_name(name): skill for name, skill in names.items()}

    @cached_property
    def baseline(self) -> dict[str, str]:
        """The plugin's own text for each surface that is tuned."""
        return {name: splice.read(self._file(s).data, s) for name, s in self.surfaces.items() if s.tune}

    def _file(self, surface: Surface) -> File:
        if surface.file not in self.files:
            raise BadInput(f"{self.root / surface.file}: no such file; correct `surfaces` in wordopt.yaml")
        if target := self.files[surface.file].link:
            raise BadInput(f"{self.root / surface.file}: is a symlink; name {target} in wordopt.yaml instead")
        return self.files[surface.file]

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
            rest = {key: value for key, value in json.loads(files[MANIFEST].data).items() if key != "version"}
            files[MANIFEST] = File(json.dumps(rest, sort_keys=True).encode())
        return _follow_links(files)

    def installed(self, wording: Wording, folder: str = "plugin") -> dict[str, File]:
        """The files of a sandbox that make Claude Code load this plugin with this wording."""
        files = self.spliced(wording)
        if self.is_bare_skill:
            files = moved(files, f"skills/{self.name}")
        files.setdefault(MANIFEST, File(json.dumps({"name": self.name}).encode()))
        return moved(files, folder)

    def template(self, wording: Wording) -> str:
        """What a project that adopts the plugin adds to its CLAUDE.md."""
        return "\n\n".join(
            wording[name] if name in wording else splice.read(self._file(surface).data, surface)
            for name, surface in self.surfaces.items()
            if surface.kind == "claude_md"
        )


def _follow_links(files: dict[str, File]) -> dict[str, File]:
    return {name: files.get(file.link or name, file) for name, file in files.items()}
