"""A grid and a single cell, for the terminal."""

from rich.text import Text

from optimizer.files.text import visible
from optimizer.report.results.grid import Graded, Grid, Rescored
from optimizer.report.sentences.models import models_line
from optimizer.report.table_rows import group_label, kind_label
from optimizer.report.terminal.basics import View, banner, line, table, warnings
from optimizer.stats.rates import Rate


def grid(result: Grid) -> View:
    yield from banner(result.rehearsal)
    scored = "not scored" if result.score is None else f"score {result.score:.2f}"
    yield line(
        f"Run {result.run}: {scored}; {result.cells} runs, {result.passed} passed, "
        f"{result.failed} failed, {result.errors} errors.",
        "bold",
    )
    if result.resolved and not result.rehearsal:
        yield line(models_line(result.resolved, result.claude_code))
    totals = [groups for grouping, groups in result.rates.items() if grouping != "kind"]
    rows = [
        _rate_row(group_label(name), rate) for groups in totals for name, rate in groups.items()
    ]
    yield table(" ", "runs passed", "rate", "95% interval", rows=rows)
    if kinds := result.rates.get("kind"):
        rows = [_rate_row(kind_label(kind), rate) for kind, rate in kinds.items()]
        yield table("by kind", "runs passed", "rate", "95% interval", rows=rows)
    yes = result.positives
    no = result.negatives
    who = "the stand-in" if result.rehearsal else "Claude"
    yield line(
        f"Triggering: {who} did something in {yes.triggered} of {yes.cells} runs where it should."
    )
    yield line(f"Routing: {yes.routed} of those {yes.triggered} went to the right place.")
    yield line(
        f"Where it should: {yes.acted} acted, {yes.offered} offered. "
        f"Where it should not: {no.acted} acted, {no.offered} offered."
    )
    if done := result.done:
        yield line(f"Work done: the task was finished in {done.passed} of {done.cells} runs.")
    for label, counts in (("Causes", result.causes), ("Noted", result.noted)):
        if counts:
            listed = ", ".join(f"{name} ×{count}" for name, count in counts.items())
            yield line(f"{label}: {listed}.")
    if result.calls.sentence:
        yield line(result.calls.sentence)
    yield from warnings(result.advice, result.calls.warning)
    yield Text(visible(f"TSV: {result.tsv}"), no_wrap=True, overflow="ignore")


def _rate_row(name: str, rate: Rate) -> tuple[str, ...]:
    interval = f"{rate.low:.2f} to {rate.high:.2f}"
    return name, f"{rate.passed}/{rate.cells}", f"{rate.share:.2f}", interval


def rescored(result: Rescored) -> View:
    yield from grid(result)
    yield ""
    if result.changed:
        rows = [(c.scenario, c.model, c.rep, c.before, c.after, c.cause) for c in result.changed]
        yield table("task", "model", "rep", "before", "after", "cause", rows=rows)
    yield (
        f"{len(result.changed)} verdicts changed. "
        f"{result.stale} runs are stale, and the next grid repeats them."
    )


def graded(result: Graded) -> View:
    yield from result.lines
    yield ""
    yield ": ".join(filter(None, (result.status, result.cause, result.detail)))
    yield f"Transcript: {result.transcript}"
