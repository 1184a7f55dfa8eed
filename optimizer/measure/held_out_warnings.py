"""Warnings that a workspace's held-out tasks are missing, or too few to confirm a gain."""

from optimizer.files.english import counted
from optimizer.measure.sizes import sizes_of
from optimizer.stats import power
from optimizer.store.good_already import good_already
from optimizer.workspace.kept_workspace import is_kept
from optimizer.workspace.workspace import Workspace


def good_already_warning(workspace: Workspace, *, remedy: bool = True) -> str | None:
    if (screened := good_already(workspace)) is None:
        return None
    # In a kept workspace, `tune` drafts whatever it needs.
    remedy = remedy and not is_kept(workspace.root)
    advice = "; to confirm a change all the same, first run `wordopt draft --reserve-pairs 100`"
    return (
        f"the wording is good already: it passed {screened.passed} of {screened.tasks} tuning "
        f"tasks on {screened.model}, so no held-out task was drafted{advice if remedy else ''}"
    )


def held_out_warnings(workspace: Workspace, *, remedy: bool = True) -> list[str]:
    """For a set that would miss a gain of 20 points more often than not.

    A screen that ends with a next step of its own asks for no `remedy`.
    """
    if warning := good_already_warning(workspace, remedy=remedy):
        return [warning]
    sizes = sizes_of(workspace, len(workspace.config.models), opening=1)
    if sizes.power >= power.WEAK_POWER:
        return []
    advice = "; `wordopt draft` writes more" if remedy else ""
    proves = f"would prove a true gain of 20 points only {sizes.power:.0%} of the time"
    if sizes.weak:
        return [f"the {sizes.weak} held-out tasks of weak kinds are too few: they {proves}{advice}"]
    positives, negatives = power.tasks_lacking(sizes.positives, sizes.negatives, sizes.models)
    warning = (
        f"the held-out set of {sizes.positives + sizes.negatives} is too small: "
        f"it {proves}, and needs "
        f"{counted(positives + negatives, 'more task')} "
        f"({positives} that should use the plugin, {negatives} that should not)"
    )
    if sizes.rewordings:
        warning += f" (it has {len(workspace.held_out)} tasks, but rewordings count as one)"
    return [warning + advice]
