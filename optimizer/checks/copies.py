"""What to tell a user whose tuned text is generated, or stands in other files too."""

from optimizer.checks.check_result import CheckResult
from optimizer.files.english import first_few
from optimizer.files.git import Repo
from optimizer.plugin.copies import Copies, find_copies
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.versions import bumped_elsewhere


def _committed(plugin: Plugin) -> Repo | None:
    top = Repo(plugin.root).top
    return Repo(top) if top and Repo(top).resolve("HEAD") else None


def check_copies(plugin: Plugin) -> CheckResult:
    repo = _committed(plugin)
    if repo is None:
        return CheckResult("copies", "not looked for, since the plugin is not committed")
    copies = find_copies(repo, "HEAD", plugin, plugin.baseline)
    notes = []
    if copies.files:
        notes.append(
            f"the tuned text also stands in {first_few(list(copies.files))}; "
            "`promote` changes it there too"
        )
    notes += rebuild_warnings(copies)
    return CheckResult("copies", "no other file holds a tuned text", notes=notes)


def rebuild_warnings(copies: Copies) -> list[str]:
    if not copies.without_source:
        return []
    return [
        f"{first_few(copies.without_source)}: is generated, and no source in the repository holds "
        "the tuned text whole, so a rebuild will undo a promotion; carry the new wording into "
        "the source by hand"
    ]


def files_in_step(plugin: Plugin) -> list[str]:
    """The plugin's own files that a promotion changes besides the surfaces and the manifest."""
    repo = _committed(plugin)
    if repo is None:
        return []
    copies = find_copies(repo, "HEAD", plugin, plugin.baseline)
    versions = bumped_elsewhere(repo, "HEAD", plugin, {})
    changed = {repo.folder / file for file in (*copies.files, *versions)}
    root = plugin.root.resolve()
    return sorted(name for name in plugin.files if root / name in changed)
