"""Which plugins a survey loads together, and which it must leave out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from optimizer.checks.delivery.artifacts import artifacts_of, with_documents
from optimizer.checks.delivery.load_together import skipping
from optimizer.errors import BadInput, DiskError
from optimizer.plugin.marketplace import plugins_at
from optimizer.plugin.plugin import Plugin
from optimizer.workspace.config import CONFIG, read_config


@dataclass(frozen=True)
class SurveyedPlugins:
    plugins: list[Plugin]
    """Their names differ. A project, if there is one, comes first."""
    skipped: list[str]


def places(here: Path, given: Sequence[Path]) -> list[Path]:
    """What was named; else a workspace's plugin and rivals; else the folder itself."""
    if given:
        return list(given)
    if not here.is_dir():
        raise BadInput(f"{here}: no such folder; check -C")
    if (here / CONFIG).is_file():
        config = read_config(here)
        return [here / folder for folder in (config.plugin, *config.rivals)]
    # Its `.claude` is the user's config and no project.
    if here.resolve() == Path.home().resolve():
        raise BadInput(f"{here.resolve()}: is your home folder; pass --plugin P")
    return [here]


def chosen_plugins(where: Sequence[Path]) -> SurveyedPlugins:
    kept: dict[str, Plugin] = {}
    skipped: list[str] = []
    for place in where:
        found = plugins_at(place)
        skipped += [*found.broken, *found.remote]
        for plugin in found.plugins:
            try:
                plugin = with_documents(plugin)
                # These read all that a replay will, so that a fault is laid at the right door.
                artifacts_of([plugin])
                plugin.installed({})
            except (BadInput, DiskError) as error:
                skipped.append(skipping(plugin.root.resolve().name, str(error)))
                continue
            # A session has one project, and one plugin of each name.
            first = kept.setdefault("" if plugin.layout == "project" else plugin.name, plugin)
            if first.address.resolve() != plugin.address.resolve():
                cause = f"{plugin.address} cannot load beside {first.address}; survey it alone"
                skipped.append(skipping(plugin.name, cause))
    project_first = sorted(kept.values(), key=lambda plugin: plugin.layout != "project")
    return SurveyedPlugins(project_first, skipped)
