"""Which plugins, and which project, `reach` and `usage` look at. Neither needs a workspace."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from optimizer.checks.delivery.artifacts import ROUTING_KEYS, with_documents
from optimizer.errors import BadInput
from optimizer.plugin.layout import MANIFEST, MARKETPLACE, layout_of
from optimizer.plugin.marketplace import FoundPlugins, plugins_at
from optimizer.plugin.mcp import declaring_files
from optimizer.plugin.neighbours import in_session
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin
from optimizer.workspace.config import CONFIG, read_config

_SIGNS_OF_A_PLUGIN = (MANIFEST, MARKETPLACE, "SKILL.md", "skills", ".agents/skills")


@dataclass(frozen=True)
class ReachSubjects:
    together: Sequence[Plugin]
    """The project, and the plugins that were named one by one."""
    apart: Sequence[Plugin] = ()
    """Those of a marketplace with several, which nobody need install all at once."""
    remote: Sequence[str] = ()
    broken: Sequence[str] = ()
    """With `remote`, a line for each of a marketplace's entries that is left out."""

    @property
    def plugins(self) -> list[Plugin]:
        return [*self.together, *self.apart]


def subjects(here: Path, given: Sequence[Path]) -> ReachSubjects:
    """The plugins that were named, in the project that `here` is; else whatever `here` is."""
    if not here.is_dir():
        raise BadInput(f"{here}: no such folder; check -C")
    found = [plugins_at(path) for path in dict.fromkeys(given)]
    if not found and (here / CONFIG).is_file():
        config = read_config(here)
        found = [
            FoundPlugins((read_plugin(here / each),)) for each in (config.plugin, *config.rivals)
        ]
    # The home folder has a `.claude` too, but that is the user's config and no project.
    elif layout_of(here) == "project" and here.resolve() != Path.home().resolve():
        project = read_plugin(here)
        if not found and (here / MARKETPLACE).is_file():
            unchecked = f"{MARKETPLACE}: its plugins are not checked; for those, pass --plugin ."
            project = replace(project, warnings=(*project.warnings, unchecked))
        found.insert(0, FoundPlugins((project,)))
    elif not found and any((here / name).exists() for name in _SIGNS_OF_A_PLUGIN):
        found = [plugins_at(here)]
    together = _by_place([each for each in found if len(each.plugins) == 1])
    apart = _by_place([each for each in found if len(each.plugins) > 1])
    return ReachSubjects(
        together=list(together.values()),
        apart=[plugin for place, plugin in apart.items() if place not in together],
        remote=[line for each in found for line in each.remote],
        broken=[line for each in found for line in each.broken],
    )


def _by_place(found: Sequence[FoundPlugins]) -> dict[Path, Plugin]:
    return {plugin.address.resolve(): plugin for each in found for plugin in each.plugins}


def to_replay(
    here: Path, given: Sequence[Path], routing_keys: Sequence[str] = ROUTING_KEYS
) -> ReachSubjects:
    """The subjects with their documents. Raises `BadInput` if none has anything to deliver."""
    chosen = subjects(here, given)
    if not any(map(_has_wording, chosen.plugins)):
        where = given[0] if given else here.resolve()
        warnings = [warning for plugin in chosen.plugins for warning in plugin.warnings]
        seen = "".join(f"\n  {line}" for line in (*warnings, *chosen.broken))
        raise BadInput(
            f"{where}: is no project, plugin or skill; run it in one, or pass --plugin P{seen}"
        )
    together = [with_documents(plugin, routing_keys) for plugin in in_session(chosen.together)]
    return replace(chosen, together=together)


def _has_wording(plugin: Plugin) -> bool:
    parts = (plugin.skills, plugin.agents, plugin.hook_files, declaring_files(plugin))
    return plugin.layout == "project" or any(parts)
