"""The workspace with its plugin as it was at a git ref, and today's tasks and checker."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from optimizer.claude.loopback.listed_names import with_listed_names
from optimizer.commands.test.checkout import Checkout, find_commit
from optimizer.commands.test.renames import later_names
from optimizer.errors import BadInput
from optimizer.files.english import counted
from optimizer.files.git import Repo
from optimizer.files.schema import load
from optimizer.files.text import one_line
from optimizer.plugin.layout import layout_of
from optimizer.plugin.neighbours import folder_above
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_personal, read_plugin
from optimizer.plugin.repository import path_in, promotion_repo
from optimizer.plugin.surfaces.surface import Surface
from optimizer.workspace.accepted_files import accepted_files
from optimizer.workspace.config import CONFIG, Config
from optimizer.workspace.lock import RELOCK, changes_since, in_brief, locked_files
from optimizer.workspace.snapshot import LOCK, Snapshot


@dataclass(frozen=True)
class OldPlugin:
    ref: str
    commit: str | None
    snapshot: Snapshot
    notes: list[str]

    @property
    def label(self) -> str:
        return one_line(self.ref) + (f" ({self.commit[:7]})" if self.commit else "")


@contextlib.contextmanager
def at_ref(now: Snapshot, ref: str | None) -> Iterator[OldPlugin]:
    """The ref is one of the plugin's repository. Rivals in that repository go back with it."""
    top = _repository_of(now.plugin, now.root)
    # A personal skill's promotions are not committed, so its dotfiles lack them too.
    was_kept = accepted_files(now.root) and promotion_repo(now.plugin) is None
    if ref is None and (top is None or (was_kept and not _has_lost_a_skill(top, now.plugin))):
        yield _as_accepted(now)
        return
    if top is None:
        raise BadInput(
            f"{now.plugin.root}: is in no git repository, so it has no refs; leave out --against "
            "to compare it with the wording that was last locked or promoted"
        )
    name, commit = find_commit(top, ref)
    with tempfile.TemporaryDirectory(prefix="wordopt-ref-") as scratch:
        # A plugin with no manifest is named after its folder, so the copy keeps that name.
        checkout = Checkout(top, commit, Path(scratch).resolve() / top.name)
        reader = _Reader(now, checkout, one_line(name))
        snapshot = reader.snapshot()
        standing = _beside_head(Repo(top), one_line(name), commit, is_default=ref is None)
        yield OldPlugin(name, commit, snapshot, [*reader.notes, *standing])


def _has_lost_a_skill(top: Path, plugin: Plugin) -> bool:
    """A tuned file that HEAD lacks may then be that one under a new name, with its history."""
    if not plugin.root.resolve().is_relative_to(top):
        return False
    deleted = ("diff", "--name-only", "--no-renames", "--diff-filter=D", "HEAD")
    listed = Repo(top).maybe(*deleted, "-z", "--", path_in(Repo(top), plugin.root)) or ""
    return any(name.endswith(".md") for name in listed.split("\0"))


def _as_accepted(now: Snapshot) -> OldPlugin:
    texts = accepted_files(now.root)
    if not texts:
        raise BadInput(
            f"{now.plugin.root}: is in no git repository, and no earlier version was kept; "
            f"keep this one to compare later edits with: {RELOCK}"
        )
    files = dict(now.plugin.files)
    for name in texts.keys() & files.keys():
        files[name] = replace(files[name], data=texts[name].encode())
    snapshot = without_lost_surfaces(replace(now, plugin=replace(now.plugin, files=files)))
    note = "Only the tuned files are compared; both sides have the others as they are now."
    return OldPlugin("the last locked or promoted wording", None, snapshot, [note])


def _beside_head(repo: Repo, branch: str, commit: str, *, is_default: bool) -> Iterator[str]:
    """Where the ref may not be the comparison that the user has in mind."""
    if branch != "HEAD" and commit == repo.resolve("HEAD"):
        yield (
            f"{branch} is the commit that is checked out, so only uncommitted changes count. "
            "For the last commit, pass --against HEAD~1."
        )
    elif is_default and (fork := repo.maybe("merge-base", commit, "HEAD")) and fork != commit:
        yield (
            f"{branch} has commits that this branch lacks, and their changes count too. "
            f"To leave them out, pass --against {fork[:7]}."
        )


def _repository_of(plugin: Plugin, workspace: Path) -> Path | None:
    """For a submodule of the workspace's repository, the change is which commit that points to."""
    repo = Repo(plugin.root)
    outer = repo.maybe("rev-parse", "--show-superproject-working-tree")
    if outer and Path(outer).resolve() == Repo(workspace).top:
        return Path(outer).resolve()
    return repo.top


def lost_surfaces(plugin: Plugin) -> dict[str, str]:
    """Why each surface that the plugin's files do not hold cannot be read."""
    lost = {}
    for name, surface in plugin.surfaces.items():
        alone = replace(plugin, surfaces={name: surface})
        try:
            alone.template(alone.baseline)
        except BadInput as error:
            lost[name] = str(error)
    return lost


def without_lost_surfaces(snapshot: Snapshot) -> Snapshot:
    lost = lost_surfaces(snapshot.plugin)
    kept = {name: each for name, each in snapshot.plugin.surfaces.items() if name not in lost}
    return replace(
        snapshot,
        config=snapshot.config.model_copy(update={"surfaces": kept}),
        plugin=replace(snapshot.plugin, surfaces=kept),
    )


class _Reader:
    def __init__(self, now: Snapshot, checkout: Checkout, ref: str) -> None:
        self.notes: list[str] = []
        self._now = now
        self._checkout = checkout
        self._ref = ref
        self._repo = Repo(now.root)
        self._same_repository = self._repo.top == checkout.top

    def snapshot(self) -> Snapshot:
        now = self._now
        then = self._config()
        self._note_other_instrument()
        plugin = self._read(now.plugin, now.root / then.plugin, then.surfaces)
        if plugin is None:
            raise BadInput(
                f"{now.plugin.address}: is not in {self._ref}, so there is nothing to compare it "
                "with; commit it, or pass --against with a ref that has it"
            )
        snapshot = replace(
            now,
            config=now.config.model_copy(update={"surfaces": then.surfaces}),
            plugin=replace(plugin, later_names=later_names(plugin, now.plugin)),
            rivals=tuple(self._rivals(plugin)),
        )
        for name in lost_surfaces(plugin):
            self.notes.append(f"{self._ref} has no {name} in {then.surfaces[name].file}.")
        return without_lost_surfaces(snapshot)

    def _of_workspace(self, name: str) -> bytes | None:
        return self._repo.read(self._checkout.commit, name) if self._same_repository else None

    def _config(self) -> Config:
        """It says where the plugin and its surfaces were."""
        with contextlib.suppress(BadInput):
            if data := self._of_workspace(CONFIG):
                return load(Config, data, CONFIG)
        return self._now.config

    def _note_other_instrument(self) -> None:
        with contextlib.suppress(BadInput):
            data = self._of_workspace(LOCK)
            changed = changes_since(locked_files(data), self._now, plugins=False) if data else []
            if changed:
                self.notes.append(
                    f"The tasks, checker or config were changed and relocked since {self._ref} "
                    f"({'; '.join(in_brief(changed))}). Both sides are judged by the new ones."
                )

    def _rivals(self, plugin: Plugin) -> Iterator[Plugin]:
        nearer = [plugin] if plugin.layout == "project" else []
        for rival in self._now.rivals:
            if rival.installation or _repository_of(rival, self._now.root) != self._checkout.top:
                self.notes.append(
                    f"The rival {rival.name} is kept elsewhere, so both sides have it as it is now."
                )
                yield rival
            elif earlier := self._read(rival, rival.address, {}):
                if rival.above:
                    earlier = folder_above(earlier.root, rival.above, nearer or [plugin])
                if earlier.layout == "project":
                    nearer.append(earlier)
                yield earlier
            else:
                self.notes.append(f"The rival {rival.name} is not in {self._ref}.")

    def _read(self, now: Plugin, address: Path, surfaces: Mapping[str, Surface]) -> Plugin | None:
        """None if the commit does not have it."""
        checkout = self._checkout
        is_entry = address.name.startswith("@") and not address.exists()
        folder = (address.parent if is_entry else address).resolve()
        if not folder.is_relative_to(checkout.top):
            return None if address == now.address else self._read(now, now.address, surfaces)
        workspace = self._now.root
        # The held-out tasks are no part of a plugin, and are not copied.
        checkout.take([folder], leaving=[workspace / "reserve"])
        self._borrow_untracked(now)
        checkout.track()
        place = checkout.place_of(folder)
        # A project with nothing for Claude in it yet would be read whole, as a plugin.
        is_bare = now.layout == "project" and layout_of(place) != "project"
        if is_bare or not place.is_dir():
            return None
        inside = workspace.is_relative_to(checkout.top)
        try:
            if now.layout == "personal":  # Nothing about the copy need say that it is one.
                earlier = replace(read_personal(place, surfaces), dependencies=now.dependencies)
                return with_listed_names([earlier])[0]
            earlier = read_plugin(
                place / address.name if is_entry else place,
                surfaces,
                checkout.place_of(workspace) if inside else None,
            )
        except BadInput as error:
            said = str(error).replace(str(checkout.copy), str(checkout.top))
            raise BadInput(f"in {self._ref}, {said}") from None
        # Git has no earlier version of the dependencies.
        return with_listed_names([replace(earlier, dependencies=now.dependencies)])[0]

    def _borrow_untracked(self, now: Plugin) -> None:
        """Git has no earlier version of such a file, and a hook may not run without it."""
        checkout = self._checkout
        root = now.root.resolve()
        tuned = {surface.file for surface in now.surfaces.values() if surface.tune}
        names = []
        for name in now.files:
            real = (root / name).resolve()
            if not real.is_file():  # A marketplace's entry stands among the files.
                continue
            for path in filter(checkout.ignores, dict.fromkeys([real, root / name])):
                checkout.borrow(path)
            if checkout.ignores(real) or not real.is_relative_to(checkout.top):
                names.append(name)
        if unseen := sorted(tuned.intersection(names)):
            raise BadInput(
                f"{now.root / unseen[0]}: git ignores it, or it is outside {checkout.top}, so "
                "a change to it cannot be seen; commit it in that repository"
            )
        names += [name for name in now.dependencies if name not in now.files]
        if names:
            self.notes.append(
                f"Git does not track {counted(len(names), 'path')} of {now.name}, such as "
                f"{names[0]}, so both sides have them as they are now."
            )
