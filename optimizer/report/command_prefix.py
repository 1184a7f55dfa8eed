"""How a printed command names its folder, for each place in which it may be read."""

import shlex
from pathlib import Path

from optimizer.workspace.config import root_for
from optimizer.workspace.kept_workspace import is_kept, tuned_folder


def command(root: Path, verb: str) -> str:
    """A command that works from where the user stands."""
    return f"{wordopt_from_here(root)} {verb}"


def wordopt_from_here(root: Path) -> str:
    """A kept workspace is found from its plugin's folder, and is named only from elsewhere."""
    is_found = is_kept(root) and root_for(Path.cwd()) == root
    return "wordopt" if is_found else from_here("wordopt", root)


def tune_from_here(root: Path) -> str:
    """`tune` alone means all of a folder's skills, and not those that were tuned last."""
    here = tuned_folder(Path.cwd())
    is_found = here and here.workspace == root
    return "wordopt tune" if is_found else f"{from_here('wordopt', root)} tune"


def from_here(program: str, folder: Path) -> str:
    if folder.resolve() == Path.cwd().resolve():
        return program
    return f"{program} -C {shlex.quote(str(folder.absolute()))}"


def from_anywhere(program: str, folder: Path) -> str:
    return f"{program} -C {shell_path(folder)}"


def shell_path(folder: Path) -> str:
    """For a file that may be passed on, so the home folder goes without its name."""
    real, home = folder.resolve(), Path.home().resolve()
    if real == home:
        return "~"
    if real.is_relative_to(home):
        return f"~/{shlex.quote(str(real.relative_to(home)))}"
    return shlex.quote(str(real))


def from_a_clone(program: str, folder: Path, top: Path) -> str:
    """From the top of any clone of that repository. A folder outside it is only the author's."""
    real = folder.resolve()
    if not real.is_relative_to(top):
        return from_anywhere(program, folder)
    return program if real == top else f"{program} -C {shlex.quote(str(real.relative_to(top)))}"
