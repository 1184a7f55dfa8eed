"""`reach` and `usage` for the terminal, and `reach` as JUnit XML."""

from collections.abc import Mapping
from dataclasses import replace

from optimizer.checks.delivery.results import (
    MAX_HARVESTED_TURNS,
    OFFERS_FOR_ADVICE,
    AroundPromotion,
    Arrival,
    Reach,
    Usage,
)
from optimizer.files.english import counted
from optimizer.files.text import one_line
from optimizer.report.junit import JunitCase, junit_xml
from optimizer.report.terminal.basics import View, line, table, warnings

UNCOVERED = "it declares routing that no task proves; add an `expect` for it"
_NOT_HARVESTED = {
    "many_turns": f"a task would need over {MAX_HARVESTED_TURNS} turns to carry what came before",
    "earlier_work": "tools or commands had run before, and a task cannot carry their results",
    "not_text": "a task cannot carry an image or a document",
    "long_prompt": "a turn is too long for a draft",
    "over_limit": "the limit on drafts was reached; shorten --since",
}


def reach(result: Reach) -> View:
    yield line(f"What the model sees in every conversation: {result.bytes:,} bytes", "bold")
    if result.bytes_per_prompt:
        yield line(f"Of those, {result.bytes_per_prompt:,} are sent again with every prompt.")
    for arrival in result.arrivals:
        yield from _arrival(arrival)
    if result.scenarios:
        yield from _scores(result)
    for failure in result.failures:
        in_an_eval = f" in {failure.scenario} ({failure.engine})"
        where = "" if failure.scenario == failure.check else in_an_eval
        yield line(f"\nFAILED {failure.check}{where}", "red")
        yield line(failure.text)
    for path in result.uncovered:
        yield line(f"Uncovered: {path}: {UNCOVERED}.", "yellow")
    yield from warnings(*result.warnings)


def _arrival(arrival: Arrival) -> View:
    size_and_path = f"{arrival.bytes:>6,} {arrival.path}"
    if arrival.per != "conversation":
        size_and_path += f" (per {arrival.per})"
    if arrival.passed:
        yield line(f"ok   {size_and_path}")
    else:
        yield line(f"LOST {size_and_path}", "red")
    sees = one_line(arrival.sees, 220) or f"(nothing: {arrival.detail})"
    yield line(f"     {sees}", "dim")


def _scores(result: Reach) -> View:
    engines = ", ".join(sorted({check.engine for check in result.checks}))
    heading = f"{result.scenarios} tasks in {result.replays} replays, decided by: {engines}"
    yield line(f"\n{heading}", "bold")
    counts = result.confusion
    rows = [
        ("expected", counts.true_positives, counts.false_negatives),
        ("absent", counts.false_positives, counts.true_negatives),
    ]
    yield table(" ", "loaded", "not loaded", rows=rows)
    yield (
        f"Recall {_rate(result.recall)}, precision {_rate(result.precision)}, "
        f"F1 {_rate(result.f1)}."
    )


def _rate(rate: float | None) -> str:
    return "not measured" if rate is None else f"{rate:.0%}"


def junit(result: Reach) -> str:
    cases = []
    entries = [failure for failure in result.failures if failure.check == "entry"]
    for outcome in (*result.arrivals, *result.checks, *entries):
        case = JunitCase(outcome.scenario, f"{outcome.check} {outcome.path}")
        if not outcome.passed:
            case = replace(case, state="failure", message=outcome.text)
        cases.append(case)
    cases += [JunitCase("coverage", path, "failure", UNCOVERED) for path in result.uncovered]
    return junit_xml("wordopt reach", cases)


def usage(result: Usage) -> View:
    heading = f"{result.conversations:,} conversations; skipped {result.skipped:,} unknown lines"
    if result.unreadable:
        heading += f", and {result.unreadable} unreadable files"
    yield line(f"{heading}.", "bold")
    yield from _counts(result)
    for gap in result.gaps:
        yield line(f"Routing gap: {gap.artifact} was {gap.gap}, in {gap.conversations}.", "yellow")
    for name, missed in result.missed_mandatory.items():
        ids = ", ".join(missed.ids[:3])
        yield line(f"Mandatory {name} was missing from {missed.conversations}: {ids}", "yellow")
    yield from _never_chosen(result)
    yield from warnings(*result.warnings)
    if result.promotion:
        yield from _around_promotion(result.promotion)
    if result.harvested:
        yield "Drafts to read, for secrets too, before you move them to scenarios/:"
        for name in result.harvested:
            yield f"  {name}"
    for cause, count in result.not_harvested.items():
        yield f"Left out {counted(count, 'prompt')}: {_NOT_HARVESTED[cause]}."


def _never_chosen(result: Usage) -> View:
    if result.worth_rewording:
        names = ", ".join(result.worth_rewording)
        yield line(f"Never chosen, so worth rewording or retiring: {names}.")
    if seldom_offered := len(result.unused) - len(result.worth_rewording):
        yield line(
            f"Never chosen, but offered in under {OFFERS_FOR_ADVICE} conversations, which is too "
            f"few to advise on: {seldom_offered} of {len(result.artifacts)} skills."
        )


def _counts(result: Usage) -> View:
    rows: list[tuple[int | str, ...]] = []
    for name, counts in result.artifacts.items():
        rows.append((counts.offered, counts.loaded, counts.typed, name))
    for command, count in result.hook_notes.items():
        rows.append((count, "", "", f"hook: {one_line(command, 45)}"))
    if rows:
        yield table("offered", "loaded", "typed", "artifact", rows=rows)


def _around_promotion(skills: Mapping[str, AroundPromotion]) -> View:
    yield line("\nAround the last promotion, out of the conversations that offered it", "bold")
    rows = []
    for name, around in skills.items():
        periods = (around.before, around.after)
        loaded = [f"{counts.loaded}/{counts.offered}" for counts in periods]
        typed = [f"{counts.typed}/{counts.offered}" for counts in periods]
        rows.append((*loaded, *typed, name))
    yield table("loaded before", "after", "typed before", "after", "artifact", rows=rows)
