"""The files that a paid verb is asked to write its result to."""

import os
from pathlib import Path

from optimizer.commands.shared.arguments import PathLike
from optimizer.errors import BadInput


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
