"""Run the Claude Code binary once and record it."""

import contextlib
import json
import math
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from optimizer.claude import jail
from optimizer.claude.access import Access
from optimizer.claude.background import Background
from optimizer.claude.credentials import Handover, handed_over
from optimizer.claude.faults import OVER_BUDGET
from optimizer.claude.job import Job, runs_code
from optimizer.claude.meter import Meter
from optimizer.claude.sandbox import changes, end_processes, sandbox
from optimizer.claude.tether import tethered
from optimizer.claude.transcript import (
    ROOT,
    Event,
    HowEnded,
    Transcript,
    ends_turn,
    reports_overage,
)
from optimizer.errors import BadInput

_INHERITED = (
    "PATH",
    "LANG",
    "LC_ALL",
    "SYSTEMROOT",
    "COMSPEC",
    "PATHEXT",
    "CLAUDE_CODE_GIT_BASH_PATH",
)
_STREAMING = (
    "-p --input-format stream-json --output-format stream-json --verbose --include-hook-events "
    "--include-partial-messages"
)
_POLL_SECONDS = 0.2
_LIMITS_SECONDS = 0.2
"""How long after a reply Claude Code is given to say whether usage credits paid for it."""
_TOTAL_SECONDS = 3.0
"""How long an interrupted Claude Code is given to say what it spent."""


def command(binary: Path, job: Job, root: Path) -> list[str]:
    # The dollar cap is kept here, since Claude Code would show its own to the model.
    caps = ["--max-turns", str(job.caps.turns)]
    flags = [flag.replace(ROOT, root.as_posix()) for flag in job.flags]
    return [
        str(binary),
        *_STREAMING.split(),
        "--no-session-persistence",
        "--model",
        job.model,
        *caps,
        *(["--settings", json.dumps(dict(job.settings))] if job.settings else []),
        *flags,
    ]


def environment(handover: Handover, job: Job, root: Path) -> dict[str, str]:
    home = str(root / "home")
    temporary = str(root / "tmp")
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        # A few retries inside the run save its paid turns; longer waits belong to the scheduler.
        "CLAUDE_CODE_MAX_RETRIES": "2",
        # Else the stream leaves out a subagent's replies that call no tool.
        "CLAUDE_CODE_FORWARD_SUBAGENT_TEXT": "1",
        **{name: value.replace(ROOT, root.as_posix()) for name, value in job.env.items()},
        **handover.env,
        **dict.fromkeys(("HOME", "USERPROFILE"), home),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP", "CLAUDE_CODE_TMPDIR"), temporary),
        "CLAUDE_CONFIG_DIR": str(root / "home" / ".claude"),
    }


def _entrance(
    job: Job, binary: Path, handover: Handover, root: Path
) -> contextlib.AbstractContextManager[jail.Entrance]:
    if jail.obstacle() is None:
        return jail.entrance(
            root,
            binary,
            handover,
            environment(handover, job, root),
            allowance=job.allowance,
            linked=tuple(job.linked.values()),
            private=job.private,
        )
    if job.free_commands or (not jail.is_off() and runs_code(job)):
        raise BadInput(jail.refusal("hooks, servers and commands run"))
    return contextlib.nullcontext(jail.Entrance())


def run(
    job: Job, binary: Path, access: Access, home: Path, cancelled: Callable[[], bool]
) -> Transcript:
    with (
        sandbox(home, job) as root,
        (root / "stderr").open("w+b") as stderr,
        handed_over(access) as handover,
        _entrance(job, binary, handover, root) as entrance,
    ):

        def clean(text: str) -> str:
            for spelling in {str(root), root.as_posix(), json.dumps(str(root))[1:-1]}:
                text = text.replace(spelling, ROOT)
            return access.redact(text)

        started = time.monotonic()
        try:
            if not os.access(binary, os.X_OK):
                raise OSError(0, "it is no program")
            process = subprocess.Popen(
                [*entrance.prefix, *command(binary, job, root)],
                cwd=root / "project",
                env={**environment(handover, job, root), **entrance.env},
                pass_fds=handover.descriptors,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                # Ctrl-C is for the driver, which decides what becomes of cells.
                start_new_session=True,
            )
        except OSError as error:
            raise BadInput(
                f"{binary}: cannot be run ({error.strerror}); set WORDOPT_CLAUDE to Claude Code"
            ) from None
        assert process.stdout is not None
        meter = Meter(job.tariff.opening if job.tariff else {})
        brake = _Brake(process, meter, Background(len(job.turns)), access.subscription)
        with _watched(process, brake, root, started + job.caps.seconds, cancelled):
            if job.on_spend:
                job.on_spend(0.0)
            stream = _metered(process.stdout, clean, job, meter)
            events = _converse(process, job, stream, meter, brake)
        changed = {
            clean(path): replace(change, text=clean(change.text))
            for path, change in changes(root, job).items()
        }
        stderr.seek(0)
        complaints = clean(stderr.read(100_000).decode(errors="replace"))
        return Transcript(
            turns=job.turns,
            events=events,
            changes=changed,
            ended=brake.reason or "finished",
            stderr=complaints[-2000:],
            seconds=round(time.monotonic() - started, 3),
            bill=meter.bill(),
        )


class _Brake:
    """Ends a run before its time. The first reason given stands."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        meter: Meter,
        background: Background,
        on_subscription: bool,
    ) -> None:
        self.background = background
        self._on_subscription = on_subscription
        self._awaits_limits = False
        self.reason: HowEnded | None = None
        self.kill_at = math.inf
        self._process = process
        self._meter = meter

    def pull(self, reason: HowEnded, *, reply_just_ended: bool = False) -> None:
        if self.reason:
            return
        self.reason = reason
        if self._meter.has_subagents and os.name == "posix":
            # Only Claude Code knows what subagents wrote. If interrupted, it gives its total.
            self.kill_at = time.monotonic() + _TOTAL_SECONDS
            self._process.send_signal(signal.SIGINT)
        elif self._on_subscription and reply_just_ended:
            self.kill_at = time.monotonic() + _LIMITS_SECONDS
            self._awaits_limits = True
        else:
            self._process.kill()

    def see_after_end(self, event: Event) -> None:
        """Kills the process once it has said what was waited for, or is about to ask again."""
        has_moved_on = event["type"] in ("rate_limit_event", "user") or "status" in event
        if event["type"] == "result" or (self._awaits_limits and has_moved_on):
            self._process.kill()


@contextlib.contextmanager
def _watched(
    process: subprocess.Popen[bytes],
    brake: _Brake,
    root: Path,
    deadline: float,
    cancelled: Callable[[], bool],
) -> Iterator[None]:
    """Ends the process at the deadline or when cancelled."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            if process.poll() is None and (time.monotonic() > deadline or cancelled()):
                brake.pull("timeout")
            ends_at = brake.kill_at if brake.reason else brake.background.over_at
            if time.monotonic() > ends_at:
                process.kill()
            # A child that holds the pipe open would block the reader for ever. Usually it is only
            # slow, so it gets a second.
            if process.poll() is not None and not done.wait(1.0):
                end_processes(root)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        with tethered(process.pid):
            yield
    finally:
        process.kill()
        done.set()
        watcher.join()
        process.wait()
        for pipe in (process.stdin, process.stdout):
            with contextlib.suppress(OSError):
                assert pipe is not None
                pipe.close()


def _converse(
    process: subprocess.Popen[bytes], job: Job, stream: Iterator[Event], meter: Meter, brake: _Brake
) -> list[Event]:
    assert process.stdin is not None
    waiting = list(job.turns)
    events: list[Event] = []
    # The id of the reply that is arriving. Its cost is known only once it ends.
    streaming: Any = None
    calls_a_tool = False
    in_overage = False
    _say(process.stdin, waiting)
    for event in stream:
        kind = event["type"]
        if brake.reason:
            # What follows the end is only for the meter and the account's limits.
            if kind == "rate_limit_event":
                events.append(event)
            brake.see_after_end(event)
            continue
        brake.background.see(event)
        if reports_overage(event):
            in_overage = job.tariff is not None and not job.tariff.allows_overage
        if kind == "stream_event":
            part = event.get("event") or {}
            if part.get("type") == "message_start":
                streaming = part["message"].get("id")
            elif part.get("type") == "message_delta":
                kind = "usage"
                calls_a_tool = (part.get("delta") or {}).get("stop_reason") == "tool_use"
                events.append({"type": kind, "id": streaming, "usage": part.get("usage") or {}})
                streaming = None
        elif event.get("subtype") != "status":
            events.append(event)
        next_turn = ends_turn(event) and bool(waiting)
        if next_turn and event.get("is_error"):
            break
        # A subagent's reply is not streamed to us, and its call to a skill may be held.
        from_subagent = kind == "assistant" and bool(event.get("parent_tool_use_id"))
        may_end = (kind in ("usage", "user") or from_subagent) and streaming is None
        asks_again = next_turn or _leads_to_a_request(event, streaming)
        if may_end and job.settled and job.settled(Transcript(job.turns, events, ended="settled")):
            brake.pull("settled", reply_just_ended=kind == "usage")
        elif in_overage and (asks_again or (calls_a_tool and reports_overage(event))):
            brake.pull("overage")
        elif asks_again and _is_over_cap(job, meter):
            events.append({"type": "result", "subtype": OVER_BUDGET, "is_error": True})
            brake.pull("finished")
        elif next_turn:
            _say(process.stdin, waiting)
    return events


def _metered(
    lines: Iterable[bytes], clean: Callable[[str], str], job: Job, meter: Meter
) -> Iterator[Event]:
    """Claude Code's events, each counted before it is passed on."""
    told = None
    for line in lines:
        try:
            event = json.loads(clean(line.decode(errors="replace")))
            kind = event["type"]
        except (ValueError, TypeError, KeyError):
            continue
        meter.see(event)
        is_fragment = kind == "stream_event" and "index" in (event.get("event") or {})
        if job.tariff and job.on_spend and not is_fragment:
            usd = job.tariff.total(meter.bill())
            if usd != told:
                job.on_spend(usd)
                told = usd
        yield event


def _leads_to_a_request(event: Event, streaming: Any) -> bool:
    """A reply that ends the task is let through whatever it cost, since nothing follows it."""
    if event["type"] == "stream_event":
        delta = (event.get("event") or {}).get("delta") or {}
        return delta.get("stop_reason") not in (None, "end_turn")
    if event["type"] == "assistant":
        return bool(event.get("parent_tool_use_id"))
    if event["type"] == "user":
        return streaming is None
    is_retry = event.get("subtype") == "api_retry" or "subagent_retry" in event
    return is_retry or event.get("status") == "requesting"


def _is_over_cap(job: Job, meter: Meter) -> bool:
    if job.tariff is None:
        return False
    return job.tariff.total(meter.bill(in_flight=False)) >= job.caps.usd


def _say(stdin: IO[bytes], waiting: list[str]) -> None:
    message = {"type": "user", "message": {"role": "user", "content": waiting.pop(0)}}
    with contextlib.suppress(OSError):  # If it has died, the missing result says so.
        stdin.write(json.dumps(message).encode() + b"\n")
        stdin.flush()
        if not waiting:
            stdin.close()
