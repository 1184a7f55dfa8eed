"""Used held-out tasks become tuning tasks, so that new ones can be drafted."""

import math
from collections.abc import Callable, Sequence

from optimizer.errors import BadInput
from optimizer.files.english import counted
from optimizer.files.git import Repo
from optimizer.files.text import digest, read_bytes
from optimizer.stats.significance import ALPHA
from optimizer.store.held_out_uses import HeldOutUse, HeldOutUses
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.store.record_branch import RecordBranch
from optimizer.store.seen_tasks import SeenTasks
from optimizer.workspace.held_out_move import move_held_out
from optimizer.workspace.snapshot import LOCK
from optimizer.workspace.task import BY_STAND_IN, Task
from optimizer.workspace.workspace import Workspace

_MAX_LOCK_BYTES = 100_000_000


def retire_held_out(workspace: Workspace, *, rehearsal: bool) -> str:
    """Gives a note for the user. The caller has the workspace to itself, and then reads it anew.

    Until the next `lock`, a second call leaves the new tasks alone, so that drafting can go on.

    Raises:
        BadInput: The held-out tasks were never used. Nothing has changed.
    """
    ledger = Ledger(workspace.root)
    openings = HeldOutUses(workspace, RecordBranch(Repo(workspace.root)), ledger, rehearsal=False)
    history = openings.of_workspace()
    renewals = Memo(ledger, "renewal", bool)
    lock = _lock_id(workspace)
    is_stand_ins = all(task.labelled == BY_STAND_IN for task in workspace.held_out)

    if openings.count() or (rehearsal and is_stand_ins and openings.was_rehearsed()):
        renewals.put(lock, True)
        move_held_out(workspace)
        moved = _moved_lines(workspace.held_out)
    elif renewals.get(lock):
        moved = ["The used held-out tasks are tuning tasks already."]
    else:
        raise BadInput(_never_used(was_rehearsed=openings.was_rehearsed()))
    return " ".join([*moved, *_risk_lines(history)])


def spent_tasks(workspace: Workspace) -> Callable[[str], bool]:
    """Whether a paid search or opening has seen a text, or a small rewording of it."""
    ledger = Ledger(workspace.root)
    record = RecordBranch(Repo(workspace.root))
    # This fetches the other clones' record, so it comes first.
    opened = HeldOutUses(workspace, record, ledger, rehearsal=False).known()
    searched = SeenTasks(record, ledger).known()
    return lambda text: text in opened or text in searched


def false_win_chance(openings: Sequence[HeldOutUse]) -> float:
    """A held-out set's k-th test errs at most ALPHA / k of the time, and its tests' chances add.

    Different sets have different tasks, so they err independently.
    """
    by_held_out: list[float] = []
    for opening in openings:
        if opening.number == 1 or not by_held_out:
            by_held_out.append(0.0)
        by_held_out[-1] += ALPHA / opening.number
    return 1.0 - math.prod(1 - chance for chance in by_held_out)


def _lock_id(workspace: Workspace) -> str:
    path = workspace.root / LOCK
    return digest(read_bytes(path, _MAX_LOCK_BYTES).hex() if path.exists() else None)


def _never_used(*, was_rehearsed: bool) -> str:
    why = "the held-out tasks have never been used"
    if was_rehearsed:
        why = "only a rehearsal has used the held-out tasks"
    return (
        f"{why}, so they are still good and nothing was moved; "
        "leave out --renew, and `wordopt draft` adds to them"
    )


def _moved_lines(tasks: Sequence[Task]) -> list[str]:
    lines = [f"Moved {counted(len(tasks), 'used held-out task')} to the tuning tasks."]
    if own := sum(not task.model_written for task in tasks):
        lines.append(
            f"That includes {own} of your own, so the new held-out set will have none of yours "
            "unless you add new ones."
        )
    return lines


def _risk_lines(openings: Sequence[HeldOutUse]) -> list[str]:
    lines = [f"Each new held-out set starts its {ALPHA:.0%} chance of a false win afresh."]
    if openings:
        chance = false_win_chance(openings)
        with_next = 1 - (1 - chance) * (1 - ALPHA)
        lines.append(
            f"If no wording helped, the chance of at least one false win is up to {chance:.1%} "
            f"after this workspace's {counted(len(openings), 'held-out test')}, "
            f"and {with_next:.1%} after the next."
        )
    return lines
