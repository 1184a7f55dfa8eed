"""The plugin and its rivals at one time, divided into what every cell sees and what few do."""

from dataclasses import dataclass

from optimizer.files.text import digest
from optimizer.plugin import frontmatter
from optimizer.plugin.on_demand import is_prose, on_demand
from optimizer.plugin.plugin import Plugin
from optimizer.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class PluginState:
    """Files go by their names in the lock."""

    digest: str
    """What the keys of its cells rest on."""
    always: dict[str, str]
    """A hash for each file, frontmatter or setting that every cell sees or runs."""
    on_demand: dict[str, str]
    """A hash for each file that a cell sees only by loading, reading or running it."""

    def hash_of(self, name: str) -> str | None:
        return self.on_demand.get(name) or self.always.get(name)


def differing(before: dict[str, str], after: dict[str, str]) -> list[str]:
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def by_folder(snapshot: Snapshot) -> dict[str, Plugin]:
    return {"plugin": snapshot.plugin, **{f"rivals/{each.name}": each for each in snapshot.rivals}}


def divided(snapshot: Snapshot) -> tuple[dict[str, str], dict[str, str]]:
    """`always` and `on_demand`."""
    always = {name: sha for name, sha in snapshot.hashes.items() if name not in snapshot.files}
    rarely = {}
    plugins = by_folder(snapshot)
    for (folder, plugin), files in zip(
        plugins.items(), on_demand(list(plugins.values())), strict=True
    ):
        skills = set(plugin.skills.values())
        for file in plugin.files:
            name = f"{folder}/{file}"
            if file in files:
                rarely[name] = always.pop(name)
            if file in files and file in skills:
                block = frontmatter.block(plugin.fixed_part[file].data.decode(errors="replace"))
                always[name] = digest(block[0]) if block else rarely[name]
            if plugin.files[file].executable and name in always:
                always[name] += " executable"
    return always, rarely


def free_documents(snapshot: Snapshot) -> set[str]:
    """Those that the lock lets be edited, such as a README: no skill's, and read by no hook."""
    always, rarely = divided(snapshot)
    return {
        f"{folder}/{file}"
        for folder, plugin in by_folder(snapshot).items()
        for file in plugin.files
        if is_prose(file) and ("/" not in file or file.startswith("docs/"))
    } & (rarely.keys() - always.keys())
