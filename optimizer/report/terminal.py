"""Views for the terminal. Everything is `Text`, so no wording is ever read as markup."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from optimizer.files.text import one_line, visible
from optimizer.history.archive import Story
from optimizer.history.confirmation import Confirmation
from optimizer.history.records import Candidate, Cell, Run
from optimizer.report.analysis import Analysis
from optimizer.report.facts import GateState, earlier_results, entry_lines
from optimizer.report.plain import (
    REHEARSAL,
    UNCONFIRMED,
    byte_change,
    cost,
    points,
    reserve_kind_rows,
    reserve_rows,
    score_text,
    verdict_lines,
    word_diff,
)
from optimizer.wording.surface import Wording

View = Iterator[RenderableType]
STYLES = {
    **dict.fromkeys(("confirmed", "kept", "pass", "auto", "ok"), "green"),
    **dict.fromkeys(("inconclusive", "racing", "preview", "warning"), "yellow"),
    **dict.fromkeys(("worse", "fail", "error", "discard", "FAILED"), "red"),
    "dropped": "dim",
}


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def line(text: str, style: str = "") -> Text:
    return Text(visible(text), style=style)


def word(text: str) -> Text:
    return line(text, STYLES.get(text, ""))


def table(*headers: str, rows: Sequence[Sequence[Any]], fold: bool = True) -> Table:
    """With no headers, a list of labelled values. Only the last column wraps."""
    result = Table(box=None, pad_edge=False, show_header=any(headers), header_style="bold")
    headers = headers or ("", "")
    for number, header in enumerate(headers, 1):
        wraps = number == len(headers)
        result.add_column(line(header), no_wrap=not wraps, overflow="fold" if fold else "ellipsis")
    for row in rows:
        result.add_row(*(cell if isinstance(cell, Text) else line(str(cell)) for cell in row))
    return result


def banner(rehearsal: bool) -> View:
    if rehearsal:
        yield line(REHEARSAL, "bold yellow")


def diff(
    before: Wording, after: Wording, context: int | None = None, most: int | None = None
) -> Iterator[Text]:
    """Marked as `git diff --word-diff` does, so that it reads without colour too."""
    for name, text in after.items():
        old = before.get(name, "")
        if text == old:
            continue
        yield line(f"{name} ({byte_change(old, text)})", "bold")
        shown = _marked(old, text, context)
        if most:
            shown.plain = shown.plain.replace("\n", " ")
            shown.truncate(most, overflow="ellipsis")
        yield shown


def _marked(before: str, after: str, context: int | None) -> Text:
    shown = Text()
    for mark, piece in word_diff(before, after):
        if mark == "=":
            if context and len(piece) > 2 * context + 3:
                piece = f"{piece[:context]} … {piece[-context:]}"
            shown.append(piece)
            continue
        changed = piece.lstrip()
        shown.append(piece.removesuffix(changed))
        if mark == "+":
            shown.append(f"{{+{changed}+}}", "green")
        else:
            shown.append(f"[-{changed}-]", "red")
    return shown


def confirmation(result: Confirmation) -> View:
    first, *rest = verdict_lines(result)
    yield line(first, f"bold {STYLES[result.verdict]}")
    yield from map(line, rest)
    if rows := reserve_rows(result):
        yield table("reserve", "baseline", "winner", "points", rows=rows)
    if rows := reserve_kind_rows(result):
        yield table("reserve, by kind", "baseline", "winner", "points", rows=rows)


def cautions(lines: Sequence[str]) -> View:
    for text in lines:
        yield line(f"Caution: {text}.", "yellow")


def estimate(story: Story) -> str:
    best = story.best
    result = story.run.confirmation
    if result and result.grid:
        return (
            f"On the run-set's full grid: {best.id} {result.grid['winner']:.2f}, "
            f"baseline {result.grid['baseline']:.2f}."
        )
    return (
        f"Run-set estimate: {best.id} {score_text(best.standing)}, "
        f"baseline {score_text(story.baseline.standing)}."
    )


def outcome(story: Story) -> View:
    run = story.run
    yield from banner(run.rehearsal)
    yield line(f"Run {run.id}: {cost(story)}.")
    if run.reason:
        yield line(f"Stopped: {run.reason}.")
    yield line(estimate(story))
    yield from map(line, entry_lines(story))
    for name, reason in run.state.set_aside.items():
        yield line(f"Set aside {name}: {reason}.", "yellow")
    yield Text()
    if run.confirmation:
        yield from confirmation(run.confirmation)
    else:
        yield line(UNCONFIRMED, "yellow")
    for earlier in earlier_results(run):
        yield line(f"Earlier: {earlier}")
    yield Text()
    yield from diff(story.baseline.wording, story.best.wording)


def status(story: Story, gate: GateState | None, *, running: bool) -> View:
    run = story.run
    result = run.confirmation
    better, *figures = verdict_lines(result) if result else [UNCONFIRMED]
    # The whole answer must fit one screen, however many surfaces changed.
    room = max(60, 400 // len(story.best.wording))
    changes = diff(story.baseline.wording, story.best.wording, context=25, most=room)
    rows: list[tuple[str, Text | str]] = [
        ("Run", f"{run.id}: {_state(run, running)}"),
        (
            "Better?",
            line(" ".join([better, *figures[:1]]), STYLES[result.verdict] if result else ""),
        ),
        ("How sure", " ".join(figures[1:]) or estimate(story)),
        ("Changed", Text("\n").join(changes) or "Nothing."),
        ("Cost", cost(story)),
    ]
    rows += [("Yours", entry) for entry in entry_lines(story)]
    rows += [("Earlier", earlier) for earlier in earlier_results(run)]
    if gate:
        rows.append(("Gate", f"{gate.decision}, {'applied' if gate.applied else gate.reasons[0]}."))
    yield from banner(run.rehearsal)
    yield table(rows=rows)


def _state(run: Run, running: bool) -> str:
    if running:
        return f"running ({run.state.phase})"
    if run.reason:
        return one_line(run.reason, 140)
    return "finished" if run.done else "it was cut off before it finished"


def log(story: Story, *, kept_only: bool, width: int) -> View:
    yield from banner(story.run.rehearsal)
    yield line(f"Run {story.run.id}: {cost(story)}.", "bold")
    rows = list(_tree(story, kept_only))
    room = max(len(label) for label, _ in rows)
    # Segments skip rich's layout, which takes a second for a few thousand lines.
    shown = [Segment(f"{'':{room}} {'score, 95%':17} cells proposer verdict  reason\n")]
    for label, candidate in rows:
        standing = candidate.standing
        figures = f"{score_text(standing):17} {standing.cells:5}"
        start = visible(f"{label:{room}} {figures} {candidate.proposer:8} ")
        style = Style.parse(STYLES.get(standing.verdict, "none"))
        reason = one_line(candidate.why, max(20, width - len(start) - 9))
        shown += [Segment(start), Segment(f"{standing.verdict:8}", style), Segment(f" {reason}\n")]
    yield Segments(shown)


def _tree(story: Story, kept_only: bool) -> Iterator[tuple[str, Candidate]]:
    """The line that led to the best is the trunk, so a long one does not march off to the right."""
    children = defaultdict(list)
    for candidate in story.candidates:
        if not kept_only or _is_kept(candidate):
            children[candidate.parent].append(candidate)
    pending = [(story.baseline, 0)]
    while pending:
        candidate, depth = pending.pop()
        branch = f"{'│ ' * min(depth - 1, 4)}├" if depth else "●"
        yield f"{branch} {candidate.id}", candidate
        # The stack is popped from its end, so the trunk comes after its side branches.
        for child in sorted(children[candidate.id], key=lambda c: (not _is_kept(c), -c.number)):
            pending.append((child, 0 if _is_kept(child) else depth + 1))


def _is_kept(candidate: Candidate) -> bool:
    return candidate.standing.verdict == "kept"


def candidate(analysis: Analysis, name: str, against_name: str) -> View:
    story = analysis.story
    shown = story.candidate(name)
    against = story.candidate(against_name)
    standing = shown.standing
    yield from banner(story.run.rehearsal)
    yield line(
        f"{shown.id}, from {shown.proposer}: {standing.verdict}, "
        f"{score_text(standing)} on {standing.cells} cells",
        "bold",
    )
    yield line(one_line(shown.why, 2000))
    yield Text()
    if shown is against:
        for surface, text in shown.wording.items():
            yield line(surface, "bold")
            yield line(text)
    else:
        flips = analysis.flips(against, shown)
        yield from diff(against.wording, shown.wording)
        yield line(f"\nAgainst {against.id}, on the {len(flips.compared)} scenarios that both ran:")
        lists = {"Fixed": flips.fixed, "Broke": flips.broke}
        yield table(rows=[(label, ", ".join(names) or "none") for label, names in lists.items()])
    rows = [_scenario_row(*scenario) for scenario in analysis.by_scenario(shown).items()]
    if rows:
        yield Text()
        yield table("scenario", "passed", "causes", rows=rows)
        yield line(f"\nFor a transcript, add: --cell {rows[0][0]}")


def _scenario_row(name: str, cells: list[Cell]) -> tuple[str, str, str]:
    scores = [cell.verdict.score for cell in cells if cell.verdict.score is not None]
    causes = sorted({cell.verdict.cause for cell in cells if cell.verdict.cause})
    return name, f"{sum(scores)}/{len(scores)}", ", ".join(causes)


def results(analysis: Analysis) -> View:
    yield from outcome(analysis.story)
    compared = analysis.before_and_after()
    tables = {
        "run-set, passed": compared.rates,
        "run-set, by kind": analysis.by_kind(),
        "failure causes": compared.causes,
    }
    for title, rows in tables.items():
        if rows:
            yield Text()
            yield table(title, "before", "after", rows=rows)
    if analysis.calls.sentence:
        yield line(analysis.calls.sentence)
    if analysis.calls.warning:
        yield line(f"Warning: {analysis.calls.warning}.", "yellow")


def runs(stories: Sequence[Story]) -> View:
    if stories:
        rows = [_run_row(story) for story in stories]
        yield table("run", "kind", "cells", "cost", "best", "result", rows=rows)
    else:
        yield line("No run yet.")


def _run_row(story: Story) -> tuple[object, ...]:
    run = story.run
    result = run.confirmation
    state: str = run.stopped or run.state.phase
    if result:
        state = f"{result.verdict} {points(result.gain)}" if result.opening else result.verdict
    paid = "rehearsal" if run.rehearsal else f"${story.usd:.2f}"
    score = story.best.standing.score
    return run.id, run.kind, story.cells, paid, "" if score is None else f"{score:.2f}", state
