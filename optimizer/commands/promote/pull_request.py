"""Push a promotion's branch, and open one pull request for it."""

import shlex
from dataclasses import replace
from pathlib import Path

from markdown_it import MarkdownIt

from optimizer.commands.promote.github import GhFailed, GhNotReady, GitHub
from optimizer.commands.shared.landing_journal import checked_out
from optimizer.errors import BadInput, CheckFailed
from optimizer.files.git import GitFailed, Repo
from optimizer.files.text import one_line, write_atomically
from optimizer.report.results.run import Promotion
from optimizer.report.sentences.held_back import unpushed_commits
from optimizer.report.write_files import write_reports
from optimizer.store.audit_entries import AppliedEntry, promotions_of, pull_request_of
from optimizer.store.audit_log import SANDBOX, Audit
from optimizer.store.remote_history import RemoteHistory
from optimizer.store.run_store import RunStore

MAX_BODY_BYTES = 65_000
"""GitHub takes 65,536 characters."""
_LEFT_OUT = "*Too long for a pull request. `wordopt report --markdown` has this part.*"


def remote_of(repo: Repo) -> str:
    """Where `git push` would go from the checked-out branch."""
    remotes = repo.line("remote").split()
    branch = checked_out(repo)
    settings = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    wanted = [*(repo.maybe("config", setting) for setting in settings), "origin"]
    if len(remotes) == 1:
        return remotes[0]
    for name in wanted:
        if name and name in remotes:
            return name
    if remotes:
        fix = f"choose one with `git config remote.pushDefault {remotes[0]}`"
        raise BadInput(f"{repo.folder}: has several remotes for a pull request; {fix}")
    raise BadInput(
        f"{repo.folder}: has no remote to open a pull request on; "
        "add one with `git remote add origin URL`, or leave out --pr"
    )


def fetch_branches(repo: Repo, remote: str, promotions: list[AppliedEntry]) -> None:
    """What another clone has pushed is used, since a second commit would be a second request."""
    for promotion in promotions:
        ref = f"refs/heads/{promotion.branch}"
        if promotion.branch.startswith(SANDBOX) and not repo.resolve(ref):
            repo.maybe("fetch", "--quiet", "--no-tags", "--", remote, f"{ref}:{ref}")


def opened_before(audit: Audit, promotion: Promotion) -> Promotion | None:
    entries = audit.entries()
    for earlier in promotions_of(entries, promotion.run, promotion.candidate):
        if url := pull_request_of(entries, earlier.commit):
            note = "Its pull request was opened before."
            commit = earlier.commit
            return replace(promotion, commit=commit, branch=earlier.branch, url=url, notes=[note])
    return None


def history_of(repo: Repo, remote: str) -> RemoteHistory:
    try:
        return RemoteHistory(repo, remote)
    except GitFailed as failure:
        raise CheckFailed(
            f"{remote} did not answer ({one_line(str(failure), 500)}); "
            "repeat this command when `git push` works"
        ) from None


def require_nothing_unpushed(
    history: RemoteHistory, promotion: Promotion, earlier: list[AppliedEntry]
) -> None:
    """The branch to be pushed is that of an earlier promotion, or else a new one on HEAD."""
    repo = history.repo
    branch = next((each.branch for each in earlier if repo.resolve(each.branch)), None)
    tip = repo.resolve(f"refs/heads/{branch}" if branch else "HEAD")
    if tip is None or (branch and not branch.startswith(SANDBOX)):
        return  # Neither can become a pull request, and each has its own error.
    made = {each.commit for each in earlier}
    if commits := [commit for commit in history.lacks([tip]) if commit not in made]:
        elsewhere = f"delete {branch} and " if branch else ""
        raise CheckFailed(
            "nothing was pushed, since the pull request would publish "
            f"{unpushed_commits(commits, history.name)}; push your work first, or {elsewhere}"
            f"repeat this on a branch that {history.name} has, or add --include-unpushed",
            **{**promotion.as_json(), "url": None, "unpushed": commits},
        )


def open_pull_request(
    history: RemoteHistory, run_store: RunStore, promotion: Promotion
) -> Promotion:
    """The promotion has its commit. Without a working `gh`, a note says what to run."""
    repo, remote = history.repo, history.name
    branch = promotion.branch
    assert branch and promotion.commit
    facts = {**promotion.as_json(), "url": None}
    if not branch.startswith(SANDBOX):
        raise CheckFailed(
            f"it was committed straight on {branch}, so it has no branch of its own for a pull "
            f"request; push {branch} yourself",
            **facts,
        )
    base = _base(repo, remote)
    notes = list(promotion.notes)
    try:
        history.push(f"refs/heads/{branch}")
    except GitFailed as failure:
        raise CheckFailed(
            f"the wording is on {branch}, which could not be pushed to {remote} "
            f"({one_line(str(failure), 500)}); repeat this command when `git push` works",
            **facts,
        ) from None
    notes.append(f"Pushed {branch} to {remote}.")

    github = GitHub(repo, remote)
    flags = _flags(repo, promotion, base, _write_body(run_store, promotion.run))
    try:
        url = github.find(branch, "all") or github.create(flags)
    except GhFailed as failure:
        command = f"cd {shlex.quote(str(repo.folder))} && {shlex.join(github.creation(flags))}"
        advice = f"{failure}, so no pull request was opened. To open it: {command}"
        if isinstance(failure, GhNotReady):
            return replace(promotion, notes=[*notes, advice])
        raise CheckFailed(f"{branch} is pushed, but {advice}", **facts) from None
    Audit(run_store.record).append(
        "pull request", **promotion.subject, promotion=promotion.commit, url=url
    )
    return replace(promotion, url=url, notes=notes)


def _base(repo: Repo, remote: str) -> str | None:
    """The checked-out branch, if the remote has it. None stands for the remote's default."""
    branch = checked_out(repo)
    if branch is None or branch.startswith(SANDBOX):
        return None
    return branch if repo.resolve(f"refs/remotes/{remote}/{branch}") else None


def _flags(repo: Repo, promotion: Promotion, base: str | None, body: Path) -> list[str]:
    title = repo.line("log", "-1", "--no-show-signature", "--format=%s", str(promotion.commit))
    flags = ["--head", str(promotion.branch)]
    if base:
        flags += ["--base", base]
    if promotion.rehearsal:
        title = f"Rehearsal, do not merge: {title}"
        flags.append("--draft")
    return [*flags, "--title", title, "--body-file", str(body)]


def _write_body(run_store: RunStore, run: str) -> Path:
    report = write_reports(
        run_store.root, run, None, None, note=False, markdown=True, audience="repository"
    )
    path = (run_store.ledger.folder / run / "pull-request.md").resolve()
    write_atomically(path, shortened(report.markdown or "", MAX_BODY_BYTES))
    return path


def shortened(markdown: str, most_bytes: int) -> str:
    """Whole blocks go, the longest first, so that no code fence is left open."""
    lines = markdown.split("\n")
    spans = [token.map for token in MarkdownIt().parse(markdown) if token.level == 0 and token.map]
    blocks = ["\n".join(lines[start:end]).rstrip("\n") for start, end in spans]
    longest_first = sorted(range(len(blocks)), key=lambda index: -len(blocks[index].encode()))
    for index in longest_first:
        if len(markdown.encode()) <= most_bytes:
            return markdown
        blocks[index] = _LEFT_OUT
        markdown = "\n\n".join(blocks) + "\n"
    return markdown if len(markdown.encode()) <= most_bytes else f"{_LEFT_OUT}\n"
