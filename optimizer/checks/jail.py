"""Whether there is a jail for the tasks that need one, before any cell depends on that."""

from optimizer.checks.check_result import CheckResult
from optimizer.claude import jail
from optimizer.claude.job import needs_jail
from optimizer.files.english import counted
from optimizer.workspace.workspace import Workspace

_NAME = "jail"


def check_jail(workspace: Workspace) -> CheckResult:
    if jail.obstacle() is None:
        allowance = workspace.config.jail
        more = [f"{key} {', '.join(values)}" for key, values in allowance if values]
        allowed = f"; `jail` also allows: {'; '.join(more)}" if more else ""
        return CheckResult(_NAME, f"runs write only in their sandbox{allowed}")
    needing = sum(needs_jail(workspace, task) for task in workspace.tasks.values())
    if not needing:
        return CheckResult(_NAME, f"there is none: {jail.obstacle()}")
    tasks = counted(needing, "task")
    if not jail.is_off():
        return CheckResult(_NAME, "there is none", [jail.refusal(f"the commands of {tasks} run")])
    note = (
        f"{jail.SWITCH} is off, so most commands are denied in {tasks}, "
        "and a run that fails after a denial is not scored"
    )
    return CheckResult(_NAME, "it is off", notes=[note])
