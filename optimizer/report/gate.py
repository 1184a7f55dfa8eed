"""The gate and the weekly report, for the terminal."""

from collections.abc import Mapping
from typing import Any

from optimizer.report.facts import Monitored, Promotion
from optimizer.report.plain import confidence_text
from optimizer.report.terminal import STYLES, View, banner, confirmation, diff, line, table

_WEEK_COLUMNS = (
    *("surface", "auto", "preview", "discard", "auto %"),
    *("applied", "reverted", "revert %"),
)


def decision(result: Promotion) -> View:
    evidence = result.evidence
    state = "applied" if result.commit else "a dry run"
    yield line(f"Gate: {result.decision} ({state})", f"bold {STYLES[result.decision]}")
    reserve = confidence_text(evidence.confidence)
    critic = "not run" if evidence.critic is None else f"{evidence.critic:.2f}"
    yield line(f"Reserve {reserve}, critic {critic}, threshold {result.threshold:.2f}.")
    for reason in result.reasons:
        yield line(f"- {reason}")
    for reason in result.critique:
        yield line(f"Critic: {reason}")
    for warning in result.warnings:
        yield line(f"Warning: {warning}.", "yellow")
    if result.applied and result.commit:
        yield f"Committed {result.commit[:12]} on {result.branch}."
    yield from result.notes
    if result.url:
        yield f"Pull request: {result.url}"


def promotion(result: Promotion) -> View:
    yield from banner(result.rehearsal)
    yield line(f"Run {result.run}, candidate {result.candidate}.")
    yield from diff(result.before, result.after)
    yield ""
    yield from confirmation(result.confirmation)
    yield ""
    yield from decision(result)


def week(report: Monitored) -> View:
    weeks = {**report.surfaces, "all": vars(report)}
    yield line("The last 7 days", "bold")
    yield table(*_WEEK_COLUMNS, rows=[_week_row(name, each) for name, each in weeks.items()])
    if report.rehearsals:
        yield f"Rehearsed decisions are not counted ({report.rehearsals})."

    yield line("\nWhat each threshold would have let through, of all decisions", "bold")
    risks = [(f"{risk['threshold']:.2f}", risk["auto"], risk["regretted"]) for risk in report.risk]
    yield table("threshold", "automatic", "later reverted or rejected", rows=risks)

    step = report.ramp
    if step["to"] == step["from"]:
        verb = "stays at"
    elif step["moved"]:
        verb = "has moved to"
    else:
        verb = "would, with --ramp, move to"
    yield line(f"\nThe threshold {verb} {step['to']:.2f}: {step['reason']}.")
    for warning in report.warnings:
        yield line(f"Warning: {warning}.", "yellow")


def _week_row(name: str, figures: Mapping[str, Any]) -> tuple[object, ...]:
    return (
        name,
        *figures["decisions"].values(),
        f"{figures['auto_rate']:.0%}",
        figures["promotions"],
        figures["reverts"],
        f"{figures['revert_rate']:.0%}",
    )
