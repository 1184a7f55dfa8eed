"""Which plugins a survey loads together, and which it must leave out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from optimizer.checks.delivery.artifacts import artifacts_of, with_documents
from optimizer.checks.delivery.load_together import skipping
from optimizer.errors import BadInput, DiskError
from optimizer.plugin.folders_above import steering_folders
from optimizer.plugin.installed import enabled, is_installation, personal_folder, personal_skill
from optimizer.plugin.layout import config_folder, layout_of
from optimizer.plugin.marketplace import plugins_at
from optimizer.plugin.neighbours import in_session
from optimizer.plugin.plugin import Plugin
from optimizer.workspace.config import CONFIG, read_config


@dataclass(frozen=True)
class SurveyedPlugins:
    plugins: list[Plugin]
    """Their names differ. A project, if there is one, comes first."""
    skipped: list[str]


def places(here: Path, given: Sequence[Path], *, installed: bool = False) -> list[Path]:
    """What was named; else a workspace's plugin and rivals; else the folder itself.

    A user's own skills stand for all that is installed, since they are never listed without it.
    """
    named = list(given) or ([] if installed else _here(here))
    others = [each for each in named if not (personal_folder(each) or personal_skill(each))]
    if not installed and len(others) == len(named):
        return named
    config = config_folder()
    if not config.is_dir():
        raise BadInput(
            f"{config}: no such folder, so Claude Code has nothing installed; "
            "set CLAUDE_CONFIG_DIR, or pass --plugin P"
        )
    project = _project_around(here) if installed else None
    own = [project] if project and layout_of(project) == "project" else []
    return [*own, config, *(each.address for each in enabled(config, project)), *others]


def _project_around(here: Path) -> Path | None:
    """The nearest folder with a `.claude`, within its repository and short of the home folder."""
    if not here.is_dir():
        raise BadInput(f"{here}: no such folder; check -C")
    for folder in (here.resolve(), *here.resolve().parents):
        if personal_folder(folder) or personal_folder(folder / ".claude"):
            break
        if (folder / ".claude").is_dir():
            return folder
        if (folder / ".git").exists():
            break
    return None


def _here(here: Path) -> list[Path]:
    if not here.is_dir():
        raise BadInput(f"{here}: no such folder; check -C")
    if (here / CONFIG).is_file():
        config = read_config(here)
        return [here / folder for folder in (config.plugin, *config.rivals)]
    return [here]


def chosen_plugins(where: Sequence[Path]) -> SurveyedPlugins:
    kept: dict[str, Plugin] = {}
    skipped: list[str] = []
    for place in where:
        try:
            found = plugins_at(place)
        except (BadInput, DiskError) as error:
            if not is_installation(place):
                raise
            skipped.append(skipping(place.name, str(error)))
            continue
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
            if (
                plugin.layout == "project"
                and "" in kept
                and plugin.root.resolve() in steering_folders(kept[""].root)
            ):
                continue  # It comes with the project.
            # A session has one project, and one plugin of each name.
            first = kept.setdefault("" if plugin.layout == "project" else plugin.name, plugin)
            if first.address.resolve() != plugin.address.resolve():
                cause = f"{plugin.address} cannot load beside {first.address}; survey it alone"
                skipped.append(skipping(plugin.name, cause))
    project_first = sorted(kept.values(), key=lambda plugin: plugin.layout != "project")
    return SurveyedPlugins(in_session(project_first), skipped)
