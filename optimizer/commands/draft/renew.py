"""An opened reserve joins the run-set, so that a new one can be drafted."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
from optimizer.workspace.task import BY_STAND_IN
from optimizer.workspace.workspace import Workspace

_MAX_LOCK_BYTES = 100_000_000


@dataclass(frozen=True)
class Retired:
    tasks: int
    """Moved to the run-set by this call; 0 if an earlier one had moved them."""
    own: int
    """How many of those are the user's own."""
    openings: int
    """Paid ones, of all the reserves that this workspace has had."""
    false_win: float
    """The most that the chance can be that one of them confirmed a useless wording."""
    note: str


def retire_held_out(workspace: Workspace, *, rehearsal: bool = False) -> Retired:
    """The caller has the workspace to itself, and reads it anew afterwards.

    Until the next `lock`, a second call leaves the new reserve alone, so that drafting can go on.

    Raises:
        BadInput: The reserve was never opened. Nothing has changed.
    """
    ledger = Ledger(workspace.root)
    openings = HeldOutUses(workspace, RecordBranch(Repo(workspace.root)), ledger, rehearsal=False)
    history = openings.of_workspace()
    renewals = Memo(ledger, "renewal", bool)
    lock = _lock_id(workspace)
    is_stand_ins = all(task.labelled == BY_STAND_IN for task in workspace.held_out)

    tasks = 0
    own = 0
    if openings.count() or (rehearsal and is_stand_ins and openings.was_rehearsed()):
        renewals.put(lock, True)
        move_held_out(workspace)
        tasks = len(workspace.held_out)
        own = sum(not task.model_written for task in workspace.held_out)
    elif not renewals.get(lock):
        raise BadInput(_never_opened(was_rehearsed=openings.was_rehearsed()))
    chance = false_win_chance(history)
    note = " ".join([*_moved_lines(tasks, own), *_risk_lines(len(history), chance)])
    return Retired(tasks, own, len(history), chance, note)


def spent_tasks(workspace: Workspace) -> Callable[[str], bool]:
    """Whether a paid search or opening has seen a text, or a small rewording of it."""
    ledger = Ledger(workspace.root)
    record = RecordBranch(Repo(workspace.root))
    # This fetches the other clones' record, so it comes first.
    opened = HeldOutUses(workspace, record, ledger, rehearsal=False).known()
    searched = SeenTasks(record, ledger).known()
    return lambda text: text in opened or text in searched


def false_win_chance(openings: Sequence[HeldOutUse]) -> float:
    """A reserve's k-th opening errs at most ALPHA / k of the time, and its openings' chances add.

    Different reserves have different tasks, so they err independently.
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


def _never_opened(*, was_rehearsed: bool) -> str:
    why = "the reserve has never been opened"
    if was_rehearsed:
        why = "only a rehearsal has opened the reserve"
    return (
        f"{why}, so it is still held out and nothing was moved; "
        "leave out --renew, and `wordopt draft` adds to it"
    )


def _moved_lines(tasks: int, own: int) -> list[str]:
    if not tasks:
        return ["The opened reserve is in the run-set already."]
    lines = [f"Moved the opened reserve, {counted(tasks, 'task')}, to the run-set."]
    if own:
        lines.append(
            f"That includes {own} of your own, so the new reserve will have none of yours "
            "unless you add new ones."
        )
    return lines


def _risk_lines(openings: int, chance: float) -> list[str]:
    lines = [f"Each new reserve starts its {ALPHA:.0%} chance of a false win afresh."]
    if openings:
        with_next = 1 - (1 - chance) * (1 - ALPHA)
        lines.append(
            f"If no wording helped, the chance of at least one false win is up to {chance:.1%} "
            f"after this workspace's {counted(openings, 'opening')}, "
            f"and {with_next:.1%} after the next."
        )
    return lines
