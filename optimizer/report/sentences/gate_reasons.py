"""The gate's reasons for a decision, and what speaks against a wording."""

from collections.abc import Callable, Iterable
from typing import Any

from optimizer.files.text import one_line
from optimizer.report.endings import GateState
from optimizer.report.sentences.shortening import margin_text
from optimizer.report.sentences.skills import names
from optimizer.store.confirmation import ORDINARY
from optimizer.store.gate_evidence import Decided, GateCause, GateReason

SET_NAMES = {"reserve": "held-out", "run_set": "tuning"}
DECISIONS: dict[Decided, str] = {
    "auto": "may be applied without review",
    "preview": "needs a person's approval",
    "discard": "will not be applied",
}
"""What follows "The wording"."""
_GUARDED = {
    "positives": "requests that should use the plugin",
    "negatives": "requests that should not use the plugin",
    "hard positives": "hard requests that should use the plugin",
    "hard negatives": "hard requests that should not use the plugin",
    "model": "one model",
    ORDINARY: "ordinary requests",
}
# Each field is one of the reason's facts.
_CLAUSES: dict[GateCause, str] = {
    "no_edit": "no edit beat the current wording",
    "already_in_use": "the plugin has this wording already",
    "wording_changed": "the plugin's wording has changed since this edit was tested",
    "lint_fails": "the lint fails: {message}",
    "below_floor": "the confidence in a gain is below {floor:.2f}",
    "loss_too_likely": "the confidence that it loses less than {margin} is below {floor:.2f}",
    "ordinary_harmed": "it does worse on ordinary requests",
    "automatic_is_off": "automatic promotion is off",
    "below_threshold": "the confidence is below the threshold of {threshold:.2f}",
    "not_confirmed": "the verdict is {verdict}",
    "unproven": "it is unproven, so only a person may apply it",
    "edited": "it was edited after the search, so only a person may apply it",
    "edit_is_worse": "the edit does worse on the tuning tasks than the wording in use",
    "no_critic": "the critic could not run",
    "tasks_used_up": "the held-out tasks are used up",
    "rehearsal": "the evidence is a rehearsal",
    "rehearsal_in_place": "a rehearsal's wording is never written into files that are changed in "
    "place, where Claude would read it",
    "adds_command_or_link": "it adds a command or link: {added}",
    "relocked": "the tasks, checks or plugin have changed since it was measured",
    "checker_corrected": "the checker was corrected after confirmation",
    "unproven_models": "it is not confirmed on {models}",
    "record_not_fetched": "{message}",
    "tasks_were_seen": "{message}",
    "tests_undercounted": "another clone had used the held-out tasks, so this was not test {test}",
    "worse": "the verdict was worse",
    "lost_on_tuning_tasks": "it lost to the current wording on the tuning tasks",
    "harm": "it did more than 5 points worse on {guarded}",
    "harm_not_ruled_out": "the test ended before harm on {guarded} was ruled out",
    "own_tasks_worse": "your own {tasks} tasks got worse",
    "own_tasks_not_run": "only {run} of your own {own} {tasks} tasks could be run",
    "less_work_done": "fewer {tasks} tasks got done, {after:.0%} against {before:.0%}",
    "skills_harmed": "it harms {skills}",
    "skills_unsettled": "harm to {skills} was not ruled out",
    "got_worse": "it got worse on {guarded}",
    "less_done": "it gets less of the work done",
    "meets_threshold": "the confidence is at or above the threshold of {threshold:.2f}",
    "as_logged": "{message}",
}
_FACTS_IN_WORDS: dict[str, Callable[[Any], str]] = {
    "added": lambda texts: one_line(", ".join(texts)),
    "guarded": lambda name: _GUARDED.get(name, name),
    "margin": margin_text,
    "models": ", ".join,
    "skills": names,
    "tasks": lambda key: SET_NAMES[key],
}


def gate_reason(reason: GateReason) -> str:
    """A clause, with no capital and no full stop."""
    facts = {
        name: _FACTS_IN_WORDS[name](fact) if name in _FACTS_IN_WORDS else fact
        for name, fact in reason.facts.items()
    }
    clause = _CLAUSES[reason.cause].format_map(facts)
    if reason.other_result is None:
        return clause
    where = f" (on {', '.join(reason.other_result)})" if reason.other_result else ""
    return f"in another result for this wording{where}, {clause}"


def gate_reasons(reasons: Iterable[GateReason]) -> tuple[str, ...]:
    return tuple(map(gate_reason, reasons))


def gate_text(gate: GateState) -> str:
    decision = DECISIONS[gate.decision]
    if gate.applied:
        decision = "was approved" if gate.decision == "preview" else "was applied"
    return f"The wording {decision} ({'; '.join(gate_reasons(gate.reasons))})."
