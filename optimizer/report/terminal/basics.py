"""Views for the terminal. Everything is `Text`, so no wording is ever read as markup."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console, RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from optimizer.files.english import counted
from optimizer.files.text import one_line, visible
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.analysis import Analysis
from optimizer.report.figures import passed_text
from optimizer.report.sentences.counts import record_of
from optimizer.report.sentences.harm import Caution
from optimizer.report.sentences.rehearsal import REHEARSAL
from optimizer.report.sentences.verdict import Explanation
from optimizer.report.wording_diff import byte_change, word_diff
from optimizer.stats.rates import rate
from optimizer.store.models import Candidate, Cell
from optimizer.store.run_store import StoredRun

View = Iterator[RenderableType]
STYLES = {
    **dict.fromkeys(("confirmed", "kept", "pass", "auto", "ok"), "green"),
    **dict.fromkeys(("inconclusive", "racing", "preview", "warning"), "yellow"),
    **dict.fromkeys(("worse", "fail", "error", "discard", "FAILED"), "red"),
    "dropped": "dim",
}
_ESTIMATE = (
    "`passed` counts runs in the search. The estimate is over all tuning tasks: one that an edit "
    "never ran counts as it did for its parent."
)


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


def warnings(*clauses: str) -> View:
    for clause in filter(None, clauses):
        yield line(f"Warning: {clause}.", "yellow")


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


def log(stored_run: StoredRun, explanation: Explanation, *, kept_only: bool, width: int) -> View:
    yield from banner(stored_run.run.rehearsal)
    yield line(f"Run {stored_run.run.id}: {explanation.headline}", "bold")
    yield line(explanation.about)
    rows = list(_tree(stored_run, kept_only))
    room = max(len(label) for label, _ in rows)
    # Segments skip rich's layout, which takes a second for a few thousand lines.
    shown = [Segment(f"{'':{room}}  passed estimate proposer verdict  reason\n")]
    for label, candidate in rows:
        standing = candidate.standing
        estimate = "" if standing.score is None else f"~{standing.score:.0%}"
        figures = f"{passed_text(standing):>7} {estimate:>8}"
        proposer, verdict = candidate.proposer, str(standing.verdict)
        if candidate is stored_run.baseline:
            proposer, verdict = "", "original"
        start = visible(f"{label:{room}} {figures} {proposer:8} ")
        style = Style.parse(STYLES.get(standing.verdict, "none"))
        reason = one_line(candidate.why, max(20, width - len(start) - 9))
        shown += [Segment(start), Segment(f"{verdict:8}", style), Segment(f" {reason}\n")]
    yield Segments(shown)
    yield line(_ESTIMATE, "dim")


def _tree(stored_run: StoredRun, kept_only: bool) -> Iterator[tuple[str, Candidate]]:
    """The line that led to the best is the trunk, so a long one does not march off to the right."""
    children = defaultdict(list)
    for candidate in stored_run.candidates:
        if not kept_only or _is_kept(candidate):
            children[candidate.parent].append(candidate)
    pending = [(stored_run.baseline, 0)]
    while pending:
        candidate, depth = pending.pop()
        branch = f"{'│ ' * min(depth - 1, 4)}├" if depth else "●"
        yield f"{branch} {candidate.id}", candidate
        # The stack is popped from its end, so the trunk comes after its side branches.
        for child in sorted(children[candidate.id], key=lambda c: (not _is_kept(c), -c.number)):
            pending.append((child, 0 if _is_kept(child) else depth + 1))


def _is_kept(candidate: Candidate) -> bool:
    return candidate.standing.verdict == "kept"


def candidate(
    analysis: Analysis, name: str, against_name: str, doubts: Sequence[Caution] = ()
) -> View:
    stored_run = analysis.stored_run
    shown = stored_run.candidate(name)
    against = stored_run.candidate(against_name)
    standing = shown.standing
    yield from banner(stored_run.run.rehearsal)
    record = f"it {record_of(shown)} in the search" if standing.cells else "it has not been run"
    origin = f"from {shown.proposer}: {standing.verdict}"
    if shown is stored_run.baseline:
        origin = "the original wording"
    yield line(f"{shown.id}, {origin}; {record}.", "bold")
    yield line(one_line(shown.why, 2000))
    yield Text()
    if shown is against:
        for surface, text in shown.wording.items():
            yield line(surface, "bold")
            yield line(text)
    else:
        moves = analysis.moves(against, shown)
        yield from diff(against.wording, shown.wording)
        for doubt in doubts:
            yield from _harm(doubt)
        compared = counted(len(moves.compared), "tuning task")
        yield line(f"\nAgainst {against.id}, on the {compared} compared:")
        lists = {"Fixed": moves.fixed, "Broke": moves.broke}
        yield table(rows=[(label, ", ".join(names) or "none") for label, names in lists.items()])
    rows = [_task_row(*task) for task in analysis.by_task(shown).items()]
    if rows:
        yield Text()
        yield table("tuning task", "runs passed", "causes", rows=rows)
        yield line(f"\nFor a transcript, add: --cell {rows[0][0]}")


def _harm(doubt: Caution) -> View:
    yield line(f"\nCaution: {doubt.text}", "yellow")
    rows = [
        (
            row.label,
            *(f"{passed} of {row.counts.runs}" for passed in (row.counts.before, row.counts.after)),
        )
        for row in doubt.rows
    ]
    if rows[1:]:
        yield table(doubt.counted, "before", "after", rows=rows)


def _task_row(name: str, cells: list[Cell]) -> tuple[str, str, str]:
    passes = rate(cells)
    causes = sorted({cell.verdict.cause for cell in cells if cell.verdict.cause})
    return name, f"{passes.passed}/{passes.cells}", ", ".join(causes)
