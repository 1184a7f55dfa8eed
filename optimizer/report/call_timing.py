"""In which reply the calls of trigger-only checks came, and whether the horizon is far enough."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from optimizer.store.models import Cell

MAX_LATE_SHARE = 0.10


@dataclass(frozen=True)
class Calls:
    by_reply: dict[str, int]
    """How many calls came in each reply, by its number."""
    horizon: int | None
    warning: str

    @property
    def sentence(self) -> str:
        """Empty if there was no call."""
        if not self.by_reply:
            return ""
        counts = ", ".join(f"{count} in reply {reply}" for reply, count in self.by_reply.items())
        horizon = f"; a call counts up to reply {self.horizon}" if self.horizon else ""
        return f"When the plugin was called: {counts}{horizon}."


def calls_in(cells: Iterable[Cell]) -> Calls:
    verdicts = [cell.verdict for cell in cells]
    replies = Counter(verdict.reply for verdict in verdicts if verdict.reply)
    horizon = max((verdict.horizon for verdict in verdicts if verdict.horizon), default=None)
    by_reply = {str(reply): count for reply, count in sorted(replies.items())}
    return Calls(by_reply, horizon, _crowding(replies, horizon) if horizon else "")


def _crowding(replies: Counter[int], horizon: int) -> str:
    # The last two replies. Most calls come in the first, so that is late only if it is the last.
    first_late = horizon - 1 if horizon > 2 else horizon
    late = sum(count for reply, count in replies.items() if reply >= first_late)
    if late <= MAX_LATE_SHARE * replies.total():
        return ""
    return (
        f"{late} of {replies.total()} calls came in reply {first_late} or later, so the horizon "
        f"of {horizon} may cut others off: raise `horizon` in frozen/checker.yaml, and relock"
    )
