"""The words of a run's verdict, told once for the terminal, the reports and the commit."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from optimizer.files.english import counted
from optimizer.files.text import one_line
from optimizer.report.endings import Ending, RunContext, ending_of, tested_ending
from optimizer.report.figures import cost
from optimizer.report.sentences import counts, evidence, shortening, skills, weak_kinds
from optimizer.report.sentences.gate_reasons import gate_reason
from optimizer.report.sentences.harm import Caution
from optimizer.report.sentences.how_sure import how_sure
from optimizer.report.sentences.next_step import NextStep, lacking, more_money, next_step
from optimizer.report.sentences.rehearsal import REHEARSAL
from optimizer.report.sentences.stop_reasons import stop_reason
from optimizer.report.table_rows import MeasuredRows, measured
from optimizer.stats.signs_of_harm import harmed_skills
from optimizer.store.confirmation import Confirmation, SkillChange
from optimizer.store.models import BASELINE
from optimizer.store.run_store import StoredRun

Tone = Literal["good", "bad", "warning", "neutral"]
_REASON_WIDTH = 300
_UNFINISHED: tuple[Ending, ...] = ("running", "interrupted", "provider_stopped", "out_of_money")
_SHIPPED: tuple[Ending, ...] = ("held", "on_branch", "applied", "reverted", "rejected")

# The title, its tone, and what the run's wording is called.
_WORDS: dict[Ending, tuple[str, Tone, str]] = {
    "running": ("Still running", "neutral", "Best wording so far"),
    "interrupted": ("Interrupted", "warning", "Best wording so far"),
    "provider_stopped": ("Stopped by the provider", "warning", "Best wording so far"),
    "out_of_money": ("Out of money", "warning", "Best wording so far"),
    "measured": ("Measured", "neutral", "Measured wording"),
    "already_good": ("Already good", "good", "Current wording"),
    "never_called": ("Never called at all", "bad", "Wording that was tried"),
    "no_gain": ("Nothing better found", "neutral", "Current wording"),
    "untested": ("Not tested yet", "neutral", "Best wording, untested"),
    "too_few_tasks": ("Too few tasks to tell", "warning", "Unproven wording"),
    "tasks_used_up": ("The held-out tasks are used up", "warning", "Unproven wording"),
    "refused": ("No better", "warning", "Refused wording"),
    "inconclusive": ("Not proven", "warning", "Unproven wording"),
    "worse": ("Worse", "bad", "Refused wording"),
    "confirmed": ("Better", "good", "New wording"),
    "held": ("Better, but held back", "warning", "New wording"),
    "on_branch": ("Better, and waiting on a branch", "good", "New wording"),
    "applied": ("Better, and applied", "good", "New wording"),
    "reverted": ("Reverted", "neutral", "Reverted wording"),
    "rejected": ("Rejected in review", "neutral", "Rejected wording"),
}


@dataclass(frozen=True)
class Explanation:
    """Each text is whole sentences with no markup, unless it says otherwise."""

    ending: Ending
    tone: Tone
    title: str
    """Such as "Better". Only `headline` says if it was a rehearsal."""
    how_sure: str
    """One plain sentence, to stand beside the headline. Empty if nothing was tested."""
    lead: str
    """What was measured, and what that means."""
    doubts: list[Caution]
    """Bad news that must be read beside the lead."""
    next: NextStep
    search: str
    """Why the search stopped, and whether more money would help. It may be empty."""
    certainty: str
    """For the details: the gain, its bounds and the confidence. Empty without a held-out test."""
    details: list[str]
    measured: MeasuredRows | None
    wording_label: str
    """A heading for the run's wording, such as "Refused wording"."""
    rehearsal: str
    """The warning to show first. Empty for a real run."""
    run: str
    plugin: str
    """Empty if it is not known."""
    models: str
    date: str
    cost: str
    """Such as "$4.20, 310 runs, 25 min"."""
    skills: dict[str, SkillChange] = field(default_factory=dict)

    @property
    def headline(self) -> str:
        return f"{self.title} (in a rehearsal)." if self.rehearsal else f"{self.title}."

    @property
    def account(self) -> str:
        """What follows the headline."""
        return f"{self.how_sure} {self.lead}".strip()

    @property
    def cautions(self) -> list[str]:
        return [doubt.text for doubt in self.doubts]

    @property
    def about(self) -> str:
        """The plugin, models, date and cost, as one line."""
        subject = f"Plugin {self.plugin}, on" if self.plugin else "On"
        return f"{subject} {self.models}, {self.date}: {self.cost}."


def explain(stored_run: StoredRun, context: RunContext) -> Explanation:
    run = stored_run.run
    ending = ending_of(stored_run, context)
    tested = tested_ending(stored_run) if ending in _SHIPPED else ending
    result = run.confirmation if run.done else None
    cautions = evidence.cautions(result, context.harms) if result else []
    title, tone, label = _words(stored_run, ending, tested, has_cautions=bool(cautions))
    each_skill = result.skills if result else {}
    harmed = harmed_skills(result, context.harms)
    if harmed and title.startswith("Better"):
        title, tone = f"Better overall, but it harms {skills.names(harmed)}", "bad"
    elif harmed and run.request.margin and tone != "neutral":
        title, tone = f"Shorter, but it harms {skills.names(harmed)}", "bad"
    if result and result.weak_kinds:
        title = re.sub("^Better( overall)?", "Better on hard requests", title)
        if ending == "refused" and result.harms_ordinary:
            title, tone = "Worse on ordinary requests", "bad"
    fate = _fate(ending, context)
    lead = [
        skills.harmed_sentences(each_skill),
        shortening.saving(stored_run),
        *_findings(stored_run, tested),
        _mixed_in(stored_run, result),
    ]
    # The figures are then of a wording that the plugin does not have.
    lead = [fate, *lead] if ending in ("reverted", "rejected") else [*lead, fate]
    more = more_money(stored_run, tested, kept=context.kept_tune is not None)
    return Explanation(
        ending=ending,
        tone=tone,
        title=title,
        how_sure=how_sure(result),
        lead=" ".join(filter(None, lead)),
        doubts=cautions,
        next=next_step(stored_run, ending, context),
        search=" ".join(filter(None, [_search(stored_run), more])),
        certainty=evidence.certainty(result) if result else "",
        details=evidence.lines(stored_run, result),
        measured=measured(result) if result else None,
        wording_label="Current wording" if stored_run.best.id == BASELINE else label,
        rehearsal=REHEARSAL if run.rehearsal else "",
        run=run.id,
        plugin=run.plugin,
        models=_models(stored_run),
        date=datetime.fromtimestamp(run.started).strftime("%Y-%m-%d"),
        cost=cost(stored_run),
        skills=each_skill,
    )


def as_of_its_result(stored_run: StoredRun) -> StoredRun:
    """The gate weighs a run's latest result, even if another test has been begun since."""
    if stored_run.run.done:
        return stored_run
    state = replace(stored_run.run.state, phase="done", stop=stored_run.run.state.search_end)
    return replace(stored_run, run=replace(stored_run.run, state=state))


def _words(
    stored_run: StoredRun, ending: Ending, tested: Ending, *, has_cautions: bool
) -> tuple[str, Tone, str]:
    title, tone, label = _WORDS[ending]
    if stored_run.run.request.margin:
        title = shortening.TITLES.get(ending, title)
    stop = stored_run.run.state.stop
    if ending == "out_of_money":
        title = f"Out of {lacking(stored_run.run)}"
    elif ending == "interrupted" and stop and stop.cause == "error":
        title = "Stopped by an error"
    elif ending in ("on_branch", "applied") and tested != "confirmed":
        where = "applied" if ending == "applied" else "waiting on a branch"
        return f"Not proven, but {where}", "warning", "Unproven wording"
    elif tone == "good" and has_cautions:
        return re.sub("^Better|no worse", r"\g<0> overall", title), "warning", label
    return title, tone, label


def _findings(stored_run: StoredRun, tested: Ending) -> list[str]:
    run = stored_run.run
    result = run.confirmation
    compared = counts.tested(run, result) if result else ""
    if tested in _UNFINISHED:
        so_far = counts.best_so_far(stored_run) if run.kind == "tune" else ""
        return [_where_it_stands(stored_run, tested), so_far]
    if run.request.margin and (meaning := shortening.meaning(result, run.request.margin, tested)):
        return [compared or counts.best_so_far(stored_run), meaning]
    match tested:
        case "measured":
            return [counts.on_the_grid(stored_run)]
        case "never_called":
            return [counts.never_called(stored_run)]
        case "already_good":
            return [counts.current_wording(stored_run), "That leaves too little to improve."]
        case "no_gain":
            return [counts.current_wording(stored_run), "No edit did better."]
        case "untested":
            return [counts.best_so_far(stored_run), "Only held-out tasks can show a real gain."]
        case "too_few_tasks":
            return [
                compared or counts.best_so_far(stored_run),
                "There are too few held-out tasks to show that this carries over.",
            ]
        case "tasks_used_up":
            return [compared, "The held-out tasks allow three tests, and have had them all."]
        case "refused" if result and result.harms_ordinary:
            return [compared, "It loses on ordinary requests, so the edit is refused."]
        case "refused":
            return [compared, "That is no gain, so the edit is refused."]
        case "worse":
            return [compared, "The edit does harm, so it is refused."]
    return [compared]


def _mixed_in(stored_run: StoredRun, result: Confirmation | None) -> str:
    """Of the tasks that the lead's counts are from, unless it gives the hard ones apart."""
    if result.weak_kinds if result else not stored_run.baseline.standing.cells:
        return ""
    tasks = "reserve" if result and result.opening else "run_set"
    return weak_kinds.mixed_in(weak_kinds.hard_tasks(stored_run.run), tasks)


def _where_it_stands(stored_run: StoredRun, ending: Ending) -> str:
    run = stored_run.run
    stages = {
        "starting": "checking the workspace",
        "grid": "measuring",
        "search": "searching",
        "confirm": "testing a wording",
    }
    if run.done and run.best == BASELINE:
        if run.request.margin:
            return "The limit came before any shorter wording had held its score."
        return "The limit came before any edit had done better."
    if run.done:
        return "The limit left too little to test the best wording."
    stage = stages[run.state.phase]
    if ending == "running":
        return f"It is {stage}."
    stop = run.state.stop
    if stop is None:
        return f"It was cut off while {stage}."
    if stop.cause == "interrupted":
        return f"It was stopped while {stage}."
    reason = one_line(stop_reason(stop), _REASON_WIDTH).rstrip(".")
    return f"It stopped while {stage}: {reason}."


def _fate(ending: Ending, context: RunContext) -> str:
    """What has become of the wording since it was tested."""
    gate = context.gate
    if ending == "applied":
        if context.in_use:
            return "The plugin has this wording now."
        return "It was applied, though the plugin's files hold another wording now."
    if ending == "on_branch" and gate:
        return f"It is committed on the branch {gate.branch}."
    if ending == "held" and gate:
        return f"It will not be applied: {gate_reason(gate.reasons[0])}."
    if ending == "reverted" and context.in_use:
        return "It was promoted and then reverted, but the plugin's files still hold it."
    if ending == "reverted":
        return "It was promoted, and that has been undone."
    if ending == "rejected":
        return "It was turned down in review, so the plugin keeps its wording."
    return ""


def _search(stored_run: StoredRun) -> str:
    end = stored_run.run.state.search_end
    if end is None:
        return ""
    tried = len(stored_run.searched) - 1
    when = f"after {counted(tried, 'edit')}" if tried else "before any edit"
    return f"The search stopped {when}: {stop_reason(end)}."


def _models(stored_run: StoredRun) -> str:
    run = stored_run.run
    aliases = run.models
    if run.confirmation and run.confirmation.opening:
        aliases = run.confirmation.models
    elif (end := run.state.search_end) and end.cause == "screened_good" and end.model:
        aliases = [end.model]
    if run.rehearsal:
        return f"a stand-in for {', '.join(aliases)}"
    models = ", ".join(run.resolved.get(alias, alias) for alias in aliases)
    return f"{models} through Claude Code {run.claude_code}" if run.claude_code else models
