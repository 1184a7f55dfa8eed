"""What a tuning run is expected to cost, and what it could show."""

from optimizer.files.english import counted
from optimizer.measure.plan import Plan
from optimizer.report.figures import duration
from optimizer.report.sentences.models import models_line


def plan_lines(plan: Plan, *, rehearsal: bool = False) -> list[str]:
    search = f"{plan.search_cells} runs to search"
    if plan.search_cells is None:
        search = "no limit on the search"
    confirm = "no confirmation"
    if plan.reps and plan.sequential:
        confirm = f"{plan.confirm_cells} held back to confirm, by a test that may end sooner"
    elif plan.reps:
        confirm = f"{plan.confirm_cells} to confirm at {counted(plan.reps, 'repeat')}"
    dollars = "free, and about" if rehearsal else f"about ${plan.cost_usd:.2f} and"
    source = "a guess until some have run"
    if plan.priced_from:
        source = f"priced from {counted(plan.priced_from, 'run')}"
    lines = [f"Plan: {search}, {confirm}; {dollars} {duration(3600 * plan.hours)} ({source})."]
    if plan.resolved and not rehearsal:
        lines.append(models_line(plan.resolved, plan.claude_code))
    if plan.proposer_calls:
        calls = f"The search includes about {counted(plan.proposer_calls, 'call')} to the proposer"
        paid = plan.proposer_usd and not rehearsal
        lines.append(f"{calls}, for ${plan.proposer_usd:.2f}." if paid else f"{calls}.")
    lines.append(_room_line(plan))
    power = f"The held-out tasks' chance to confirm a 20-point gain is {plan.power:.0%}"
    if plan.smallest_gain is None:
        lines.append(f"{power}, and they cannot reliably confirm any gain.")
    else:
        lines.append(f"{power}, and 80% for {100 * plan.smallest_gain:.0f} points.")
    if plan.note:
        lines.append(f"Note: {plan.note}.")
    return lines


def _room_line(plan: Plan) -> str:
    if plan.room is None:
        return "The current wording has not been measured, so the room to improve is unknown."
    line = (
        f"The current wording scores {plan.baseline_score:.0%} on {plan.baseline_tasks} tuning "
        f"tasks, which leaves {100 * plan.room:.0f} points to gain"
    )
    if plan.smallest_gain is not None and plan.room < plan.smallest_gain:
        return f"{line}: less than the held-out tasks can reliably confirm."
    return f"{line}."
