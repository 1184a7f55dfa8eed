"""`init`, `draft`, `lock`, `check` and `export`, for the terminal."""

from collections.abc import Sequence

from rich.text import Text

from optimizer.files.english import first_few
from optimizer.files.text import one_line, visible
from optimizer.report.results.workspace import Checked, Drafted, Exported, Initialised, Locked
from optimizer.report.terminal.basics import View, word
from optimizer.workspace.lock import in_brief

_MAX_NAMED = 10
_STATE_WIDTH = 8
_NAME_WIDTH = 12


def initialised(result: Initialised) -> list[str]:
    view = [
        f"Locked {result.workspace}: "
        f"{result.scenarios} tuning and {result.reserve} held-out tasks.",
        f"Tuning: {first_few(list(result.surfaces), _MAX_NAMED)}.",
    ]
    if result.passes:
        view.append(result.passes)
    guessed = result.guessed or {}
    for name, file in guessed.items():
        view.append(
            f"Not taken: {file} is named like a CLAUDE.md template. "
            f"If it is one, choose it with --surface {name}."
        )
    others = [name for name in result.offered or () if name not in (*result.surfaces, *guessed)]
    if others:
        view.append(f"Also found, for --surface: {first_few(others, _MAX_NAMED)}.")
    not_tuned = result.not_tuned or []
    for line in not_tuned:
        # Those that are in both lists are whole sentences, and some are about a tuned text.
        label = "Note" if line in (result.not_carried or ()) else "Cannot tune"
        view.append(f"{label}: {line}.")
    notes = [note for note in result.not_carried or () if note not in not_tuned]
    view += [f"Not carried over: {note}." for note in notes[:_MAX_NAMED]]
    if len(notes) > _MAX_NAMED:
        view.append(f"Not carried over: {len(notes) - _MAX_NAMED:,} more, which --json lists.")
    if taken := result.surveyed:
        view.append(f"From the survey: {taken.tasks} tuning tasks, and {taken.cells} runs.")
    if result.drafted:
        view += _drafts(result.drafted)
    view += _warnings(result.warnings)
    return view


def drafted(result: Drafted) -> list[str]:
    return [*_drafts(result), *_warnings(result.warnings)]


def _drafts(result: Drafted) -> list[str]:
    cost = "Free" if result.rehearsal else f"It cost ${result.cost_usd:.2f}"
    lines = [
        *result.notes,
        f"Drafted {result.scenarios} tuning and {result.reserve} held-out tasks, "
        f"and {result.projects} small projects. {cost}.",
        f"A second call labelled each draft blind, and {result.dropped:.0%} were dropped because "
        f"it disagreed. {result.repeats} more were dropped as rewordings.",
        f"Goal: {result.goal}",
        "",
        "Some tuning tasks, which you can edit in scenarios/tasks.csv. Leave reserve/ unread.",
    ]
    for task in result.sample:
        label = "should use it" if task.polarity == "positive" else "should not"
        lines.append(f"  {label:13}  {one_line(task.task, 200)}")
    if result.rehearsal:
        lines.append(
            "A stand-in wrote these, so no paid run takes them; `wordopt draft` replaces them."
        )
    return [*lines, "", *_screening(result)]


def _screening(result: Drafted) -> list[str]:
    if (screened := result.screened) is None:
        return []
    passed = f"passed {screened.passed} of {screened.tasks} tuning tasks on {screened.model}"
    if result.good_already:
        lines = [f"Good already: the current wording {passed}, and no kind of request is weak."]
        if not result.reserve:
            lines.append("No held-out tasks were drafted, and there is no need to tune.")
    elif screened.weak_kinds:
        lines = [
            f"The current wording {passed}. They lean to what it fails, so that is no rate for "
            "ordinary use.",
            f"Weak kinds: {first_few(screened.weak_kinds, _MAX_NAMED)}.",
        ]
        if result.weak_reserve:
            lines.append(f"Of the new held-out tasks, {result.weak_reserve} are of these kinds.")
    else:
        lines = [f"The current wording {passed}, and no kind of request stands out as weak."]
    return [*lines, ""]


def locked(result: Locked) -> list[str]:
    tasks = f"{result.scenarios:,} tuning and {result.reserve:,} held-out tasks"
    done = f"Locked {result.files} files, with {tasks}."
    if not result.written:
        done = "The lock already holds."
    return [*in_brief(result.changed), done, *result.stale, *_warnings(result.warnings)]


def checked(result: Checked) -> View:
    for gate in result.gates:
        state = "ok"
        if gate.failures:
            state = "FAILED"
        elif gate.warnings or gate.notes:
            state = "warning"
        said = visible("\n".join([*gate.failures, *gate.warnings, *gate.notes]) or gate.summary)
        indented = said.replace("\n", "\n" + " " * (_STATE_WIDTH + _NAME_WIDTH))
        padding = " " * (_STATE_WIDTH - len(state))
        yield Text.assemble(word(state), padding, gate.gate.ljust(_NAME_WIDTH), indented)


def exported(result: Exported) -> list[str]:
    view = [f"Wrote {result.cases} cases to {result.folder}."]
    view += [f"Note: {note}." for note in result.not_carried]
    if result.cases:
        view.append(f"Next: {result.command}")
    return view


def _warnings(warnings: Sequence[str]) -> list[str]:
    return [f"Warning: {warning}." for warning in warnings]
