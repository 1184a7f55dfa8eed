"""A marketplace's entries, which may define a plugin in place of its manifest or on top of it.

Cells load a plugin with `--plugin-dir`, which knows nothing of marketplaces. So an entry is turned
into the manifest that loads what installing it would. Tests hold both ways to the same listing.

Only what would keep an entry from loading is checked; `claude plugin validate` has the whole
schema.
"""

import json
import os
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.schema import suggestion
from optimizer.files.text import one_line, parse_json, read_text
from optimizer.files.tree import File, Tree
from optimizer.plugin.layout import ENTRY, MANIFEST, MARKETPLACE, components, redirects

_SIGN = "@"
_COMPONENTS = ("skills", "commands", "agents", "hooks")


@dataclass(frozen=True)
class MarketplaceEntry:
    marketplace: Path
    fields: Mapping[str, Any]
    plugin_root: str | None = None
    """The marketplace's `metadata.pluginRoot`, under which a bare source is found."""
    copy: Path | None = None
    """Where Claude Code installed it, if it is to be read from there."""

    @property
    def name(self) -> str:
        return str(self.fields.get("name") or "")

    @property
    def address(self) -> Path:
        """What names it after `--plugin` and in wordopt.yaml, such as `shop/@docs`."""
        return self.marketplace / f"{_SIGN}{self.name}"

    @property
    def is_remote(self) -> bool:
        return isinstance(self.fields.get("source"), dict)

    @property
    def folder(self) -> Path:
        return self.copy or self._source

    @property
    def _source(self) -> Path:
        source = str(self.fields.get("source"))
        base = "." if _is_relative(source) else self.plugin_root or "."
        return Path(os.path.normpath(self.marketplace / base / source))

    @property
    def is_at_the_top(self) -> bool:
        """Whether its source is the marketplace's own folder, which other entries may share."""
        return self._source.resolve() == self.marketplace.resolve()

    @property
    def has_manifest(self) -> bool:
        return (self.folder / MANIFEST).is_file()

    @property
    def definition(self) -> dict[str, Any]:
        """Those of its keys that change what Claude Code loads."""
        keys = _COMPONENTS if self.has_manifest else (*_COMPONENTS, "mcpServers")
        found = {key: self.fields[key] for key in keys if key in self.fields}
        # Claude Code takes an entry's hooks only where they are written out in it.
        if not isinstance(found.get("hooks"), dict):
            found.pop("hooks", None)
        return found

    def as_file(self) -> File:
        """It stands among the plugin's files as `ENTRY`, so that the lock covers it."""
        return File(json.dumps({"name": self.name, **self.definition}, indent=1).encode())

    def manifest(self, own: Mapping[str, Any], files: Tree) -> dict[str, Any]:
        """The plugin's `own` manifest with the entry applied."""
        merged = {"name": self.name, **own}
        for key, value in self.definition.items():
            if key in ("hooks", "mcpServers") or (key == "skills" and self.picks_skills(files)):
                merged[key] = value
            elif key == "skills":
                merged[key] = [*_as_list(own.get(key, [])), *_as_list(value)]
            else:
                # A manifest's `commands` or `agents` replace the usual folder. An entry adds.
                in_usual_folder = components(files, {}, key, "plugin").values()
                before = own.get(key, [f"./{file}" for file in in_usual_folder])
                merged[key] = _joined(before, value, files)
        return merged

    def picks_skills(self, files: Tree) -> bool:
        """Whether the skills that it lists are the only ones, so that `skills/` is not loaded."""
        if not self.is_at_the_top or "." in redirects(self.fields, "skills"):
            return False
        return bool(self.listed_skills(files))

    def listed_skills(self, files: Tree) -> dict[str, str]:
        return components(files, self.fields, "skills", "plugin", usual_folder=False)

    def why_refused(self) -> str | None:
        """Why Claude Code would not install or load it, and the fix."""
        return next(self._faults(), None)

    def require_usable(self) -> None:
        if self.is_remote:
            raise BadInput(
                f"{self.marketplace / MARKETPLACE}: {one_line(self.name)} is kept elsewhere; "
                "clone it, and pass --plugin with the clone"
            )
        if cause := self.why_refused():
            if self.has_manifest:
                cause += f". To leave the entry aside, pass --plugin {self.folder / MANIFEST}"
            raise BadInput(
                f"{self.marketplace / MARKETPLACE}: "
                f'Claude Code refuses the entry "{one_line(self.name)}", since {cause}'
            )

    def _faults(self) -> Iterator[str]:
        source = self.fields.get("source")
        if self.name.split() != [self.name] or "/" in self.name:
            yield "its `name` is missing or holds a space or a slash; write one such as my-plugin"
        if not isinstance(source, str):
            yield 'it has no `source`; give its folder, such as "./my-plugin"'
        elif not _is_relative(source) and not self.plugin_root:
            yield 'its `source` does not start with "./"; add that'
        elif posixpath.normpath(source).startswith(("..", "/")):
            yield "its `source` leads out of the marketplace; move the plugin into it"
        elif not self.folder.is_dir():
            yield f"its `source`, {self.folder}, is no folder; correct it"
        yield from self._path_faults()
        defines = any(key in self.fields for key in _COMPONENTS)
        if self.fields.get("strict") is False and defines and self.has_manifest:
            yield (
                'it has `"strict": false` and lists components, while the plugin has a '
                "plugin.json; remove `strict`, or that file"
            )

    def _path_faults(self) -> Iterator[str]:
        for key in ("skills", "commands", "agents"):
            value = self.fields.get(key, [])
            if key == "commands" and isinstance(value, dict):
                continue
            for path in _as_list(value):
                if not isinstance(path, str):
                    yield f'`{key}` holds something other than paths; write ["./{key}/NAME", ...]'
                elif not _is_relative(path):
                    yield f'"{one_line(path)}" in `{key}` does not start with "./"; add that'
                elif key == "agents" and not path.endswith(".md"):
                    yield f'"{one_line(path)}" in `agents` is no .md file; list each file'


def _is_relative(path: str) -> bool:
    return path == "." or path.startswith("./")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _joined(first: Any, second: Any, files: Tree) -> Any:
    """Two manifests' `commands` or `agents` as one. Commands may be given by name."""
    if not isinstance(first, dict) and not isinstance(second, dict):
        return [*_as_list(first), *_as_list(second)]

    def by_name(value: Any) -> dict[str, Any]:
        if isinstance(value, dict):
            return value
        found = components(files, {"commands": value}, "commands", "plugin", usual_folder=False)
        return {name: {"source": f"./{file}"} for name, file in found.items()}

    return by_name(first) | by_name(second)


def entries(marketplace: Path) -> list[MarketplaceEntry]:
    path = marketplace / MARKETPLACE
    listing = parse_json(read_text(path), str(path))
    if not isinstance(listing, dict) or not isinstance(listing.get("plugins"), list):
        return []
    metadata = listing.get("metadata")
    plugin_root = metadata.get("pluginRoot") if isinstance(metadata, dict) else None
    return [
        MarketplaceEntry(marketplace, fields, plugin_root if isinstance(plugin_root, str) else None)
        for fields in listing["plugins"]
        if isinstance(fields, dict)
    ]


def entry_at(address: Path) -> MarketplaceEntry | None:
    """The usable entry that an address names. None if the path is no address."""
    marketplace = address.parent
    is_address = address.name.startswith(_SIGN) and (marketplace / MARKETPLACE).is_file()
    if not is_address or address.exists():
        return None
    name = address.name.removeprefix(_SIGN)
    listed = entries(marketplace)
    for entry in listed:
        if entry.name == name:
            entry.require_usable()
            return entry
    advice = suggestion(name, [entry.name for entry in listed])
    raise BadInput(f'{marketplace / MARKETPLACE}: has no entry "{name}"; {advice}')


def files_of(entry: MarketplaceEntry, in_folder: Tree) -> dict[str, File]:
    """Its folder's files with the entry, less the skills of the other entries that share it."""
    not_its_own = {MARKETPLACE}
    if entry.picks_skills(in_folder):
        for other in entries(entry.marketplace):
            if not other.is_remote and other.is_at_the_top:
                not_its_own.update(other.listed_skills(in_folder).values())
        for file in entry.listed_skills(in_folder).values():
            not_its_own -= {file, in_folder[file].link}
    files = {name: file for name, file in in_folder.items() if name not in not_its_own}
    return files | {ENTRY: entry.as_file()}
