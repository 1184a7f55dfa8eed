"""Whether the checker measures what is tuned.

Only rules that ask for nothing but a call are judged. Any other may follow from any wording.
"""

from collections.abc import Sequence

from optimizer.checker.rules import Reading, apply
from optimizer.checker.selftest import acted_out
from optimizer.checks.check_result import CheckResult
from optimizer.plugin.surfaces.kinds.body import Body
from optimizer.workspace.acting_rule import behind_commands
from optimizer.workspace.callees import Callee, calling
from optimizer.workspace.rule_text import described
from optimizer.workspace.rules import Rule
from optimizer.workspace.workspace import CHECKER, Workspace


def agreement(workspace: Workspace) -> CheckResult:
    summary = f"acting is when Claude {described(workspace.checker.act)}"
    tasks = list(workspace.tasks.values())
    rules = [workspace.act(task) for task in tasks]
    rules += [calling(siblings) for siblings in map(workspace.siblings, tasks) if siblings]
    rules = list({rule.model_dump_json(): rule for rule in rules}.values())
    only_calls = all(rule.asks_only_for_a_call for rule in rules)
    if not rules or not only_calls or any(map(workspace.quality, tasks)):
        return CheckResult("checker", summary)

    surfaces = workspace.plugin.surfaces
    owners = {name: workspace.callees.owner(surfaces[name]) for name in workspace.baseline}
    # A note or a body can send Claude to anything, and a description only to its owner.
    describing = {
        name: owner for name, owner in owners.items() if owner and surfaces[name].kind != Body.name
    }
    idle = {
        name: owner
        for name, owner in describing.items()
        if not any(_counts(workspace, rule, owner) for rule in rules)
    }
    failures: list[str] = []
    warnings: list[str] = []
    if idle:
        line = (
            f"{', '.join(idle)}: tuned, but no task's result depends on whether Claude "
            f"{described(calling(idle.values()))}; add that to `act` in {CHECKER}, "
            "or to a task's `expect_call`"
        )
        # Beside one that is counted, a sibling may be tuned so that it takes no tasks from it.
        (failures if idle == describing else warnings).append(line)
    elif len(describing) == len(owners) and (extras := _untuned_extras(workspace)):
        relying = [each for each in tasks if workspace.act(each) is workspace.checker.act]
        line = (
            f"{CHECKER}: also counts as acting that Claude {described(calling(extras))}, "
            "which no tuned text describes; remove that from `act`, or if it is meant, "
            "give the tasks that should use it an `expect_call`"
        )
        if any(task.positive for task in relying):
            failures.append(line)
    return CheckResult("checker", summary, failures, warnings)


def _untuned_extras(workspace: Workspace) -> Sequence[Callee]:
    """A surface that is held still with `tune: false` shows that its owner is meant to count."""
    callees = workspace.callees
    declared = set(map(callees.owner, workspace.plugin.surfaces.values()))
    declared.update(behind_commands(workspace.plugin))
    others = [callee for callee in callees.own if callee not in declared]
    return [callee for callee in others if _counts(workspace, workspace.checker.act, callee)]


def _counts(workspace: Workspace, rule: Rule, callee: Callee) -> bool:
    callees = workspace.callees
    if callee.name.endswith("*"):  # A server's instructions speak for each of its tools.
        named = [each.name for each in callees.named_in(rule) if each.kind == "mcp"]
        if any(name.startswith(callee.name[:-1]) for name in named):
            return True
    any_task = next(iter(workspace.tasks.values()))
    run = acted_out(workspace, any_task, [callees.step(callee)])
    reading = Reading(run, workspace.plugin.skill_names, {}, agent_names=callees.agent_names)
    return bool(apply(rule, reading).holds)
