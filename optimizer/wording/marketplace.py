"""From the path that a user gave to one plugin, or to every plugin of a marketplace."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.text import one_line
from optimizer.wording.entry import Entry, entries
from optimizer.wording.layout import MANIFEST, MARKETPLACE, layout_of
from optimizer.wording.plugin import Plugin

Choose = Callable[[Sequence[str]], str | None]
"""Asks which of a marketplace's plugins is meant; None if there is no one to ask."""


def plugin_folder(given: Path, choose: Choose | None = None) -> Path:
    """What `Plugin.read` takes, for a marketplace, a `.claude/`, a SKILL.md or a plugin.json.

    That is a folder, or the address of a marketplace's entry where the folder does not say it all.
    """
    if given.name == "plugin.json" and given.is_file():
        return given.absolute().parent.parent
    given = _top_folder(given)
    if not (given / MARKETPLACE).is_file():
        return given
    local = [entry for entry in entries(given) if not entry.is_remote]
    if (given / MANIFEST).is_file():
        # It is a plugin as well, and the marketplace's other plugins are not meant.
        local = [entry for entry in local if entry.is_at_the_top]
        if not local:
            return given
    if not local:
        raise BadInput(
            f"{given / MARKETPLACE}: lists no local plugin; "
            "pass --plugin with a plugin's own folder"
        )
    by_place = {str(_place(entry)): entry for entry in local}
    places = list(by_place)
    chosen = places[0] if len(places) == 1 else choose and choose(places)
    if not chosen:
        flags = "".join(f"\n  --plugin {place}" for place in places)
        raise BadInput(f"{given}: is a marketplace; pass one of:{flags}", plugins=places)
    if chosen in by_place:
        by_place[chosen].require_usable()
    return Path(chosen)


def local_plugins(marketplace: Path, skip: Callable[[str], None]) -> Iterator[Plugin]:
    """Each plugin that is kept in the marketplace's folder, as installing it would give it.

    `skip` is told of every other entry, in a line that starts with its name: those kept elsewhere,
    those that Claude Code refuses, and those that cannot be read.
    """
    for entry in entries(_top_folder(marketplace)):
        cause = "it is kept elsewhere" if entry.is_remote else entry.why_refused()
        if cause is None:
            try:
                plugin = Plugin.read(_place(entry))
                _ = plugin.name  # Raises if the manifest is broken.
            except BadInput as error:
                cause = str(error)
            else:
                yield plugin
                continue
        skip(f"{one_line(entry.name)}: skipped, since {cause}")


def _top_folder(given: Path) -> Path:
    if given.name == "marketplace.json":
        given = given.absolute().parent
    if given.name == ".claude" and given.is_symlink():
        return given.parent
    if given.name == "SKILL.md" or given.resolve().name in (".claude", ".claude-plugin"):
        return given.resolve().parent
    return given


def _place(entry: Entry) -> Path:
    """The entry's folder if that alone gives the same plugin, and otherwise its address."""
    if entry.definition or entry.why_refused():
        return entry.address
    if entry.has_manifest:
        return entry.folder
    has_its_name = entry.folder.name == entry.name and not entry.is_at_the_top
    if has_its_name and layout_of(entry.folder) != "project":
        return entry.folder
    return entry.address
