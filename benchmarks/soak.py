"""A long grid through the real binary, with faults and kills.

Exits 1 if anything is lost or left, or if the spend reported is not within 2% of the server's.

python benchmarks/soak.py [--cells 2000] [--kills 20] [--faults 0.2] [--outage 180] [--subscription]
"""

import argparse
import contextlib
import csv
import json
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import psutil
from rig import BINARY, always_right, command, environment, make_workspace, wordopt

from optimizer.claude.access import Access
from optimizer.claude.loopback.probe import resolve
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import CHARACTERS_A_TOKEN, Reply, say, serve, use
from optimizer.measure.provider import GREETING

TASKS = 20
JOBS = 6
CAP_SECONDS = 8
FAULTS = ("400", "429", "529", "500", "torn", "hang", "stall", "crash", "refusal")
DELEGATING = 0.1
"""The share of runs that start subagents."""
LEAVING_WORK = 0.1
"""The share that leave a command or a wake-up in the background."""
LEFT_BEHIND = "Left behind"
OVERAGE_SECONDS = 10
SUBAGENTS = 3
SUBTASK = "Look around."
TOLERANCE = 0.02


class Faulty:
    """A provider that keeps its own tally of every request that it accepts.

    A fault lasts for a whole `claude` process, so that its own retries cannot hide it.
    """

    def __init__(self, share: float) -> None:
        self.sessions: dict[str, str] = {}
        self.driver: psutil.Process | None = None
        self.down_until = 0.0
        self.overage_until = 0
        self.in_overage = 0
        """How many requests were answered past the subscription's limit."""
        self.left_work: set[str] = set()
        """The runs that did so on a negative, which is scored only if it comes to its end."""
        self.bills: list[float] = []
        self._share = share
        self._rng = random.Random(0)
        self._model = resolve(BINARY, "sonnet", Access({}))

    def __call__(self, request: ApiRequest) -> Reply:
        if time.monotonic() < self.down_until:
            return Reply(dropped=True)
        session = request.body["metadata"]["user_id"]
        kind = self.sessions.setdefault(session, self._draw())
        # A 400 that the greeting shares is a lasting one, which rightly stops the run.
        if kind.isdigit() and not (kind == "400" and GREETING.user in request.turns):
            return Reply(status=int(kind), message="injected", headers={"retry-after": "0"})
        agent = {"subagents": delegating, "background": leaving_work}.get(kind, always_right)
        reply = agent(request)
        if kind == "background" and "picture" not in request.turns[0]:
            self.left_work.add(session)
        usage = {
            "input_tokens": len(json.dumps(request.body)) // CHARACTERS_A_TOKEN,
            "output_tokens": 0 if kind in ("hang", "stall") else self._rng.randint(20, 400),
        }
        self.bills.append(self._model.price(usage))
        if kind == "hang":
            time.sleep(CAP_SECONDS + 1)
        if kind == "crash":
            self._kill_the_sender(request)
        return replace(
            reply,
            usage=usage,
            headers=self._limit_headers(),
            torn=kind in ("torn", "crash"),
            hangs=CAP_SECONDS + 1 if kind == "stall" else 0,
            stop_reason="refusal" if kind == "refusal" else None,
        )

    def is_as_usual(self) -> bool:
        return time.monotonic() > self.down_until and time.time() > self.overage_until

    def _draw(self) -> str:
        if self._rng.random() < self._share:
            return self._rng.choice(FAULTS)
        shares = (DELEGATING, LEAVING_WORK, 1 - DELEGATING - LEAVING_WORK)
        return self._rng.choices(("subagents", "background", "none"), shares)[0]

    def _limit_headers(self) -> dict[str, str]:
        if time.time() >= self.overage_until:
            return {}
        self.in_overage += 1
        limit = {
            "status": "rejected",
            "reset": str(self.overage_until),
            "representative-claim": "five_hour",
            "overage-status": "allowed",
            "overage-in-use": "true",
        }
        return {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}

    def _kill_the_sender(self, request: ApiRequest) -> None:
        with contextlib.suppress(psutil.Error):
            for child in self.driver.children() if self.driver else ():
                if child.cwd() == request.project:
                    child.kill()


def delegating(request: ApiRequest) -> Reply:
    """As right as `always_right`, once its subagents have each read a file."""
    if request.turns[0] == SUBTASK:
        read = use("Read", file_path=f"{request.project}/notes.md")
        return Reply([say("Nothing here.") if request.calls else read])
    if not request.calls:
        task = {"description": "Look", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return Reply([use("Agent", **task, run_in_background=False) for _ in range(SUBAGENTS)])
    draws = "picture" in request.turns[0] and len(request.calls) == SUBAGENTS
    return Reply([use("Skill", skill="art:draw") if draws else say("Done.")])


def leaving_work(request: ApiRequest) -> Reply:
    """As right as `always_right`, after it has started what outlives the task."""
    if not request.calls:
        command = use("Bash", command="sleep 600", description=LEFT_BEHIND, run_in_background=True)
        wake_up = use("ScheduleWakeup", delaySeconds=600, reason="Wait", prompt="Go", noop=False)
        return Reply([command, wake_up])
    draws = "picture" in request.turns[0] and len(request.calls) == 2
    return Reply([use("Skill", skill="art:draw") if draws else say("Done.")])


def finished(root: Path) -> dict[str, float]:
    """Each scored cell, and when its transcript was written."""
    with contextlib.closing(sqlite3.connect(root / "runs/ledger.sqlite")) as db:
        keys = [key for (key,) in db.execute("SELECT key FROM cells WHERE status != 'error'")]
    return {key: (root / f"runs/transcripts/{key}.jsonl").stat().st_mtime for key in keys}


def soak(
    scratch: Path, cells: int, kills: int, share: float, outage: float, *, subscription: bool
) -> bool:
    reps, model, rng = cells // TASKS, Faulty(share), random.Random(1)
    root = make_workspace(scratch / "workspace", TASKS, caps={"seconds": CAP_SECONDS})
    moments = sorted(rng.sample(range(1, int(0.95 * cells)), kills))
    safe: dict[str, float] = {}
    peak, lost, sent = 0, 0, Counter[str]()
    gave_up = 0
    with serve(model) as url:
        env = environment(scratch / "home", url) | {"WORDOPT_SANDBOXES": str(scratch)}
        if subscription:
            env["CLAUDE_CODE_OAUTH_TOKEN"] = env.pop("ANTHROPIC_API_KEY")
        wordopt(root, env, "check")
        for attempt, moment in enumerate([*moments, None]):
            arguments = ["--resume"] if attempt else ["--reps", reps]
            grid = command(root, "grid", "-j", JOBS, "--json", *arguments)
            model.driver = driver = psutil.Popen(
                grid, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            while driver.poll() is None:
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, driver.memory_info().rss)
                time.sleep(rng.uniform(0, 0.6))
                done = len(finished(root))
                if subscription and not model.overage_until and done >= cells // 4:
                    model.overage_until = int(time.time()) + OVERAGE_SECONDS
                # A run that has had no answer yet gives up sooner, so the outage waits for some.
                if not model.down_until and done >= max(cells // 2, len(safe) + JOBS):
                    model.down_until = time.monotonic() + outage
                if moment and done >= moment and model.is_as_usual():
                    driver.send_signal(
                        how := rng.choice([signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGINT])
                    )
                    sent[how.name] += 1
                    break
            else:
                gave_up += driver.returncode == 3
            printed = driver.communicate()[0]
            now = finished(root)
            lost += sum(now.get(key) != written for key, written in safe.items())
            safe = now
    result = json.loads(printed)
    rows = list(csv.DictReader(Path(result["tsv"]).read_text().splitlines(), delimiter="\t"))
    twice = len(rows) - len({(row["scenario"], row["rep"]) for row in rows})
    left = [p for p in psutil.process_iter(["cwd"]) if str(scratch) in (p.info["cwd"] or "")]
    folders = [path for path in scratch.glob("tmp????????/*") if path.is_dir()]
    print(
        f"Runs of claude by fault: {dict(Counter(model.sessions.values()))}. Kills: {dict(sent)}."
    )
    # The model is always right, so a failed cell could only be a fault that was scored.
    print(
        f"{len(rows)} rows: {result['passed']} passed, {result['errors']} errors, "
        f"{result['failed']} faults scored."
    )
    print(f"{lost} finished cells lost or rerun, {twice} counted twice.")
    print(f"{len(left)} processes, {len(folders)} sandboxes left.")
    print(f"The driver's peak memory: {peak / 1e6:.0f} MB.")
    texts = [(root / f"runs/transcripts/{key}.jsonl").read_text() for key in safe]
    scored = sum(LEFT_BEHIND in text and "picture" not in text.split("\n")[0] for text in texts)
    print(
        f"{len(model.left_work)} negatives left work in the background, and {scored} were scored."
    )
    if subscription:
        print(f"{model.in_overage} requests in {OVERAGE_SECONDS} s past the subscription's limit.")
    billed = sum(model.bills)
    error = result["cost_usd"] / billed - 1
    print(
        f"Reported ${result['cost_usd']:.2f}, and the server billed ${billed:.2f} "
        f"for {len(model.bills)} requests: {error:+.2%}."
    )
    print(f"An outage of {outage if model.down_until else 0:.0f} s; {gave_up} runs gave up.")
    return (
        abs(error) <= TOLERANCE
        and model.down_until > 0
        and not gave_up
        and scored >= len(model.left_work) / 2
        and model.in_overage <= 2 * JOBS * (1 + SUBAGENTS)
        and len(rows) == reps * TASKS
        and not (result["failed"] or lost or twice or left or folders)
        and peak < 300e6
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--faults", type=float, default=0.2)
    parser.add_argument("--outage", type=float, default=180, help="seconds")
    parser.add_argument("--subscription", action="store_true", help="with a spell of overage")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        sizes = given.cells, given.kills, given.faults, given.outage
        sys.exit(not soak(scratch, *sizes, subscription=given.subscription))
