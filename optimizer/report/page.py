"""A run as one offline HTML file."""

import base64
import gzip
import json
from datetime import datetime
from typing import Any

from optimizer.evidence import rates
from optimizer.history.ledger import Ledger
from optimizer.history.records import Cell
from optimizer.report import plain
from optimizer.report.analysis import Analysis
from optimizer.report.documents import environment
from optimizer.report.facts import GateState, earlier_results

MAX_PACKED_BYTES = 6_000_000
_MAX_TRANSCRIPT_CHARACTERS = 8000
_ALL_TRANSCRIPT_CHARACTERS = 20_000_000


def _render(template: str, analysis: Analysis, gate: GateState | None, **more: Any) -> str:
    story = analysis.story
    result = story.run.confirmation
    lines = plain.verdict_lines(result) if result else [plain.UNCONFIRMED]
    lines += [f"Earlier: {earlier}" for earlier in earlier_results(story.run)]
    old = story.baseline.wording
    new = story.best.wording
    return (
        environment()
        .get_template(template)
        .render(
            run=story.run,
            story=story,
            analysis=analysis,
            gate=gate,
            date=datetime.fromtimestamp(story.run.started).strftime("%Y-%m-%d"),
            rehearsal=plain.REHEARSAL if story.run.rehearsal else "",
            verdict=result.verdict if result else "not confirmed",
            lines=lines,
            reserve=plain.reserve_rows(result) if result else [],
            reserve_kinds=plain.reserve_kind_rows(result) if result else [],
            run_set_kinds=analysis.by_kind(),
            cost=plain.cost(story),
            changes=[(name, old[name], new[name]) for name in new if new[name] != old[name]],
            **more,
        )
    )


def html(analysis: Analysis, gate: GateState | None, ledger: Ledger) -> str:
    polarity = {cell.scenario: cell.polarity for cell in analysis.cells}
    scenarios = sorted(polarity, key=lambda name: (polarity[name] != "positive", name))
    rows = []
    squares: list[list[tuple[str, str]]] = []
    for candidate in analysis.story.candidates:
        by_scenario = analysis.by_scenario(candidate)
        row = []
        for name in scenarios:
            cells = by_scenario.get(name)
            row.append(_square(cells, len(squares)) if cells else None)
            if cells:
                squares.append([_shown(cell, ledger) for cell in cells])
        rows.append((candidate, row))
    return _render(
        "report.html",
        analysis,
        gate,
        charts=[],
        scenarios=[(name, polarity[name]) for name in scenarios],
        rows=rows,
        packed=_packed(squares, len(analysis.cells)),
    )


def _square(cells: list[Cell], number: int) -> tuple[int, str, str]:
    scores = [cell.verdict.score for cell in cells if cell.verdict.score is not None]
    share = rates.mean_score(cells)
    return (
        (number, "e", "!")
        if share is None
        else (number, f"h{round(4 * share)}", f"{sum(scores)}/{len(scores)}")
    )


def _shown(cell: Cell, ledger: Ledger) -> tuple[str, str]:
    transcript = ledger.transcript(cell.key)
    text = (
        "\n".join(plain.transcript_lines(transcript))
        if transcript
        else "The transcript is not on this machine."
    )
    return plain.cell_title(cell), _shortened(text, _MAX_TRANSCRIPT_CHARACTERS)


def _shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[… `wordopt show --cell` has it all …]\n{text[-most // 2 :]}"


def _packed(squares: list[list[tuple[str, str]]], count: int) -> str:
    """Compressed, and shortened until the file stays under its size limit."""
    most = max(200, _ALL_TRANSCRIPT_CHARACTERS // max(1, count))
    while True:
        shortened = [
            [(title, _shortened(text, most)) for title, text in square] for square in squares
        ]
        packed = gzip.compress(json.dumps(shortened).encode(), 4, mtime=0)
        if len(packed) <= MAX_PACKED_BYTES or most <= 200:
            return base64.b64encode(packed).decode()
        most = int(0.85 * most * MAX_PACKED_BYTES / len(packed))
