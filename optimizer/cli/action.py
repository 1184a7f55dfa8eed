"""The steps of action.yml, as `python -m optimizer.cli.action STEP`.

`begin` and `end` have GitHub's token, and start no Claude Code with the plugin. `work` does, with
the model's credential and without the token.
"""

import json
import os
import threading
from dataclasses import asdict
from pathlib import Path

import typer

from optimizer.api import tuning
from optimizer.api.common import workspace_root
from optimizer.api.options import options
from optimizer.cli import runner
from optimizer.cli.app import app
from optimizer.cli.attending import attending
from optimizer.cli.main import main
from optimizer.errors import BadInput, CheckFailed, Interrupted
from optimizer.history import cache
from optimizer.history.archive import Archive
from optimizer.history.repo import Repo
from optimizer.promotion.change import plugin_repo
from optimizer.report.writing import write_reports
from optimizer.runs import schedule
from optimizer.runs.schedule import REMOTE, Job, Rest
from optimizer.shipping.github import GitHub
from optimizer.shipping.promote import promote
from optimizer.workspace.lock import open_locked
from optimizer.workspace.snapshot import Snapshot

CACHE = "wordopt-cache"
_TIME_CAP = "the job's time is up"
steps = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def _root() -> Path:
    return workspace_root(runner.text("workspace") or ".")


def _job() -> Job:
    return Job(**json.loads(runner.text("job")))


@steps.command()
def begin() -> None:
    """Fetch the record, take up the cache, and decide whether there is work."""
    root = _root()
    task = runner.text("task")
    runner.require_trusted(task, Repo(root))
    runner.log_git_in()
    if doubt := Archive(root).record.fetch():
        raise CheckFailed(doubt)
    if problem := cache.unpack(runner.scratch(CACHE), root):
        print(f"Only transcripts are reused, since {problem}.")
    if task == "test":
        runner.output("against", _fetch_base(plugin_repo(Snapshot.take(root).plugin)))
    else:
        _begin_night(root)


def _fetch_base(repo: Repo) -> str:
    wanted = runner.text("against") or _merged_into(repo) or "HEAD"
    shallow = repo.line("rev-parse", "--is-shallow-repository") == "true"
    depth = ["--depth=1"] if shallow else []
    repo.run("fetch", "--quiet", "--no-tags", *depth, "--", REMOTE, wanted)
    return repo.line("rev-parse", "FETCH_HEAD^{commit}")


def _merged_into(repo: Repo) -> str | None:
    """A pull request is checked out merged into its base, which may have moved on since."""
    if os.environ["GITHUB_EVENT_NAME"] != "pull_request":
        return None
    if repo.resolve("HEAD") != os.environ["GITHUB_SHA"]:
        return os.environ["GITHUB_BASE_REF"]
    # In a shallow clone only the commit's own text has its parents.
    headers = repo.line("cat-file", "commit", "HEAD").splitlines()
    return headers[1].removeprefix("parent ")


def _begin_night(root: Path) -> None:
    workspace = open_locked(root)
    archive = Archive(root)
    job = schedule.next_job(
        workspace,
        archive,
        rehearsal=runner.flag("rehearse"),
        days=runner.number("days") or 0,
        open_request=lambda branch: GitHub(plugin_repo(workspace.plugin), REMOTE).find(
            branch, "open"
        ),
    )
    if isinstance(job, Rest):
        _tell(f"Nothing to do: {job.reason}.")
        return
    schedule.begin(workspace, archive, job)
    runner.output("job", json.dumps(asdict(job)))


@steps.command()
def work() -> None:
    """Test, or tune until the night is done or the job's time is up."""
    if runner.text("task") == "test":
        _test()
        return
    root = _root()
    job = _job()
    try:
        run = _tune(root, job)
    except Interrupted as stop:
        if str(stop) != _TIME_CAP:
            raise
        _tell("This job's time is up. The next job goes on with the night.")
        return
    archive = Archive(root)
    if schedule.needs_pull_request(archive, archive.find(run)):
        # Committing loads the plugin, so it is done here, away from the token.
        promote(root, options(run=run), approve=True, within_run=True)


def _test() -> None:
    junit = runner.scratch("wordopt-junit.xml")
    runner.output("junit", junit)
    flags = [f"--against={runner.text('against')}", f"--junit={junit}"]
    flags.append(f"--markdown={os.environ['GITHUB_STEP_SUMMARY']}")
    for name in ("usd", "hours", "cells", "models", "jobs"):
        if runner.text(name):
            flags.append(f"--{name}={runner.text(name)}")
    if runner.flag("rehearse"):
        flags.append("--rehearse")
    code = app(["-C", str(_root()), "test", *flags], standalone_mode=False)
    raise typer.Exit(code or 0)


def _tune(root: Path, job: Job) -> str:
    if job.run and Archive(root).find(job.run).done:
        return job.run
    flags: tuning.TuneFlags = {"rehearse": job.rehearsal, "jobs": runner.count("jobs")}
    if job.run:
        # With no limit given, a resumed run keeps its own, and what it has spent.
        flags |= {"resume": True, "run": job.run}
    else:
        flags |= {
            "usd": runner.number("usd"),
            "hours": runner.number("hours"),
            "cells": runner.count("cells"),
            "models": runner.text("models") or None,
        }
    minutes = runner.number("minutes")
    if minutes is None:
        raise BadInput("the input minutes is empty; give the time that one job may tune for")
    with attending() as terminal:
        # Not --hours, which would end the search early to leave time for confirmation.
        timer = threading.Timer(60 * minutes, terminal["cancel"].request, [_TIME_CAP])
        timer.start()
        try:
            flags |= {"progress": terminal["progress"], "cancel": terminal["cancel"]}
            return tuning.tune(root, **flags).run
        finally:
            timer.cancel()


@steps.command()
def end() -> None:
    """However the work went: push the record, open the pull request, and fill the cache."""
    root = _root()
    try:
        if runner.text("job"):
            runner.log_git_in()
            _end_night(root, schedule.end(root, _job()))
    finally:
        cache.pack(root, runner.scratch(CACHE))


def _end_night(root: Path, job: Job) -> None:
    if job.run is None:
        return
    runner.output("run", job.run)
    report = write_reports(root, job.run, None, None, note=False, markdown=True)
    runner.summarise(report.markdown or "")
    archive = Archive(root)
    run = archive.find(job.run)
    if not (report.applied and schedule.needs_pull_request(archive, run)):
        return
    try:
        promotion = promote(root, options(run=run.id), approve=True, pr=True, within_run=True)
    finally:
        schedule.push(root, job)
    if promotion.url:
        runner.output("url", promotion.url)
        _tell(f"Pull request: {promotion.url}")
    elif promotion.decision != "discard":
        raise CheckFailed(promotion.notes[-1])


def _tell(message: str) -> None:
    print(message)
    runner.summarise(message)


if __name__ == "__main__":
    main(steps)
