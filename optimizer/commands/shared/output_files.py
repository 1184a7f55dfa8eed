"""The files that a paid verb is asked to write its result to."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from optimizer.commands.shared.arguments import PathLike
from optimizer.errors import BadInput
from optimizer.files.ignored import ignored_among
from optimizer.plugin.included_files import is_foreign
from optimizer.plugin.plugin import Plugin


def writable(flag: str, given: PathLike | None) -> Path | None:
    """Asked first, so that nothing is spent on a result that cannot be written."""
    if given is None:
        return None
    path = Path(given).absolute()
    if path.is_dir():
        raise BadInput(f"{given}: is a folder; name a file for {flag}")
    nearest = next(each for each in (path, *path.parents) if each.exists())
    is_under_a_file = nearest != path and not nearest.is_dir()
    if is_under_a_file or not os.access(nearest, os.W_OK):
        raise BadInput(f'{flag} is "{given}", which cannot be written; give the path of a file')
    return path


def inside_plugins(files: Iterable[Path | None], plugins: Sequence[Plugin]) -> Iterator[str]:
    """A warning for each file that would be read as part of a plugin the next time."""
    for file in filter(None, files):
        if holder := next((each for each in plugins if _would_read(each, file)), None):
            yield (
                f"{file.name} is inside the plugin {holder.name}, where it counts as an edit; "
                "move it out, or the stored runs are paid for again"
            )


def _would_read(plugin: Plugin, file: Path) -> bool:
    root = plugin.root.resolve()
    real = file.resolve()
    if not plugin.loads_as_plugin or not real.is_relative_to(root):
        return False
    if ignored_among(root, [real.relative_to(root).as_posix()]):
        return False
    return not any(is_foreign(each, root) for each in real.parents if root in each.parents)
