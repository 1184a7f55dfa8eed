"""Make the workspace that `tune` keeps for a folder, and have it follow the author's edits."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from optimizer.commands.draft.supply import opened
from optimizer.commands.init.own_plugin import InitOptions, init_plugin
from optimizer.commands.lock import lock_workspace
from optimizer.commands.shared.arguments import workspace_root
from optimizer.commands.shared.locking import Say, renew_lock
from optimizer.commands.tune.kept_place import kept_place
from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.files.schema import dump_yaml, parse_yaml
from optimizer.files.text import read_bytes, write_atomically
from optimizer.measure.machine import exclusive
from optimizer.workspace.config import CONFIG, enclosing_root
from optimizer.workspace.kept_workspace import note_made, tuned_folder
from optimizer.workspace.task_edits import remove_tasks
from optimizer.workspace.workspace import CHECKER

_FOLLOWS_THE_PLUGIN = ("plugin", "surfaces", "in_step", "rivals", "rivals_before")
"""The config's keys that are worked out anew. The rest may hold the user's own settings."""


def root_to_tune(start: Path, skills: Sequence[str], say: Say, *, resume: bool) -> Path:
    """The workspace that `start` is in, or else the kept one of its folder, made if need be."""
    if root := enclosing_root(start):
        if skills:
            raise BadInput(
                f"{root}: is a workspace, whose {CONFIG} says what is tuned; "
                "leave out --skill, or run this in the plugin's folder"
            )
        return workspace_root(root)
    found = tuned_folder(start)
    if found is None:
        raise BadInput(
            f"{start}: is in no skill, plugin or workspace; run this in a folder with a SKILL.md, "
            "in a plugin's or project's folder, or give one with -C"
        )
    tuned = found.with_skills(skills)
    if resume:
        return workspace_root(tuned.workspace if skills and tuned.workspace.exists() else start)
    place = kept_place(tuned)
    root = place.root
    if root.is_symlink():  # To a workspace that is gone, or is no longer about these skills.
        root.unlink()
    root.parent.mkdir(parents=True, exist_ok=True)
    # It is made beside its place, so that a kill leaves no half of a workspace there.
    with tempfile.TemporaryDirectory(prefix=".new-", dir=root.parent) as scratch:
        fresh = Path(scratch)
        options = InitOptions(skills=place.skills, will_draft=True)
        is_new = not root.exists()
        made = init_plugin(fresh, place.plugin, options, say if is_new else lambda _: None)
        if is_new:
            # The state folder may lie in a repository, such as one of the user's dotfiles.
            if not (fresh / ".git").exists():
                Repo(fresh).run("init", "--quiet", "--initial-branch=main")
            fresh.rename(root)
            say(f"The tasks and runs are kept in {root}.")
            for note in made.not_carried or ():
                say(f"Note: {note}.")
        else:
            _follow(workspace_root(root), fresh)
    for alias in place.aliases:
        alias.link_to(root)
    note_made(root)
    return root


def _follow(root: Path, fresh: Path) -> None:
    """Take over what a `fresh` workspace says of skills that came or went."""
    old, new = (parse_yaml(read_bytes(each / CONFIG).decode(), CONFIG) for each in (root, fresh))
    config = {key: value for key, value in old.items() if key not in _FOLLOWS_THE_PLUGIN}
    config |= {key: value for key, value in new.items() if key not in config}
    if config == old:
        return
    with exclusive(root):
        write_atomically(root / CONFIG, dump_yaml(config))
        write_atomically(root / CHECKER, read_bytes(fresh / CHECKER))
        workspace = opened(root)
        known = workspace.callees.by_name.keys()
        orphans = [
            task.id
            for task in workspace.tasks.values()
            if task.positive and task.expected and known.isdisjoint(task.expected)
        ]
        remove_tasks(workspace, orphans)


def relock(root: Path, say: Say) -> None:
    """A new search also makes the present wording the one that `test` compares with."""
    renew_lock(root, say)
    with exclusive(root):
        lock_workspace(root, "The author's edits.")
