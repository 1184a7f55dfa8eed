"""What the command line adds to a long verb: a live view, and signals that stop it cleanly."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import TypedDict

from optimizer.errors import Interrupted
from optimizer.measure.progress import Cancel, Progress
from optimizer.report.terminal.live import Watcher, watching


class Attendance(TypedDict):
    progress: Progress
    cancel: Cancel


@contextlib.contextmanager
def attending(*, live: bool = True) -> Iterator[Attendance]:
    """Yields the keyword arguments that connect a verb to the terminal."""
    view = watching() if live else contextlib.nullcontext(Watcher())
    with view as progress, _cancelled_by_signals() as cancel:
        yield {"progress": progress, "cancel": cancel}


@contextlib.contextmanager
def _cancelled_by_signals() -> Iterator[Cancel]:
    """So a run ends between writes, and never within one."""
    cancel = Cancel()

    def handle(number: int, _: object) -> None:
        reason = f"interrupted by {signal.Signals(number).name}"
        if not cancel.is_heard:
            raise Interrupted(reason, stopped="interrupted")
        # On a thread, since the code that the signal broke into may hold a lock that this needs.
        threading.Thread(target=cancel.request, args=(reason,)).start()

    before = {number: signal.signal(number, handle) for number in _signals()}
    try:
        yield cancel
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _signals() -> list[signal.Signals]:
    if threading.current_thread() is not threading.main_thread():
        return []
    others = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Under nohup SIGHUP is ignored, and must stay so.
    heeded = [number for number in others if signal.getsignal(number) != signal.SIG_IGN]
    return [signal.SIGINT, *heeded]
