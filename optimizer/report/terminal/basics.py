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
from optimizer.plugin.surfaces.surface import Wording
from optimizer.report.figures import passed_text
from optimizer.report.sentences.rehearsal import REHEARSAL
from optimizer.report.sentences.verdict import Explanation
from optimizer.report.wording_diff import byte_change, word_diff
from optimizer.store.models import Candidate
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
