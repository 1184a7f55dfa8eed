"""Which stored verdicts a correction to the checker could change.

The lock covers the user's rules and not this code, so it still holds after a correction. A stored
verdict names the corrections that it was graded with, and is regraded if they are not today's.
"""

from collections.abc import Iterable, Sequence

from optimizer.plugin.hooks import declared_hooks
from optimizer.workspace.rules import Rule
from optimizer.workspace.task import Task
from optimizer.workspace.workspace import Workspace

CONTENTS_READ = "only contents count as read"
WHOLE_REPLY = "the judge sees all that was said"
OTHER_CALLEES = "a task may expect a sibling, an agent or a rival"
OWN_REFUSAL = "a hook's refusal is no denial"


def corrections(workspace: Workspace) -> list[str]:
    """Those that bear on whether any cell of the workspace passes."""
    rules = [workspace.checker.act, workspace.checker.quality]
    for task in workspace.scenarios.values():
        rules += [task.act, task.quality]
    return _bearing_on(workspace, rules, workspace.scenarios.values())


def cell_corrections(workspace: Workspace, task: Task) -> list[str]:
    """Those that bear on anything in a verdict of this task."""
    scored = [workspace.act(task), workspace.quality(task)]
    unscored = [task.done, *workspace.checker.noted.values()]
    return _bearing_on(workspace, [*scored, *unscored], [task])


def _bearing_on(
    workspace: Workspace, rules: Sequence[Rule | None], tasks: Iterable[Task]
) -> list[str]:
    parts = [part for rule in rules if rule for part in rule.walk()]
    found = []
    if any(part.read for part in parts):
        found.append(CONTENTS_READ)
    if workspace.checker.offer or any(part.judge for part in parts):
        found.append(WHOLE_REPLY)
    own = workspace.plugin.skill_names
    skills = [name for part in parts for name in part.skill]
    expecting = [each for each in tasks if each.expect_skill]
    skills += [name for each in expecting for name in each.expected]
    if any(name not in own for name in skills) or any(map(workspace.siblings, expecting)):
        found.append(OTHER_CALLEES)
    asks_for_more = not all(rule.asks_only_for_a_call for rule in rules if rule)
    if asks_for_more and any(h.event == "PreToolUse" for h in declared_hooks(workspace.plugin)):
        found.append(OWN_REFUSAL)
    return found
