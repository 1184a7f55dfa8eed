"""The steps of action.yml, as `python -m optimizer.cli.action STEP`.

`begin`, `count` and `end` have GitHub's token, and start no Claude Code with the plugin. `work`
does, with the model's credential and without the token. So before a night's first held-out task it
stops, `count` pushes their use, and `work` runs again.
"""

import json
import os
import threading
import time
from dataclasses import asdict, replace
from pathlib import Path

import typer

from optimizer.claude.access import Access
from optimizer.claude.loopback.listed_names import named_snapshot
from optimizer.cli import action_runner
from optimizer.cli.app import app
from optimizer.cli.live_run import attending
from optimizer.cli.main import main
from optimizer.commands import ci_schedule
from optimizer.commands.ci_schedule import REMOTE, Rest, ScheduledJob
from optimizer.commands.promote.github import GitHub
from optimizer.commands.promote.promote_run import promote_run
from optimizer.commands.shared.arguments import workspace_root
from optimizer.commands.shared.run_flags import RunFlags, read_flags
from optimizer.commands.tune.search_options import SearchOptions
from optimizer.commands.tune.tuning_run import run_tuning
from optimizer.errors import BadInput, CheckFailed, Interrupted
from optimizer.files.git import GitFailed, Repo
from optimizer.files.text import one_line
from optimizer.measure.options import Options
from optimizer.plugin.repository import plugin_repo
from optimizer.report.sentences.held_back import held_back_lines
from optimizer.report.write_files import write_reports
from optimizer.store import ci_cache
from optimizer.store.held_out_uses import UseNotPushed
from optimizer.store.run_store import RunStore
from optimizer.workspace.lock import open_locked
from optimizer.workspace.snapshot import Snapshot

CACHE = "wordopt-cache"
_TIME_CAP = "the job's time is up"
steps = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def _root() -> Path:
    return workspace_root(action_runner.text("workspace") or ".")


def _job() -> ScheduledJob:
    return ScheduledJob(**json.loads(action_runner.text("job")))


@steps.command()
def begin() -> None:
    """Fetch the record, take up the cache, and decide whether there is work."""
    root = _root()
    task = action_runner.text("task")
    action_runner.require_trusted(task, Repo(root))
    action_runner.log_git_in()
    if doubt := RunStore(root).record.fetch():
        raise CheckFailed(doubt)
    if problem := ci_cache.unpack(action_runner.scratch(CACHE), root):
        print(f"Only transcripts are reused, since {problem}.")
    if task == "test":
        action_runner.output("against", _fetch_base(plugin_repo(Snapshot.take(root).plugin)))
    else:
        _begin_night(root)


def _fetch_base(repo: Repo) -> str:
    wanted = action_runner.text("against") or _merged_into(repo) or "HEAD"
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
    workspace = open_locked(root, named_snapshot)
    run_store = RunStore(root)
    job = ci_schedule.next_job(
        workspace,
        run_store,
        rehearsal=action_runner.flag("rehearse"),
        days=action_runner.number("days") or 0,
        open_request=lambda branch: GitHub(plugin_repo(workspace.plugin), REMOTE).find(
            branch, "open"
        ),
    )
    if isinstance(job, Rest):
        _tell(f"Nothing to do: {job.reason}.")
        return
    job = replace(job, include_unpushed=action_runner.flag("include_unpushed"))
    ci_schedule.begin(workspace, run_store, job)
    action_runner.output("job", json.dumps(asdict(job)))


@steps.command()
def work() -> None:
    """Test, or tune until the night is done or the job's time is up."""
    if action_runner.text("task") == "test":
        _test()
        return
    root = _root()
    job = _job()
    try:
        run = _tune(root, job)
    except UseNotPushed:
        action_runner.output("paused", json.dumps(asdict(ci_schedule.with_its_run(root, job))))
        print("The held-out test begins once its use is pushed.")
        return
    except Interrupted as stop:
        if str(stop) != _TIME_CAP:
            raise
        _tell("This job's time is up. The next job goes on with the night.")
        return
    run_store = RunStore(root)
    if ci_schedule.needs_pull_request(run_store, run_store.find(run)):
        # Committing loads the plugin, so it is done here, away from the token.
        promote_run(root, Options(run=run), approve=True, within_run=True)


@steps.command()
def count() -> None:
    """Push the use of the held-out tasks, so that it counts even if the runner is lost."""
    action_runner.log_git_in()
    try:
        ci_schedule.push(_root(), _job())
    except GitFailed as failure:
        raise CheckFailed(
            "no held-out task was run, since their use could not be pushed "
            f"({one_line(str(failure), 500)}); let the job's token push wordopt/record"
        ) from None


def _is_free() -> bool:
    """Whether GitHub keeps the key from this job by design. A forgotten key still fails."""
    has_key = Access.from_environment().credential is not None
    if action_runner.is_from_fork() and has_key:
        raise BadInput(
            "this pull request is from a fork, whose code gets no credential, and this step has "
            "one; send forks no secrets, and keep a cloud's variables from them too"
        )
    if has_key or action_runner.flag("rehearse"):
        return False
    if action_runner.is_from_fork():
        who, how = "a fork", "read it, and push it to a branch of this repository"
    elif action_runner.is_from_dependabot():
        who, how = "Dependabot", "add the key to the repository's Dependabot secrets"
    else:
        return False
    message = (
        f"Nothing is measured, since GitHub gives {who} no key. Only the free checks run. "
        f"To measure this change, {how}."
    )
    print(f"::notice title=wordopt::{message}")
    action_runner.summarise(f"{message}\n")
    return True


def _test() -> None:
    is_free = _is_free()
    junit = action_runner.scratch("wordopt-junit.xml")
    action_runner.output("junit", junit)
    flags = [f"--against={action_runner.text('against')}", f"--junit={junit}"]
    flags.append(f"--markdown={os.environ['GITHUB_STEP_SUMMARY']}")
    for name in ("usd", "hours", "cells", "models", "jobs"):
        if action_runner.text(name):
            flags.append(f"--{name}={action_runner.text(name)}")
    if action_runner.flag("rehearse"):
        flags.append("--rehearse")
    if is_free:
        flags.append("--free")
    code = app(["-C", str(_root()), "test", *flags], standalone_mode=False)
    raise typer.Exit(code or 0)


def _tune(root: Path, job: ScheduledJob) -> str:
    if job.run and RunStore(root).find(job.run).done:
        return job.run
    flags: RunFlags = {"rehearse": job.rehearsal, "jobs": action_runner.count("jobs")}
    if job.run:
        # With no limit given, a resumed run keeps its own, and what it has spent.
        flags |= {"resume": True, "run": job.run}
    else:
        flags |= {
            "usd": action_runner.number("usd"),
            "hours": action_runner.text("hours") or None,
            "cells": action_runner.count("cells"),
            "models": action_runner.text("models") or None,
        }
    minutes = action_runner.number("minutes")
    if minutes is None:
        raise BadInput("the input minutes is empty; give the time that one job may tune for")
    with attending() as terminal:
        # Not --hours, which would end the search early to leave time for confirmation.
        seconds_left = job.began + 60 * minutes - time.time()
        timer = threading.Timer(seconds_left, terminal["cancel"].request, [_TIME_CAP])
        timer.start()
        try:
            flags |= {"progress": terminal["progress"], "cancel": terminal["cancel"]}
            options = replace(read_flags(flags), count_use_on=REMOTE)
            return run_tuning(root, options, SearchOptions()).run
        finally:
            timer.cancel()


@steps.command()
def end() -> None:
    """However the work went: push the record, open the pull request, and fill the cache."""
    root = _root()
    try:
        if action_runner.text("job"):
            action_runner.log_git_in()
            job, held = ci_schedule.end(root, _job())
            if lines := held_back_lines(held.commits, held.wording, REMOTE):
                _tell(" ".join([*lines, "To publish that too, set `include-unpushed: true`."]))
            _end_night(root, job)
    finally:
        ci_cache.pack(root, action_runner.scratch(CACHE))


def _end_night(root: Path, job: ScheduledJob) -> None:
    if job.run is None:
        return
    action_runner.output("run", job.run)
    report = write_reports(
        root, job.run, None, None, note=False, markdown=True, audience="repository"
    )
    action_runner.summarise(report.markdown or "")
    run_store = RunStore(root)
    run = run_store.find(job.run)
    if not (report.applied and ci_schedule.needs_pull_request(run_store, run)):
        return
    try:
        promotion = promote_run(
            root,
            Options(run=run.id),
            approve=True,
            pr=True,
            include_unpushed=job.include_unpushed,
            within_run=True,
        )
    finally:
        ci_schedule.push(root, job)
    if promotion.url:
        action_runner.output("url", promotion.url)
        _tell(f"Pull request: {promotion.url}")
    elif promotion.decision != "discard":
        raise CheckFailed(promotion.notes[-1])


def _tell(message: str) -> None:
    print(message)
    action_runner.summarise(message)


if __name__ == "__main__":
    main(steps)
