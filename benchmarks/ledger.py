"""How fast the reading verbs answer on a large ledger, and how large and quick its report is.

python benchmarks/ledger.py [--report FILE]
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright
from rig import command, environment, make_workspace, seconds, wordopt

from optimizer.checker.verdict import DID_NOT_ACT, UNNEEDED_ACTION, Verdict
from optimizer.claude.loopback.server import say, use
from optimizer.claude.transcript import Transcript
from optimizer.store.ledger import Ledger
from optimizer.store.models import Candidate, Cell, Run, Standing, wording_id
from optimizer.store.run_state import RunState
from optimizer.store.task_kinds import note_kinds
from optimizer.workspace.task import Task

TASKS = 320


def made_up_candidates(count: int, cells_each: int, rng: random.Random) -> list[Candidate]:
    first = Standing("baseline", 0.5, 0.4, 0.6, 20)
    candidates = [Candidate(0, None, {"description": "Draws."}, "baseline", "", first)]
    best = candidates[0]
    for number in range(1, count):
        kept = number % 25 == 0
        score = 0.5 + 0.4 * rng.random() * number / count
        verdict = "kept" if kept else "dropped"
        standing = Standing(verdict, score, score - 0.1, score + 0.1, cells_each)
        wording = {"description": f"{best.wording['description'][:600]} Use it in case {number}."}
        why = f"Name case {number}."
        candidates.append(Candidate(number, best.id, wording, "dspy", why, standing))
        if kept:
            best = candidates[-1]
    return candidates


def made_up_cell(key: str, wording: str, task: int, passed: bool) -> Cell:
    cause = UNNEEDED_ACTION if task % 2 else DID_NOT_ACT
    return Cell(
        key=key,
        wording=wording,
        task=f"s{task}",
        model="sonnet",
        rep=1,
        polarity="negative" if task % 2 else "positive",
        level="L2",
        sealed=False,
        graded_by="",
        verdict=Verdict("pass") if passed else Verdict("fail", cause),
        usd=0.02,
        seconds=1.0,
    )


def fill(root: Path, name: str, candidates: int, cells: int, transcript: Transcript | None) -> None:
    """A made-up run, with a real transcript for each cell if one is given."""
    ledger = Ledger(root)
    rng = random.Random(0)
    entries = made_up_candidates(candidates, cells // candidates, rng)
    started = len(ledger.runs()) + 2e9
    lock = {"run": "0", "grade": "0"}
    run = Run(name, "tune", started, "rehearsal", ["sonnet"], 3, lock, state=RunState("done"))
    best = [each for each in entries if each.standing.verdict != "dropped"][-1]
    run.best = best.id

    # As in a night, the baseline and the best meet every task, and the others a stretch of them.
    planned = [(entry, task) for entry in (entries[0], best) for task in range(TASKS)]
    others = [entry for entry in entries[1:] if entry is not best]
    for number in range(cells - len(planned)):
        step, place = divmod(number, len(others))
        planned.append((others[place], (7 * place + step) % TASKS))
    wordings = {entry.id: wording_id(entry.wording) for entry in entries}
    made = []
    for number, (entry, task) in enumerate(planned):
        passed = rng.random() < (0.9 if entry is best else 0.6)
        cell = made_up_cell(f"{name}{number:020x}", wordings[entry.id], task, passed)
        made.append(cell)
        ledger.charge(name, "cell", cell.key, cell.usd)
        if transcript:
            ledger.transcript_path(cell.key).write_text(varied(transcript, task, rng).dumps())
    ledger.save_run(run)
    ledger.save_candidates(name, entries)
    ledger.save_cells(*made)
    ledger.link(name, "", *(cell.key for cell in made))
    kinds = [
        Task(id=f"s{task}", polarity="positive", task=".", kind=f"kind {task % 16}")
        for task in range(TASKS)
    ]
    note_kinds(ledger, lock, kinds)


def varied(transcript: Transcript, task: int, rng: random.Random) -> Transcript:
    """With a task of its own, and 3 KB of calls and replies that no other run has."""
    added = []
    for _ in range(3):
        call = use("Bash", command=prose(rng, 10))
        answer = {"type": "tool_result", "content": prose(rng, 100)}
        added.append({"type": "assistant", "message": {"content": [say(prose(rng, 70)), call]}})
        added.append({"type": "user", "message": {"content": [answer]}})
    asked = prose(random.Random(task), 40)
    return replace(transcript, turns=(asked,), events=[*transcript.events, *added])


def prose(rng: random.Random, words: int) -> str:
    """Words in no order, which compress worse than any language."""
    return " ".join(f"w{word}" for word in rng.choices(range(3000), k=words))


def best_of(arguments: list[str], env: dict[str, str], times: int = 5) -> float:
    return min(
        seconds(lambda: subprocess.run(arguments, env=env, capture_output=True, check=True))
        for _ in range(times)
    )


def time_verbs(root: Path, env: dict[str, str]) -> None:
    python = best_of([sys.executable, "-c", "pass"], env)
    fill(root, "large", 5000, 100_000, None)
    for verb in ("--help", "status", "log"):
        taken = best_of(command(root, verb), env)
        print(f"{verb}, with 100,000 cells: {taken:.2f} s, {taken / python:.0f}× an empty Python")


def time_report(root: Path, env: dict[str, str], page: Path) -> None:
    sample = wordopt(root, env, "sandbox", "s0", "--rehearse")["transcript"]
    fill(root, "report", 100, 10_000, Transcript.loads(Path(sample).read_text(), sample))
    before = os.times()
    taken = best_of(command(root, "report", "--html", page), env, times=1)
    after = os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    print(
        f"report of {TASKS} tasks, 100 candidates and 10,000 cells: "
        f"{page.stat().st_size / 1e6:.1f} MB in {taken:.1f} s, with {cpu:.1f} s of CPU"
    )


def time_reading(page: Path, chromium: str) -> None:
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        tab = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()

        def read_a_transcript() -> None:
            tab.locator("#tasks .rows a:visible").first.click()
            tab.wait_for_selector("dialog[open] .turns")
            tab.click("#close")
            tab.wait_for_selector("dialog", state="hidden")

        steps = {
            "to load": lambda: tab.goto(page.as_uri()),
            "to filter": lambda: tab.fill("#tasks [type=search]", "w12"),
            "to open and close the first transcript": read_a_transcript,
            "to do so again": read_a_transcript,
        }
        for name, step in steps.items():
            print(f"in Chromium, {name}: {seconds(step):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path, help="time only the report, and keep it here")
    kept = parser.parse_args().report
    with tempfile.TemporaryDirectory() as folder:
        root = make_workspace(Path(folder, "workspace"), TASKS)
        env = environment(Path(folder, "home"))
        if not kept:
            time_verbs(root, env)
        page = (kept or root / "report.html").resolve()
        time_report(root, env, page)
        if chromium := shutil.which("chromium"):
            time_reading(page, chromium)
