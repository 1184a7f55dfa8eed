"""The binary shows that it can jail a command here, before any cell depends on that."""

from pathlib import Path

from optimizer.checks.check_result import CheckResult
from optimizer.claude import jail
from optimizer.claude.job import Job, needs_jail
from optimizer.claude.loopback.probe import converse
from optimizer.claude.loopback.scripted_agent import scripted
from optimizer.files.english import counted
from optimizer.files.text import digest, one_line
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.rules import Step
from optimizer.workspace.workspace import Workspace

_NAME = "jail"
_HIDDEN = "no credential"
_TRIAL = Step(tool="Bash", input={"command": f'echo "${{ANTHROPIC_API_KEY:-{_HIDDEN}}}"'})


def check_jail(workspace: Workspace, binary: Path, *, reuse: bool) -> CheckResult:
    """With `reuse`, a binary that has passed before is not tried again."""
    needing = sum(needs_jail(workspace, task) for task in workspace.tasks.values())
    if not needing:
        return CheckResult(_NAME, "no task needs commands")
    tasks = counted(needing, "task")
    if obstacle := jail.obstacle():
        note = (
            f"Claude Code's jail is not available: {obstacle}. Until then, most commands are "
            f"denied in {tasks}, and a run that fails after a denial is not scored"
        )
        return CheckResult(_NAME, "not available", notes=[note])

    passed = Memo(Ledger(workspace.root), "jails", bool)
    build = digest(str(binary), binary.stat().st_mtime)
    failures = [] if reuse and passed.get(build) else _failures(binary)
    passed.put(build, not failures)
    return CheckResult(_NAME, f"commands run freely in {tasks}, with no network", failures)


def _failures(binary: Path) -> list[str]:
    job = Job(("Hello.",), "haiku", flags=("--allowedTools", "Bash"), jailed=True)
    transcript, _ = converse(binary, job, scripted([_TRIAL], 1, [], {}))
    if not transcript.calls:
        problem = transcript.stderr or "Claude Code ran no command"
    elif not transcript.calls[0].succeeded:
        problem = transcript.calls[0].result or "the command did not end"
    elif _HIDDEN not in str(transcript.calls[0].result):
        problem = "the command saw the credential"
    else:
        return []
    return [
        f"{binary} cannot jail a command here ({one_line(problem, 300)}); "
        "update Claude Code, set WORDOPT_SANDBOXES to a short path if it cannot make sockets, "
        f"or set {jail.SWITCH}=off to do without"
    ]
