"""Each candidate as one commit that changes only `surfaces/`, on its parent's commit."""

from collections.abc import Sequence

from optimizer.files.git import Repo
from optimizer.files.text import one_line
from optimizer.store.models import Candidate, Run
from optimizer.workspace.surfaces_folder import mirror_files


def candidate_ref(run: str, candidate: str) -> str:
    return f"refs/wordopt/{run}/{candidate}"


def branch_ref(run: str) -> str:
    return f"refs/heads/wordopt/{run}"


def _message(run: Run, candidate: Candidate) -> str:
    standing = candidate.standing
    why = one_line(candidate.why, 2000)
    subject = one_line(f"{candidate.id}: {why}", 72)
    score = "none" if standing.score is None else f"{standing.score:.3f}"
    if candidate.parent and standing.score is not None:
        score += " (estimated; a task that it did not run counts as for its parent)"
    trailers = {
        "Proposer": candidate.proposer,
        "Score": score,
        "Cells": standing.cells,
        "Verdict": standing.verdict,
        "Passed": "unknown"
        if standing.passes is None
        else f"{standing.passes} of {standing.cells}",
        "Run": run.id,
        "Backend": "rehearsal (a stand-in model; no evidence about Claude)"
        if run.rehearsal
        else run.backend,
    }
    body = [] if subject.endswith(why) else [f"Why: {why}"]
    footer = "".join(f"{key}: {value}\n" for key, value in trailers.items())
    return "\n\n".join([subject, *body, footer])


def commit_candidate(
    repo: Repo, run: Run, candidates: Sequence[Candidate], number: int
) -> list[Candidate]:
    """Commit a candidate, and first any ancestor that has no commit. Gives all those."""
    line: list[Candidate] = []
    current: Candidate | None = candidates[number]
    while current and not current.commit:
        line.insert(0, current)
        current = None if current.parent_number is None else candidates[current.parent_number]
    parent = current.commit if current else repo.resolve("HEAD")
    for candidate in line:
        parent = candidate.commit = repo.commit(
            parent, mirror_files(candidate.wording), _message(run, candidate)
        )
    return line


def point_refs(repo: Repo, run: Run, candidates: Sequence[Candidate]) -> None:
    """Give these candidates their refs, and put the run's branch on the best."""
    refs = {candidate_ref(run.id, c.id): c.commit for c in candidates if c.commit}
    best = {branch_ref(run.id): c.commit for c in candidates if c.commit and c.id == run.best}
    repo.point(refs if best and checked_out(repo, run.id) else refs | best)


def checked_out(repo: Repo, run: str) -> bool:
    """Moving such a branch would change what the user's working tree is compared with."""
    return f"branch {branch_ref(run)}" in repo.line("worktree", "list", "--porcelain").splitlines()
