"""Paid calls: each is paced by the scheduler and charged to the budget. Private to the bench."""

import contextlib
import os
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from optimizer.checker.judge import COMMAND_VARIABLE, Judge, RulingStore, consulting
from optimizer.claude import user_command as commands
from optimizer.claude.access import Access
from optimizer.claude.executor import Executor
from optimizer.claude.faults import (
    COST_CAP,
    NO_ANSWER,
    TIME_CAP,
    Fault,
    fault_of,
    overage,
    was_throttled,
)
from optimizer.claude.job import Job
from optimizer.claude.price import Model, Tariff
from optimizer.claude.scheduler import Scheduler
from optimizer.claude.text_model import (
    CUT_OFF,
    SECONDS,
    THINKING_TOKENS,
    Ask,
    CliModel,
    Prompt,
    SdkModel,
    TextModel,
)
from optimizer.claude.transcript import Transcript
from optimizer.errors import LimitReached
from optimizer.measure.budget import CELL, JUDGE, Budget

TYPICAL_CELL = {
    "cache_creation_input_tokens": 16_000,
    "cache_read_input_tokens": 70_000,
    "output_tokens": 1500,
}
"""A guess at a cell's tokens, used only until a model's first cell has been priced."""
TYPICAL_FIRST_REQUEST = {"cache_creation_input_tokens": 16_000}
"""A guess at a cell's first request, used only until one has been answered."""
BYTES_A_TOKEN = 2
"""Fewer than in any ordinary text, so that what is set aside for a prompt is enough."""
GREETING = Prompt("Reply with one word.", "Hello.", max_tokens=50)
"""What is asked to tell an outage from one call's own trouble."""

Inspect = Callable[[Transcript], Fault | None]


@dataclass
class Attempts:
    """The last transcript of a job, its fault if it has one, and what all tries cost."""

    transcript: Transcript
    fault: Fault | None = None
    usd: float = 0.0


@dataclass(frozen=True)
class _NotingOverage:
    """Tells the scheduler of it, whether a cell, a greeting or a text model's call met it."""

    executor: Executor
    scheduler: Scheduler

    def run(self, job: Job, stop: threading.Event | None = None) -> Transcript:
        transcript = self.executor.run(job, stop)
        if fault := overage(transcript):
            self.scheduler.note_overage(fault)
        return transcript


class Provider:
    def __init__(
        self,
        access: Access,
        executor: Executor,
        scheduler: Scheduler,
        budget: Budget,
        model: Callable[[str], Model],
    ) -> None:
        executor = _NotingOverage(executor, scheduler)
        self._access = access
        self._executor = executor
        self._scheduler = scheduler
        self._budget = budget
        self._model = model
        self._dearest: dict[str, float] = {}
        self._first_requests: dict[str, dict[str, Any]] = {}
        self._other_models: dict[str, Model] = {}
        self._was_reachable = False
        scheduler.deadline = budget.deadline
        self._text: TextModel = CliModel(executor, scheduler.stop)
        if access.credential == "ANTHROPIC_API_KEY" and not access.remote_credential:
            self._text = SdkModel(access, scheduler.stop)

    def run(self, job: Job, item: str, inspect: Inspect) -> Attempts:
        """Run a job until it counts or retries are used up. `inspect` says whether it counts."""
        attempts = Attempts(Transcript(job.turns, []))
        try:
            self._scheduler.attempt(
                lambda: self._run_once(job, item, inspect, attempts),
                control=lambda: self._greet(job, item, attempts),
                model=job.model,
            )
        except Fault as fault:
            attempts.fault = fault
        return attempts

    def _greet(self, job: Job, item: str, attempts: Attempts) -> None:
        """The job's model with no plugin and no task. It is charged as one of the job's tries."""
        caps = job.caps.model_copy(update={"turns": 1})
        greeting = Job((GREETING.user,), job.model, env=job.env, caps=caps)
        tries = Attempts(Transcript(greeting.turns, []))
        try:
            self._run_once(greeting, item, fault_of, tries)
        finally:
            attempts.usd += tries.usd

    def _run_once(self, job: Job, item: str, inspect: Inspect, attempts: Attempts) -> None:
        model = self._model(job.model)
        dearest = min(job.caps.usd, self._dearest.get(job.model) or model.price(TYPICAL_CELL))
        # A reply's cost is known only once it has come, so the hold is larger than the cap.
        overshoot = dearest / 2
        most = job.caps.usd + overshoot
        with self._budget.hold(CELL, item, min(2 * dearest, most), most) as hold:
            started = time.time()
            usd = max(hold.usd - overshoot, 1e-6)
            seconds = min(job.caps.seconds, self._budget.left.seconds)
            caps = job.caps.model_copy(update={"usd": usd, "seconds": seconds})
            metered = replace(job, caps=caps, tariff=self._tariff(model), on_spend=hold.record)
            transcript = self._executor.run(metered, self._scheduler.stop)
            # This stands if the run was lost, or if another model's prices cannot be had.
            hold.spent = max(dearest, model.cost(transcript))
            if transcript.ended != "lost":
                self._learn_from(transcript, model)
                hold.spent = self._cost(transcript, model)
        attempts.transcript = transcript
        attempts.usd += hold.spent
        self._dearest[job.model] = max(hold.spent, self._dearest.get(job.model, 0.0))
        if was_throttled(transcript):
            self._scheduler.narrow(started)

        fault = inspect(transcript)
        if fault is None:
            return
        if fault.cause == TIME_CAP and self._budget.left.seconds <= 0:
            raise LimitReached("time")
        if fault.cause == COST_CAP and usd < 0.999 * job.caps.usd:
            # The budget cut it off, not the cell's own cap, so another try may finish.
            raise replace(fault, kind="broken")
        if fault.kind == "busy" and attempts.usd > job.caps.usd:
            # Waiting is free, but starting over is not.
            raise replace(fault, kind="outage")
        raise fault

    def _tariff(self, model: Model) -> Tariff:
        first_request = self._first_requests.get(model.alias, TYPICAL_FIRST_REQUEST)
        return Tariff(
            model, dict(self._other_models), first_request, self._scheduler.allows_overage
        )

    def _cost(self, transcript: Transcript, model: Model) -> float:
        """A stream that is torn at once looks like an outage, which is free.

        So requests with no answer are charged only if the run before this one was answered.
        """
        tariff = self._tariff(model)
        unanswered = transcript.bill.unanswered if transcript.bill else 0
        usd = tariff.cost(transcript)
        if self._was_reachable:
            usd += unanswered * model.price(tariff.opening)
        self._was_reachable = usd > 0 and not unanswered
        return usd

    def _learn_from(self, transcript: Transcript, model: Model) -> None:
        """Note the size of a first request, and the prices of the other models that answered."""
        if usages := transcript.usages:
            self._first_requests[model.alias] = usages[0]
        for name in transcript.models[1:]:
            self._other_models[name] = self._model(name)

    def asker(self, kind: str, alias: str) -> Ask:
        def ask(prompt: Prompt) -> str:
            self._access.required()
            model = self._model(alias)
            item = uuid.uuid4().hex
            return self._scheduler.attempt(
                lambda: self._ask_once(kind, item, model, prompt),
                control=lambda: self._ask_once(kind, item, model, GREETING),
                model=f"{alias} as a text model",
            )

        return ask

    def try_text_model(self, alias: str) -> None:
        """Stops the run if it is refused. As with the judge's calls, this counts as no cell."""
        with contextlib.suppress(Fault, LimitReached):
            self.asker(JUDGE, alias)(GREETING)

    def _ask_once(self, kind: str, item: str, model: Model, prompt: Prompt) -> str:
        size = len((prompt.system + prompt.user).encode())
        least = model.price(
            {"input_tokens": size // BYTES_A_TOKEN, "output_tokens": prompt.max_tokens}
        )
        thinking = 0 if prompt is GREETING else THINKING_TOKENS
        thinking_usd = model.price({"output_tokens": thinking})
        with self._budget.hold(kind, item, least, least + thinking_usd) as hold:
            affordable = (hold.usd - least) / thinking_usd if thinking_usd else 1.0
            roomy = replace(prompt, max_tokens=prompt.max_tokens + round(affordable * thinking))
            seconds = max(1.0, min(SECONDS, self._budget.left.seconds))
            try:
                answer = self._text.answer(model, roomy, seconds)
            except Fault as fault:
                if fault.usd is not None:
                    hold.spent = fault.usd
                elif fault.kind == "broken":
                    # A reply that broke off was billed, and no one said for how much.
                    hold.spent = hold.usd if fault.cause == NO_ANSWER else least
                raise
            hold.spent = answer.usd
        if answer.cut_off and not prompt.partial:
            raise Fault("cap", CUT_OFF, f"at {roomy.max_tokens} tokens")
        return answer.text

    def run_command(self, kind: str, command: str, payload: Any) -> str:
        """A user's program in place of a model. It counts as a call, and costs no dollars."""
        with self._budget.hold(kind, uuid.uuid4().hex, 0.0, 0.0):
            seconds = min(commands.SECONDS, self._budget.left.seconds)
            return commands.run_command(command, payload, seconds, self._scheduler.stop)

    def judge(self, alias: str, memo: RulingStore) -> Judge:
        command = os.environ.get(COMMAND_VARIABLE)
        if not command:
            name = f"{self._access.backend} {alias}"
            return Judge(name, consulting(self.asker(JUDGE, alias)), memo)

        def consult(case: Any) -> str:
            return commands.run_command(command, case, SECONDS, self._scheduler.stop)

        return Judge(self._access.redact(command), consult, memo)
