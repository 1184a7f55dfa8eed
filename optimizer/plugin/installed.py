"""What a user's Claude Code has installed, as its config folder says. Nothing is written there.

An organisation's managed settings are not read.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from optimizer.errors import BadInput
from optimizer.files.text import one_line, parse_json, read_text
from optimizer.plugin.layout import (
    MARKETPLACE,
    PERSONAL_FOLDERS,
    PERSONAL_SETTINGS,
    SETTINGS,
    config_folder,
)
from optimizer.plugin.marketplace_entry import MarketplaceEntry, entries

STATE = ".claude.json"
_RECORD = "plugins/installed_plugins.json"
_MARKETPLACES = "plugins/known_marketplaces.json"


@dataclass(frozen=True)
class Installation:
    config: Path
    id: str
    """`NAME@MARKETPLACE`, as `claude plugin disable` takes it."""
    entry: MarketplaceEntry
    """Its `folder` is the one that Claude Code loads."""

    @property
    def address(self) -> Path:
        """What names it in wordopt.yaml, whichever version is installed."""
        return self.config / _RECORD / self.id


def personal_folder(given: Path) -> Path | None:
    """The config folder, if the path is that, its skills, commands or agents, or the home."""
    config = config_folder()
    meant = (Path.home(), config, *(config / name for name in PERSONAL_FOLDERS))
    # A folder that the config only links to is somebody's plugin or project as well.
    places = {each.parent.resolve() / each.name for each in meant} | {Path.home().resolve()}
    path = Path(os.path.abspath(given))
    is_meant = path.parent.resolve() / path.name in places or path.resolve() == config.resolve()
    return config if is_meant else None


def personal_skill(given: Path) -> str | None:
    """The name of the personal skill whose folder, or SKILL.md, this is."""
    path = Path(os.path.abspath(given.parent if given.name == "SKILL.md" else given))
    among_skills = path.parent.resolve() == config_folder().resolve() / "skills"
    among_skills |= path.parent == config_folder() / "skills"
    return path.name if among_skills and (path / "SKILL.md").is_file() else None


def enabled(config: Path, project: Path | None = None) -> list[Installation]:
    """In the order of the listing, which is that of `enabledPlugins`."""
    files = [config / PERSONAL_SETTINGS]
    if project:
        files += [project / SETTINGS, project / ".claude/settings.local.json"]
    switches: dict[str, Any] = {}
    for file in files:
        switches |= _mapping(json_object(file).get("enabledPlugins"))
    found = (_installation(config, id, project) for id, is_on in switches.items() if is_on)
    return [each for each in found if each]


def is_installation(address: Path) -> bool:
    return address.parent.match(_RECORD)


def installation_at(address: Path) -> Installation | None:
    """None if the path is no such address."""
    if not is_installation(address):
        return None
    found = _installation(address.parents[2], address.name, None)
    if found is None:
        raise BadInput(
            f"{address.parent}: {address.name} is no longer installed; "
            "install it, or take it out of `rivals` in wordopt.yaml"
        )
    return found


def _installation(config: Path, id: str, project: Path | None) -> Installation | None:
    name, _, market = id.rpartition("@")
    known = _mapping(json_object(config / _MARKETPLACES).get(market))
    place = Path(str(known.get("installLocation") or config / "plugins/marketplaces" / market))
    listed = entries(place) if (place / MARKETPLACE).is_file() else []
    entry = next((each for each in listed if each.name == name), None)
    is_local = _mapping(known.get("source")).get("source") in ("directory", "file")
    # Claude Code loads these where they stand, and not from its cache.
    if entry and is_local and not entry.is_remote:
        return Installation(config, id, entry) if entry.folder.is_dir() else None
    copy = next(_copies(config, id, project), None)
    if copy is None:
        return None
    entry = entry or MarketplaceEntry(place, {"name": name})
    return Installation(config, id, replace(entry, copy=copy))


def _copies(config: Path, id: str, project: Path | None) -> Iterator[Path]:
    """The one for this project first, then the user's."""
    records = _mapping(json_object(config / _RECORD).get("plugins")).get(id)
    here = str(project.resolve()) if project else ""
    for record in sorted(
        map(_mapping, records if isinstance(records, list) else [records]),
        key=lambda record: (record.get("projectPath") != here, "projectPath" in record),
    ):
        path = record.get("installPath")
        if isinstance(path, str) and Path(path).is_dir():
            yield Path(path)


def use_counts(config: Path) -> dict[str, Any]:
    """Of Claude Code's state, only its counts of use, by which it shares out a full listing."""
    folder = config if os.environ.get("CLAUDE_CONFIG_DIR") else config.parent
    return {"skillUsage": _mapping(json_object(folder / STATE).get("skillUsage"))}


def refuse_cached(folder: Path) -> None:
    """What is tuned in Claude Code's own copy of a plugin is lost at the next update."""
    if (inside := place_in_cache(folder)) is not None:
        raise BadInput(
            f"{folder}: is Claude Code's own copy, which the next update replaces; "
            f"{_where_to_tune(config_folder(), *inside.parts[:2])}"
        )


def place_in_cache(folder: Path) -> Path | None:
    """Its path from the plugin cache, or from Claude Code's clones of marketplaces."""
    for kept in ("plugins/cache", "plugins/marketplaces"):
        top = (config_folder() / kept).resolve()
        if folder.resolve().is_relative_to(top):
            return folder.resolve().relative_to(top)
    return None


def _where_to_tune(config: Path, market: str = "", name: str = "") -> str:
    known = _mapping(json_object(config / _MARKETPLACES).get(market))
    source = _mapping(known.get("source"))
    place = Path(str(known.get("installLocation")))
    for entry in entries(place) if (place / MARKETPLACE).is_file() else ():
        if entry.name == name and entry.is_remote:
            source = entry.fields["source"]
        elif entry.name == name and source.get("source") in ("directory", "file"):
            return f"tune its source, {entry.folder}"
    where = next((source[key] for key in ("repo", "url", "package", "path") if key in source), None)
    return f"tune a clone of its source{f', {one_line(str(where))}' if where else ''}"


def json_object(file: Path) -> dict[str, Any]:
    """Nothing, if there is no such file or it is empty."""
    text = read_text(file) if file.is_file() else ""
    return _mapping(parse_json(text, str(file))) if text.strip() else {}


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
