"""A run's explanation, for the terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from optimizer.files.english import counted
from optimizer.files.text import visible
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.analysis import Analysis
from optimizer.report.figures import points
from optimizer.report.results.run import RunSummary
from optimizer.report.sentences.gate_reasons import gate_text
from optimizer.report.sentences.harm import sentence
from optimizer.report.sentences.skills import SKILL_COLUMNS, is_unmoved, skill_rows
from optimizer.report.sentences.verdict import Explanation, Tone
from optimizer.report.sentences.weak_kinds import gains
from optimizer.report.table_rows import held_out_kind_rows, held_out_rows
from optimizer.report.terminal.basics import View, banner, diff, line, table, warnings
from optimizer.store.models import BASELINE

_TONES: dict[Tone, str] = {"good": "green", "bad": "red", "warning": "yellow", "neutral": ""}
_MOST_SKILLS = 12
_MOST_SKILLS_IN_STATUS = 6


def lead(explanation: Explanation, cautions: Sequence[str] = ()) -> View:
    """What happened. `cautions` come from outside the run, and may be clauses."""
    yield from banner(bool(explanation.rehearsal))
    headline = (explanation.headline, f"bold {_TONES[explanation.tone]}")
    yield Text.assemble(headline, " ", visible(explanation.account))
    for caution in dict.fromkeys([*explanation.cautions, *map(sentence, cautions)]):
        yield line(f"Caution: {caution}", "yellow")


def next_step(explanation: Explanation) -> View:
    yield line(explanation.next.advice)
    yield f"Next: {explanation.next.command}"


def _skills(explanation: Explanation, most: int | None) -> View:
    """With more than `most`, those that did not move are only counted."""
    skills = explanation.skills
    rows = skill_rows(skills)
    if most and len(rows) > most:
        rows = [row for row in rows if not is_unmoved(skills[row[0]])][:most]
    if rows:
        yield Text()
        # The last column is the one that wraps.
        *counts, takers, note = ("runs passed", *SKILL_COLUMNS)
        yield table(*counts, note, takers, rows=[(*row[:3], row[4], row[3]) for row in rows])
        yield line("These count both sets of tasks, and further runs of a skill in doubt.", "dim")
    if rest := skills.keys() - {row[0] for row in rows}:
        same = sum(is_unmoved(skills[name]) for name in rest)
        yield line(
            f"Not listed: {counted(len(rest), 'skill')}, {same} of them unchanged. "
            "`wordopt report` lists all."
        )


def outcome(
    result: RunSummary,
    cautions: Sequence[str] = (),
    more: View | None = None,
    most_skills: int | None = _MOST_SKILLS,
    details: Sequence[str] = (),
) -> View:
    """It may not fit a screen, so it ends with the command that it gives at the top."""
    explanation = result.explanation
    yield from lead(explanation, cautions)
    yield line(explanation.next.advice)
    yield f"Run `{explanation.next.command}`."
    yield from _skills(explanation, most_skills)
    baseline, best = result.stored_run.baseline, result.stored_run.best
    yield from wording_and_facts(explanation, best.id, baseline.wording, best.wording, details)
    yield from more or ()
    yield Text()
    yield f"Next: {explanation.next.command}"


def wording_and_facts(
    explanation: Explanation,
    candidate: str,
    old: Wording,
    new: Wording,
    details: Sequence[str] = (),
) -> View:
    yield Text()
    if changes := list(diff(old, new)):
        yield line(f"{explanation.wording_label}, {candidate}:", "bold")
        yield from changes
        yield Text()
    if explanation.search:
        yield line(explanation.search)
    yield line(explanation.about)
    yield line("\nDetails:", "bold")
    for text in filter(None, [explanation.certainty, *explanation.details, *details]):
        yield line(text, "dim")
    yield line(f"Run id: {explanation.run}", "dim")


def status(result: RunSummary, cautions: Sequence[str], stale: Sequence[str] = ()) -> View:
    explanation = result.explanation
    stored_run = result.stored_run
    # The whole answer must fit one screen, however many surfaces changed.
    room = max(60, 300 // len(stored_run.best.wording))
    changes = list(
        diff(stored_run.baseline.wording, stored_run.best.wording, context=25, most=room)
    )
    wording = Text("\n").join(
        [line(f"{explanation.wording_label}, {stored_run.best.id}:"), *changes]
    )
    rows = {
        "Wording": wording if changes else "Nothing changed.",
        "Search": explanation.search,
        "Review": gate_text(result.gate) if result.gate and result.winner else "",
        "Run": f"{explanation.run}. {explanation.about}",
        "Since": " ".join(stale),
        "Details": " ".join([explanation.certainty, *explanation.details]).strip(),
    }
    yield from lead(explanation, cautions)
    yield from _skills(explanation, _MOST_SKILLS_IN_STATUS)
    yield Text()
    yield table(rows=[row for row in rows.items() if row[1]])
    yield Text()
    yield from next_step(explanation)


def report(result: RunSummary, analysis: Analysis) -> View:
    yield from outcome(result, more=_tables(result, analysis), most_skills=None)


def _tables(result: RunSummary, analysis: Analysis) -> View:
    for headers, rows in _rows(result, analysis):
        if rows:
            yield Text()
            yield table(*headers, rows=rows)
    if analysis.calls.sentence:
        yield line(analysis.calls.sentence)
    yield from warnings(analysis.calls.warning)


def _rows(
    result: RunSummary, analysis: Analysis
) -> Iterator[tuple[Sequence[str], Sequence[Sequence[str]]]]:
    """Each table's headers and rows."""
    columns = ("before", "after", "points")
    measured = result.explanation.measured
    if result.confirmation and measured and measured.held_out:
        sides = [
            (row.label, row.before_text, row.after_text, points(row.after - row.before))
            for row in measured.rows
        ]
        yield (measured.title.lower(), *columns), [*sides, *held_out_rows(result.confirmation)]
        yield (
            ("held-out tasks by kind, runs passed", *columns),
            held_out_kind_rows(result.confirmation),
        )
    compared = analysis.before_and_after()
    tuning = {
        "tuning tasks, runs passed": compared.rates,
        "tuning tasks by kind, runs passed": analysis.by_kind(),
        "why runs failed": compared.causes,
    }
    for title, rows in tuning.items():
        if result.stored_run.best.id == BASELINE:
            yield (title, "runs"), [row[:2] for row in rows]
        else:
            yield (title, "before", "after"), rows


def runs(results: Sequence[RunSummary]) -> View:
    if results:
        yield table(
            "id",
            "kind",
            "runs",
            "cost",
            "result (points gained)",
            rows=[_run_row(r) for r in results],
        )
    else:
        yield line("No run yet.")


def _run_row(result: RunSummary) -> tuple[object, ...]:
    explanation = result.explanation
    state = explanation.title
    if result.kind == "grid" and result.stored_run.best.standing.score is not None:
        state += f" ({result.stored_run.best.standing.score:.0%})"
    elif (tested := result.stored_run.run.confirmation) and tested.weak_kinds:
        state += f" ({gains(tested, tested.weak_kinds)})" if explanation.certainty else ""
    elif result.gain is not None and explanation.certainty:
        state += f" ({points(result.gain)})"
    paid = "rehearsal" if result.rehearsal else f"${result.cost_usd:.2f}"
    return result.run, result.kind, result.cells, paid, Text(state, _TONES[explanation.tone])
