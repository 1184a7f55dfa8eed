"""Paces every call to the provider: concurrency, retries, back-off and stopping."""

import contextlib
import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from optimizer.claude.faults import Fault, model_rejected
from optimizer.errors import LimitReached, ProviderStop

T = TypeVar("T")
ATTEMPTS = 3
MAX_PAUSE_SECONDS = 120.0
_LIMITED_TRIES = ("broken", "outage")
_WOULD_RECUR = ("cap", "declined")
_POLL_SECONDS = 0.25
_LONGEST_QUOTA_WAIT_SECONDS = 6 * 3600
"""With no deadline of the user's, a five-hour window is waited for and a weekly one is not."""
_LATE_RESET_SECONDS = 600.0
"""How long after its time a reset may still come, since the provider's clock is not ours."""


@dataclass(frozen=True)
class Patience:
    """Seconds to put up with a busy provider.

    It is brief if the provider has never answered, since the set-up is then the likely cause.
    """

    at_first: float = 45.0
    later: float = 3600.0
    first_pause: float = 1.0


class Clock:
    """The scheduler's only contact with time, so that another can stand in for it."""

    def now(self) -> float:
        return time.time()

    def wait(self, changed: threading.Condition, seconds: float) -> None:
        changed.wait(seconds)


class Scheduler:
    """Lets up to `width` calls run at once.

    The width is halved when the provider pushes back, and grows by one for each round of
    successes, up to `jobs`. `deadline` and `paused_until` are Unix times. With
    `allows_overage`, a subscription that is past its limit goes on with usage credits.
    """

    def __init__(
        self,
        jobs: int,
        say: Callable[[str], None],
        patience: Patience | None = None,
        *,
        clock: Clock | None = None,
        allows_overage: bool = False,
    ) -> None:
        self.allows_overage = allows_overage
        self.jobs = jobs
        self.width = jobs
        self.deadline = math.inf
        self.paused_until = 0.0
        self.stop = threading.Event()
        self._say = say
        self._patience = patience or Patience()
        self._clock = clock or Clock()
        self._changed = threading.Condition()
        self._reason: BaseException | None = None
        self._running = 0
        self._successes = 0
        """Since the width last changed."""
        self._pauses = 0
        """Since the last success."""
        self._narrowed_at = 0.0
        self._busy_since: float | None = None
        self._answered: set[str] = set()
        """The models that have."""
        self._overage: Fault | None = None

    def halt(self, reason: BaseException) -> None:
        """End the work in flight; all later work raises the first reason."""
        with self._changed:
            self._reason = self._reason or reason
            self.stop.set()
            self._changed.notify_all()

    def check(self) -> None:
        if self._reason:
            raise self._reason

    def note_overage(self, fault: Fault) -> None:
        """Unless it is allowed, the next call waits for the reset or stops the run."""
        with self._changed:
            if self.allows_overage and not self._overage:
                self._say("The subscription's limit is reached: usage credits pay, within --usd.")
            self._overage = fault

    def attempt(
        self, call: Callable[[], T], control: Callable[[], object] | None = None, model: str = ""
    ) -> T:
        """The call's result, or its last `Fault` if retries did not help.

        `control` is a trivial call that takes the same way to the provider. No error's text tells
        an outage from one call's own trouble, and no other call may be running to compare with.
        So the control is made before the last try. If it fails too, the outage is waited out, and
        the tries that it took do not count. A control that is rejected is no outage: it stops the
        run, and at the first try if the `model` has never answered.
        """
        failures = 0
        while True:
            try:
                return self._try(call, model, last=failures == ATTEMPTS - 1)
            except Fault as fault:
                if fault.kind in _LIMITED_TRIES:
                    failures += 1
                if fault.kind in _WOULD_RECUR or failures >= ATTEMPTS:
                    raise
                never_worked = fault.rejected and model not in self._answered
                needs_control = never_worked or (fault.unexplained and failures == ATTEMPTS - 1)
            if control and needs_control and self._waited_out_outage(control, model):
                failures = 0

    def _try(self, call: Callable[[], T], model: str, *, last: bool) -> T:
        with self._slot():
            started = self._clock.now()
            try:
                result = call()
            except Fault as fault:
                self.check()
                gives_up = fault.kind in _WOULD_RECUR or (last and fault.kind in _LIMITED_TRIES)
                if not gives_up:
                    self._react(fault, started)
                raise
        self._succeeded(model)
        return result

    def _waited_out_outage(self, control: Callable[[], object], model: str) -> bool:
        """Repeats the control until the provider answers. Says whether it ever failed."""
        # Timed here, since another model's successes say nothing of this one.
        rejected_since = math.inf

        def call() -> None:
            nonlocal rejected_since
            try:
                control()
            except Fault as fault:
                if fault.rejected:
                    now = self._clock.now()
                    rejected_since = min(rejected_since, now)
                    lasts = now - rejected_since > self._patience.at_first
                    if lasts or model not in self._answered:
                        raise model_rejected(model, fault) from None
                if fault.unexplained:
                    raise Fault("busy", "the provider is down", str(fault)) from None
                if fault.kind in ("refused", "busy", "quota"):
                    raise

        failed = False
        while True:
            try:
                self._try(call, model, last=False)
            except Fault:
                failed = True
            else:
                return failed

    @contextlib.contextmanager
    def _slot(self) -> Iterator[None]:
        with self._changed:
            while True:
                self.check()
                now = self._clock.now()
                self._keep_out_of_overage(now)
                if max(now, self.paused_until) >= self.deadline:
                    raise LimitReached("time")
                if now >= self.paused_until and self._running < self.width:
                    break
                self._clock.wait(self._changed, _POLL_SECONDS)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._changed.notify_all()

    def _keep_out_of_overage(self, now: float) -> None:
        fault = self._overage
        if fault is None or self.allows_overage:
            return
        self._overage = None
        resets_at = fault.resets_at or 0.0
        # Each look at whether it is over is billed, so with no time to wait for, none is taken.
        if resets_at < now - _LATE_RESET_SECONDS:
            self._give_up(str(fault))
        self._sleep_for_quota(fault, resets_at if resets_at > now else now + MAX_PAUSE_SECONDS, now)

    def narrow(self, started: float) -> None:
        """Calls that were already in flight at the last narrowing tell nothing new."""
        with self._changed:
            if started >= self._narrowed_at:
                self.width = max(1, self.width // 2)
                self._successes = 0
                self._narrowed_at = self._clock.now()

    def _succeeded(self, model: str) -> None:
        with self._changed:
            self._answered.add(model)
            self._busy_since = None
            self._pauses = 0
            self._successes += 1
            if self._successes >= self.width and self.width < self.jobs:
                self.width += 1
                self._successes = 0

    def _react(self, fault: Fault, started: float) -> None:
        now = self._clock.now()
        with self._changed:
            if fault.kind == "refused":
                self._give_up(str(fault))
            elif fault.kind == "quota" and fault.resets_at and fault.resets_at > now:
                self._sleep_for_quota(fault, fault.resets_at, now)
            # A call that began before the last pause ended is answered by that pause.
            elif fault.kind != "broken" and started >= self.paused_until:
                self._back_off(fault, started, now)

    def _sleep_for_quota(self, fault: Fault, resets_at: float, now: float) -> None:
        when = datetime.fromtimestamp(resets_at).strftime("%a %H:%M")
        too_late = self.deadline if self.deadline < math.inf else now + _LONGEST_QUOTA_WAIT_SECONDS
        if resets_at >= too_late:
            self._give_up(f"{fault}, and resets too late ({when})")
        if self.paused_until < resets_at:
            self.paused_until = resets_at + self._patience.first_pause
            self._say(f"{fault}: sleeping until {when}")

    def _back_off(self, fault: Fault, started: float, now: float) -> None:
        self._busy_since = self._busy_since or now
        busy_for = now - self._busy_since
        patience = self._patience.later if self._answered else self._patience.at_first
        if busy_for > patience:
            self._give_up(f"{fault}, and has been for {busy_for:.0f} s")
        self.narrow(started)
        doubled = self._patience.first_pause * 2**self._pauses
        # The jitter keeps runs that share a key from all coming back at once.
        pause = min(MAX_PAUSE_SECONDS, doubled) * random.uniform(0.8, 1.2)
        self.paused_until = now + pause
        self._pauses += 1
        self._say(f"{fault.cause}: backing off {pause:.0f} s, then {self.width} at a time")

    def _give_up(self, message: str) -> None:
        self.halt(ProviderStop(message, stopped="provider"))
        self.check()
