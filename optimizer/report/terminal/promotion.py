"""The gate and the weekly report, for the terminal."""

from collections.abc import Mapping
from typing import Any

from optimizer.report.figures import confidence_text
from optimizer.report.results.review import Reverted, Reviewed, ReviewedPromotion
from optimizer.report.results.run import Monitored, Promotion, RunSummary
from optimizer.report.sentences.gate_reasons import DECISIONS
from optimizer.report.sentences.shortening import margin_text
from optimizer.report.terminal import run
from optimizer.report.terminal.basics import STYLES, View, line, table, warnings

_WEEK_COLUMNS = (
    *("text", "auto", "preview", "discard", "auto %"),
    *("applied", "reverted", "revert %"),
)


def decision(result: Promotion) -> View:
    state = "nothing was applied" if result.approved else "a dry run"
    if result.commit or result.applied:
        state = "applied"
    if result.unproven:
        state += "; edited, unproven" if result.edited else "; unproven"
    said = f"The wording {DECISIONS[result.decision]} ({state}):"
    if result.applied and result.decision == "preview":
        said = f"The wording was approved ({state}). It needed that, since:"
    yield line(said, f"bold {STYLES[result.decision]}")
    for reason in result.reasons:
        yield line(f"- {reason}")
    yield from warnings(*result.warnings)
    if result.applied and result.commit:
        yield f"Committed {result.commit[:12]} on {result.branch}."
    if result.backup:
        yield f"Changed in place. `wordopt revert` undoes it; the backup is in {result.backup}."
    yield from result.notes
    if result.url:
        yield f"Pull request: {result.url}"


def _scores(result: Promotion) -> list[str]:
    """For the details."""
    evidence = result.evidence
    was_tested = result.confirmation.opening > 0
    confidence = confidence_text(evidence.confidence) if was_tested else "not measured"
    if result.confirmation.weak_kinds:
        confidence += " in a gain on hard requests"
    elif was_tested and evidence.margin:
        confidence += f" that it loses less than {margin_text(evidence.margin)}"
    critic = "not run" if evidence.critic is None else f"{evidence.critic:.2f}"
    return [
        f"Confidence {confidence}, critic {critic}, threshold {result.threshold:.2f}.",
        *(f"Critic: {reason}" for reason in result.critique),
    ]


def promotion(result: Promotion) -> View:
    explanation = result.explanation
    assert explanation
    yield from run.lead(explanation)
    yield from run.wording_and_facts(
        explanation, result.candidate, result.before, result.after, _scores(result)
    )
    yield ""
    yield from decision(result)
    is_left_to_the_user = explanation.next.step in ("weigh_harm", "weigh_critic", "plan_for_real")
    if (
        is_left_to_the_user
        and result.decision != "discard"
        and not (result.approved or result.commit)
    ):
        yield "That is your decision: --approve would apply it."


def ending(result: RunSummary, promotion: Promotion | None) -> View:
    """What `tune` prints when it has finished."""
    details = _scores(promotion) if promotion and result.winner else []
    return run.outcome(result, more=_after_tuning(promotion), details=details)


def _after_tuning(result: Promotion | None) -> View:
    """The gate has nothing to add to a wording that was not confirmed."""
    if result and result.confirmation.verdict == "confirmed":
        yield ""
        yield from decision(result)
    elif result:
        yield from warnings(*result.warnings)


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
    yield from warnings(*report.warnings)


def _week_row(name: str, figures: Mapping[str, Any]) -> tuple[object, ...]:
    return (
        name,
        *figures["decisions"].values(),
        f"{figures['auto_rate']:.0%}",
        figures["promotions"],
        figures["reverts"],
        f"{figures['revert_rate']:.0%}",
    )


def reviewed(result: Reviewed) -> View:
    for each in result.reviewed:
        yield f"{each.run} {each.candidate}: {_fate(each)}."
        yield from each.notes
    yield f"{len(result.waiting)} waiting."


def _fate(promotion: ReviewedPromotion) -> str:
    if promotion.applied:
        return "applied in place" if promotion.backup else f"applied on {promotion.branch}"
    if promotion.rejected:
        return "rejected"
    if promotion.decision == "discard":
        return f"discarded: {promotion.reasons[0]}"
    return "skipped"


def reverted(result: Reverted) -> View:
    landed = f", by {result.commit[:12]} on {result.branch}" if result.commit else ""
    yield f"Reverted the promotion of run {result.run}{landed}."
    yield from result.notes
