"""The git repository that holds a plugin."""

from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import Wording


def plugin_repo(plugin: Plugin) -> Repo:
    top = Repo(plugin.root).top
    if top is None:
        raise BadInput(
            f"{plugin.root.resolve()}: is in no git repository, "
            "so there is no state to go back to; "
            "run `git init` there, commit the plugin, and try again"
        )
    return Repo(top)


def path_in(repo: Repo, path: Path) -> str:
    return path.resolve().relative_to(repo.folder).as_posix()


def wording_at(repo: Repo, commit: str, plugin: Plugin, names: Wording) -> dict[str, str | None]:
    """These surfaces as they stand in a commit; None where one cannot be read."""

    def read(name: str) -> str | None:
        surface = plugin.surfaces[name]
        data = repo.read(commit, path_in(repo, plugin.root / surface.file))
        return None if data is None else splice.read(data, surface)

    found: dict[str, str | None] = dict.fromkeys(names)
    for name in names:
        try:
            found[name] = read(name)
        except (BadInput, KeyError, ValueError):
            continue
    return found
