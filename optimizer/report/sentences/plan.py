"""What a tuning run is expected to cost, and what it could show."""

import math
from dataclasses import replace

from optimizer.files.english import counted
from optimizer.measure.plan import Plan
from optimizer.report.figures import duration
from optimizer.report.sentences.models import models_line
from optimizer.report.sentences.shortening import margin_text
from optimizer.stats.power import WEAK_POWER

_A_RUN = "A run is one task in Claude Code."
_UNPROVEN = "No held-out test can be run, so the best wording will be unproven."


def plan_lines(plan: Plan, *, rehearsal: bool = False, kept: bool = False) -> list[str]:
    """In a `kept` workspace the limit decides the tasks, so no other verb is advised."""
    lines = [_likely_line(plan, rehearsal), _limit_line(plan, rehearsal)]
    if plan.stored_cells:
        stored = counted(plan.stored_cells, "stored run")
        lines.append(f"It reuses {stored} of the current wording, at no cost.")
    if plan.resolved and not rehearsal:
        lines.append(models_line(plan.resolved, plan.claude_code))
    if not plan.margin:
        lines.append(_room_line(plan))
    if kept and not plan.power:
        return [*lines, _UNPROVEN]
    if plan.reps and plan.margin:
        lines.append(_no_loss_line(plan, plan.margin, kept))
    elif plan.reps or not (plan.power or plan.margin):
        lines.append(_power_line(plan))
    if plan.note:
        lines.append(f"Note: {plan.note}.")
    return lines


def plan_changes(
    told: Plan, plan: Plan, *, rehearsal: bool = False, kept: bool = False
) -> list[str]:
    """The lines of `plan` that say something new. A price from more runs is no news in itself."""
    old = plan_lines(replace(told, priced_from=plan.priced_from), rehearsal=rehearsal, kept=kept)
    new = [line for line in plan_lines(plan, rehearsal=rehearsal, kept=kept) if line not in old]
    changes = " ".join(line.removeprefix("Plan: ") for line in new)
    changes = changes.replace(f" {_A_RUN}", "")
    return [f"The plan has changed: {changes[0].lower()}{changes[1:]}"] if changes else []


def drafting_lines(tasks: int, usd: float, rehearsal: bool) -> list[str]:
    """What comes before the plan, out of the same limit."""
    cost = "" if rehearsal else f", for about ${usd:.2f} of the limit. The costs below come on top"
    return [f"First it drafts {counted(tasks, 'task')}{cost}."] if tasks else []


def unproven_lines(usd_to_test: int | None) -> list[str]:
    advice = f"This limit pays for no held-out test of the result; --usd {usd_to_test} would."
    return [advice] if usd_to_test else []


def start_line(likely_usd: float, *, needs_limit: bool) -> str:
    if not needs_limit:
        return "To start, repeat this without --plan."
    usd = math.ceil(1.25 * likely_usd)
    return f"To start, give a limit in place of --plan, such as --usd {usd}."


def _cost(usd: float, hours: float, rehearsal: bool) -> str:
    dollars = "free, and about" if rehearsal else f"about ${usd:.2f} and"
    return f"{dollars} {duration(3600 * hours)}"


def _likely_line(plan: Plan, rehearsal: bool) -> str:
    source = "a guess, until some runs have been priced"
    if plan.priced_from:
        source = f"priced from {counted(plan.priced_from, 'run')}"
    cost = _cost(plan.likely_usd, plan.likely_hours, rehearsal)
    edits = counted(max(1, plan.likely_proposals), "edit")
    return f"Plan: {cost}, if the search ends after {edits} ({source})."


def _limit_line(plan: Plan, rehearsal: bool) -> str:
    then = "test the best wording" if plan.power else "compare the best with the current wording"
    if plan.search_cells is None:
        test = f" It takes {plan.confirm_cells} runs to {then}." if plan.reps else ""
        return f"The search has no limit; --usd sets one.{test} {_A_RUN}"
    test = f"{plan.confirm_cells} to {then}" if plan.reps else "none to test the best wording"
    cost = _cost(plan.cost_usd, plan.hours, rehearsal)
    return (
        f"The limit allows {plan.search_cells} runs to search, and {test}: "
        f"{cost} if all are used. {_A_RUN}"
    )


def _power_line(plan: Plan) -> str:
    if not plan.power:
        return _UNPROVEN
    where = f" on {plan.weak_tasks} hard requests" if plan.weak_tasks else ""
    if plan.smallest_gain is None or plan.power < WEAK_POWER:
        return (
            f"The held-out test{where} would prove a true gain of 20 points only "
            f"{plan.power:.0%} of the time."
        )
    return (
        f"If the pass rate{where} truly rises by {100 * plan.smallest_gain:.0f} points, the "
        "held-out test proves a gain four times in five."
    )


def _no_loss_line(plan: Plan, margin: float, kept: bool) -> str:
    line = (
        f"If a shorter wording is just as good, the held-out test rules out a loss of "
        f"{margin_text(margin)} in the pass rate {plan.power:.0%} of the time."
    )
    if kept or plan.power >= WEAK_POWER or not plan.tasks_lacking:
        return line
    return (
        f"{line} It has too few tasks: `wordopt draft --pairs 0 --reserve-pairs "
        f"{(plan.tasks_lacking + 1) // 2}` writes more, and a wider --margin needs fewer."
    )


def _room_line(plan: Plan) -> str:
    if plan.room is None:
        return "The current wording has not been measured, so the room to improve is unknown."
    line = (
        f"The current wording scores {plan.baseline_score:.0%} on {plan.baseline_tasks} tuning "
        f"tasks, which leaves {100 * plan.room:.0f} points to gain"
    )
    is_tested_whole = plan.reps and not plan.weak_tasks
    if is_tested_whole and plan.smallest_gain is not None and plan.room < plan.smallest_gain:
        return f"{line}: less than the held-out test can reliably prove."
    return f"{line}."
