"""What the stand-in drafted in a rehearsal is nonsense, so no paid run may use it."""

from optimizer.checks.check_result import CheckResult
from optimizer.files.english import counted
from optimizer.workspace.task import BY_STAND_IN
from optimizer.workspace.workspace import Workspace


def stand_in_projects(workspace: Workspace) -> list[str]:
    """The ids of the tasks whose project a rehearsal drafted, held-out ones among them."""
    return [name for name, fixture in workspace.fixtures.items() if fixture.drafted == BY_STAND_IN]


def stand_in_warnings(workspace: Workspace) -> list[str]:
    counts = {
        "tuning task": sum(task.labelled == BY_STAND_IN for task in workspace.tuning_tasks),
        "held-out task": sum(task.labelled == BY_STAND_IN for task in workspace.held_out),
        "project": len(stand_in_projects(workspace)),
    }
    drafts = [counted(count, noun) for noun, count in counts.items() if count]
    if not drafts:
        return []
    return [
        f"a rehearsal's stand-in model drafted {' and '.join(drafts)}, which no paid run may use; "
        "replace them with `wordopt draft`, and then run `wordopt lock`"
    ]


def refuse_stand_in_drafts(workspace: Workspace, *, rehearsal: bool) -> None:
    if not rehearsal:
        CheckResult("drafts", failures=stand_in_warnings(workspace)).require()
