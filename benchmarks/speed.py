"""A grid's wall-clock time beside a bare loop of the same calls, and beside `claude plugin eval`.

The grid's time is the whole command, start-up and per-run checks included. `wordopt check` has run
before, so the conformance check, which is paid once for each lock, is not in it.

    python benchmarks/speed.py [--ratios | --ignored]
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from rig import (
    BINARY,
    add_packages,
    always_right,
    environment,
    make_workspace,
    processor_seconds,
    seconds,
    wordopt,
)

from optimizer.claude import process
from optimizer.claude.access import Access
from optimizer.claude.credentials import Handover
from optimizer.claude.job import cell_job
from optimizer.claude.loopback.request import ApiRequest
from optimizer.claude.loopback.server import Reply, serve
from optimizer.commands.export.command import export
from optimizer.files.tree import write_tree
from optimizer.workspace.config import Caps
from optimizer.workspace.lock import open_locked

TASKS, REPS, LATENCY = 24, 6, 2.0


def slow(request: ApiRequest) -> Reply:
    time.sleep(LATENCY)
    return always_right(request)


def grid(root: Path, url: str, jobs: int) -> float:
    """In a copy, since a second grid in one workspace would reuse the first one's cells."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, env = (
            shutil.copytree(root, Path(scratch, "copy")),
            environment(Path(scratch, "home"), url),
        )
        results = []
        taken = seconds(
            lambda: results.append(wordopt(copy, env, "grid", "-j", jobs, "--reps", REPS))
        )
    assert results[0]["passed"] == TASKS * REPS
    return taken


def bare_loop(root: Path, url: str, jobs: int) -> float:
    """Its folders are built before the clock starts, and its output is thrown away.

    A cell ends at the call, so the loop stops after one reply too. Claude Code then exits with 1.
    """
    workspace = open_locked(root)
    with tempfile.TemporaryDirectory() as scratch:
        folders = {}
        for number, task in enumerate(workspace.tuning_tasks * REPS):
            folder = Path(scratch, str(number))
            job = cell_job(workspace, workspace.baseline, task, "sonnet")
            folders[folder] = replace(job, caps=Caps(turns=1))
            write_tree(folder, job.files)
            for name in ("project", "home", "tmp"):
                (folder / name).mkdir()

        def call(folder: Path) -> None:
            job = folders[folder]
            task = json.dumps(
                {"type": "user", "message": {"role": "user", "content": job.turns[0]}}
            ).encode()
            env, arguments = (
                process.environment(Handover(Access.loopback(url).env, ()), job, folder),
                process.command(BINARY, job, folder),
            )
            ended = subprocess.run(
                arguments,
                input=task,
                env=env,
                cwd=folder / "project",
                stdout=subprocess.DEVNULL,
                check=False,
            )
            assert ended.returncode == ("picture" in job.turns[0])

        with ThreadPoolExecutor(jobs) as pool:
            return seconds(lambda: list(pool.map(call, folders)))


def plugin_eval(root: Path, url: str) -> float:
    """At `-j 8`, the most that it allows."""
    export(root)
    flags = f"--trust-plugin --no-publish --ablation none --model sonnet --runs {REPS} -j 8".split()
    arguments, env = (
        [BINARY, "plugin", "eval", root / "plugin", *flags],
        environment(root.parent / "home", url),
    )
    return seconds(
        lambda: subprocess.run(arguments, env=env, cwd=root.parent, capture_output=True, check=True)
    )


def ignored_files(count: int = 15_000) -> None:
    used = []
    for files in (0, count):
        with tempfile.TemporaryDirectory() as folder, serve(always_right) as url:
            root = make_workspace(Path(folder, "workspace"), TASKS)
            add_packages(root / "plugin", files)
            env = environment(Path(folder, "home"), url)
            wordopt(root, env, "lock", "--reason", "Ignore packages")
            wordopt(root, env, "check")
            before = processor_seconds()
            assert wordopt(root, env, "grid", "-j", 2, "--reps", 1)["passed"] == TASKS
            used.append(processor_seconds() - before)
    print(
        f"{TASKS} cells: {used[1]:.1f} s of processor with {count:,} ignored files, "
        f"{used[0]:.1f} s without: {used[1] / used[0]:.2f}×",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--ratios", action="store_true", help="only the two ratios to a bare loop")
    only.add_argument("--ignored", action="store_true", help="only what ignored files cost")
    given = parser.parse_args()
    if not given.ratios:
        ignored_files()
    if given.ignored:
        sys.exit()
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(always_right) as quick,
        serve(slow) as lagging,
    ):
        root = make_workspace(Path(folder, "workspace"), TASKS)
        wordopt(root, environment(Path(folder, "home")), "check")
        for label, url, jobs in (("no latency", quick, 2), (f"{LATENCY:g} s latency", lagging, 8)):
            ours, bare = grid(root, url, jobs), bare_loop(root, url, jobs)
            print(
                f"{label}, -j {jobs}: grid {ours:.1f} s, bare loop {bare:.1f} s: "
                f"{ours / bare:.2f}×",
                flush=True,
            )
        if given.ratios:
            sys.exit()
        ours, theirs = grid(root, lagging, 32), plugin_eval(root, lagging)
        print(
            f"{label}: grid -j 32 {ours:.1f} s, claude plugin eval {theirs:.1f} s: "
            f"{theirs / ours:.2f}× as fast"
        )
