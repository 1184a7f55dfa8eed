"""The git repository that holds a plugin."""

from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.plugin.layout import PERSONAL_FOLDERS, config_folder
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import Wording


def plugin_repo(plugin: Plugin) -> Repo:
    top = Repo(plugin.root).top
    if top is None:
        raise BadInput(
            f"{plugin.root.resolve()}: is in no git repository, and this needs one; "
            "`wordopt promote --approve` changes it in place"
        )
    return Repo(top)


def promotion_repo(plugin: Plugin) -> Repo | None:
    """The repository that gets a new wording as a commit. None if files are changed in place."""
    repo = _tracking_repo(plugin)
    return None if repo is None or _is_personal(plugin) else repo


def _tracking_repo(plugin: Plugin) -> Repo | None:
    """None unless HEAD has each tuned file: one that git ignores or lacks has no history."""
    top = Repo(plugin.root).top
    if top is None:
        return None
    repo = Repo(top)
    paths = [path for path in _tuned_paths(plugin) if path.is_relative_to(top)]
    names = {path_in(repo, path) for path in paths}
    listed = repo.maybe("ls-tree", "-z", "--name-only", "HEAD", "--", *names)
    return repo if listed is not None and names <= set(listed.split("\0")) else None


def _tuned_paths(plugin: Plugin) -> set[Path]:
    tuned = (surface for surface in plugin.surfaces.values() if surface.tune)
    return {(plugin.root / surface.file).resolve() for surface in tuned}


def _is_personal(plugin: Plugin) -> bool:
    """Claude Code reads these from the disk, so a branch of the user's dotfiles is never seen."""
    home = config_folder()
    folders = [home / name for name in PERSONAL_FOLDERS]
    places = {home / "CLAUDE.md", *folders, *(each for it in folders for each in it.glob("*"))}
    real = {place.resolve() for place in (*places, *home.glob("skills/*/SKILL.md"))}
    return any(not real.isdisjoint([path, *path.parents]) for path in _tuned_paths(plugin))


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
