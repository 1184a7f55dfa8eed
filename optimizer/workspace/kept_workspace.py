"""The workspaces that `tune` keeps out of the way, and how one is found from a plugin's folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from optimizer.files.text import digest, read_bytes, write_atomically
from optimizer.plugin.layout import HOOKS, MANIFEST, MARKETPLACE, collected_skills
from optimizer.plugin.marketplace_entry import entry_at
from optimizer.plugin.surfaces.surface import slug

_KEPT = "workspaces"
_LATEST = "latest"
_USED = "runs/used"
_WHOLE = "all"
_SIGNS = (
    *("SKILL.md", MANIFEST, MARKETPLACE, HOOKS, "skills/*/SKILL.md"),
    *(".claude/skills", ".claude/commands", ".claude/agents"),
)


def _state() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state).resolve() / "wordopt"


def state_folder(purpose: str, given: Path) -> Path:
    """Where wordopt keeps things about a user's folder, outside it."""
    real = given.resolve()
    # A shared report names this folder, and must not give the user's name away.
    name = "home" if purpose == _KEPT and real == Path.home().resolve() else slug(real.name)
    return _state() / purpose / f"{name}-{digest(str(real))[:8]}"


def is_kept(root: Path) -> bool:
    return root.parent.parent == _state() / _KEPT


@dataclass(frozen=True)
class TunedFolder:
    """A plugin, project or lone skill. Each choice of its skills has a workspace of its own."""

    folder: Path
    skills: tuple[str, ...] = ()
    """Empty for all."""

    @property
    def place(self) -> Path:
        """Its workspace, or a link to the one that the same skills have under another name."""
        chosen = sorted(set(self.skills))
        name = f"{slug(chosen[0])}-{digest(chosen)[:8]}" if chosen else _WHOLE
        return state_folder(_KEPT, self.folder) / name

    @property
    def workspace(self) -> Path:
        return _followed(self.place)

    @property
    def has_own_workspace(self) -> bool:
        return self.place.is_dir() and not self.place.is_symlink()

    def link_to(self, root: Path) -> None:
        if self.workspace != root:
            self.place.parent.mkdir(exist_ok=True)
            self.place.unlink(missing_ok=True)
            self.place.symlink_to(os.path.relpath(root, self.place.parent))

    def with_skills(self, skills: Sequence[str]) -> "TunedFolder":
        return TunedFolder(self.folder, tuple(skills)) if skills else self

    def last_used(self) -> Path | None:
        """That of these skills if there is one, and otherwise the one that was tuned in last."""
        latest = self.place.with_name(_LATEST)
        if not latest.is_file():
            return None
        if self.skills and (self.workspace / _USED).exists():
            return self.workspace
        return _followed(latest.parent / read_bytes(latest).decode())


def _followed(place: Path) -> Path:
    """One link, and none in the folders above, which `is_kept` goes by."""
    return Path(os.path.normpath(place.parent / place.readlink())) if place.is_symlink() else place


def _places_of(root: Path) -> list[Path]:
    return [each for each in root.parent.parent.glob("*/*") if _followed(each) == root]


def note_used(root: Path) -> None:
    for place in _places_of(root):
        write_atomically(place.with_name(_LATEST), place.name)
    write_atomically(root / _USED, "")


def note_made(root: Path) -> None:
    """A plan, or a run that is refused, must not take the other verbs away from the last result."""
    if not root.with_name(_LATEST).is_file():
        write_atomically(root / _USED, "")
    for place in _places_of(root):
        if not place.with_name(_LATEST).is_file():
            write_atomically(place.with_name(_LATEST), place.name)


def tuned_folder(start: Path) -> TunedFolder | None:
    """What someone who stands in `start` means. A skill is tuned among those that load with it."""
    real = start.resolve()
    if entry_at(real):
        return TunedFolder(real)
    if not real.is_dir():
        return None
    home = Path.home().resolve()
    for folder in (real, *real.parents):
        if folder.name == ".claude":
            return TunedFolder(folder.parent)
        # Nearly every folder is below the home folder, and few have to do with its skills.
        if folder == home and real != home:
            return None
        if any(any(folder.glob(sign)) for sign in _SIGNS):
            return _with_its_owner(folder)
        if _is_collection(folder, stood_in=folder == real):
            return TunedFolder(folder)
    return None


def _with_its_owner(folder: Path) -> TunedFolder:
    if folder.parent.name == "skills" and not (folder / MANIFEST).exists():
        above = folder.parent.parent
        if above.name == ".claude":
            return TunedFolder(above.parent, (folder.name,))
        if (above / MANIFEST).is_file():
            return TunedFolder(above, (folder.name,))
    alone = TunedFolder(folder)
    # One that was tuned alone goes on in its workspace.
    if (folder / ".git").exists() or alone.last_used() or (folder / MANIFEST).exists():
        return alone
    if _is_collection(folder.parent) and folder.name in collected_skills(folder.parent):
        return TunedFolder(folder.parent, (folder.name,))
    return alone


def _is_collection(folder: Path, *, stood_in: bool = False) -> bool:
    """A folder above is one only if it is a repository: any folder may happen to hold a skill."""
    is_meant = (stood_in and folder.name != "skills") or (folder / ".git").exists()
    return is_meant and bool(collected_skills(folder))
