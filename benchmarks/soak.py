"""A long grid through the real binary, with faults and kills.

Exits 1 if anything is lost or left, or if the spend reported is not within 2% of the server's.

python benchmarks/soak.py [--cells 2000] [--kills 20] [--faults 0.2] [--outage 180]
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

TASKS = 20
JOBS = 6
CAP_SECONDS = 8
FAULTS = ("429", "529", "500", "torn", "hang", "stall", "crash", "refusal")
DELEGATING = 0.1
"""The share of runs that start subagents."""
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
        self.bills: list[float] = []
        self._share = share
        self._rng = random.Random(0)
        self._model = resolve(BINARY, "sonnet", Access({}))

    def __call__(self, request: ApiRequest) -> Reply:
        if time.monotonic() < self.down_until:
            return Reply(dropped=True)
        kind = self.sessions.setdefault(request.body["metadata"]["user_id"], self._draw())
        if kind.isdigit():
            return Reply(status=int(kind), message="injected", headers={"retry-after": "0"})
        reply = delegating(request) if kind == "subagents" else always_right(request)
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
            torn=kind in ("torn", "crash"),
            hangs=CAP_SECONDS + 1 if kind == "stall" else 0,
            stop_reason="refusal" if kind == "refusal" else None,
        )

    def _draw(self) -> str:
        if self._rng.random() < self._share:
            return self._rng.choice(FAULTS)
        return "subagents" if self._rng.random() < DELEGATING else "none"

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


def finished(root: Path) -> dict[str, float]:
    """Each scored cell, and when its transcript was written."""
    with contextlib.closing(sqlite3.connect(root / "runs/ledger.sqlite")) as db:
        keys = [key for (key,) in db.execute("SELECT key FROM cells WHERE status != 'error'")]
    return {key: (root / f"runs/transcripts/{key}.jsonl").stat().st_mtime for key in keys}


def soak(scratch: Path, cells: int, kills: int, share: float, outage: float) -> bool:
    reps, model, rng = cells // TASKS, Faulty(share), random.Random(1)
    root = make_workspace(scratch / "workspace", TASKS, caps={"seconds": CAP_SECONDS})
    moments = sorted(rng.sample(range(1, int(0.95 * cells)), kills))
    safe: dict[str, float] = {}
    peak, lost, sent = 0, 0, Counter[str]()
    gave_up = 0
    with serve(model) as url:
        env = environment(scratch / "home", url) | {"WORDOPT_SANDBOXES": str(scratch)}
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
                # A run that has had no answer yet gives up sooner, so the outage waits for some.
                if not model.down_until and done >= max(cells // 2, len(safe) + JOBS):
                    model.down_until = time.monotonic() + outage
                if moment and done >= moment and time.monotonic() > model.down_until:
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
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        sys.exit(not soak(scratch, given.cells, given.kills, given.faults, given.outage))
