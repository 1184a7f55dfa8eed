"""A run as a vault note or the body of a pull request."""

import re
import textwrap
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from optimizer.files.english import counted
from optimizer.files.text import one_line, visible
from optimizer.report.analysis import Analysis
from optimizer.report.endings import GateState
from optimizer.report.figures import points
from optimizer.report.sentences.gate_reasons import DECISIONS, gate_reason, gate_text
from optimizer.report.sentences.skills import skill_rows
from optimizer.report.sentences.verdict import Explanation
from optimizer.report.table_rows import held_out_kind_rows, held_out_rows
from optimizer.report.wording_diff import byte_change


def markdown_text(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$@#!]", r"\\\g<0>", one_line(str(text), 2000))


def _code_span(text: str) -> str:
    """Between more backticks than the text holds."""
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", text))])
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{one_line(text, 2000)}{padding}{ticks}"


def _diff_block(before: str, after: str) -> str:
    """Fenced with more backticks than the text holds."""
    lines = [
        f"{mark} {line}"
        for mark, text in (("-", before), ("+", after))
        for line in visible(text).split("\n")
    ]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", before + "\n" + after))])
    return "\n".join([f"{fence}diff", *lines, fence])


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader("optimizer.report"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters |= {
        "text": markdown_text,
        "code": _code_span,
        "visible": visible,
        "gate_reason": gate_reason,
        "points": points,
    }
    made.globals |= {
        "byte_change": byte_change,
        "counted": counted,
        "decisions": DECISIONS,
        "diff_block": _diff_block,
        "skill_rows": skill_rows,
    }
    return made


def _render(
    template: str, analysis: Analysis, explanation: Explanation, gate: GateState | None, **more: Any
) -> str:
    stored_run = analysis.stored_run
    result = stored_run.run.confirmation if explanation.measured else None
    held_out = {}
    if result:
        held_out["Group"] = held_out_rows(result)
        held_out["Kind"] = held_out_kind_rows(result)
    old = stored_run.baseline.wording
    new = stored_run.best.wording
    return (
        environment()
        .get_template(template)
        .render(
            run=stored_run.run,
            analysis=analysis,
            explanation=explanation,
            gate=gate_text(gate) if gate else "",
            held_out=held_out,
            tuning_kinds=analysis.by_kind(),
            changes=[(name, old[name], new[name]) for name in new if new[name] != old[name]],
            **more,
        )
    )


def markdown(analysis: Analysis, explanation: Explanation, gate: GateState | None) -> str:
    return _render("pull-request.md", analysis, explanation, gate)


def note(analysis: Analysis, explanation: Explanation, gate: GateState | None, plugin: str) -> str:
    return _render("note.md", analysis, explanation, gate, plugin=plugin)


def commit_body(explanation: Explanation) -> str:
    """Paragraphs for a commit message, wrapped as git expects."""
    details = " ".join([explanation.certainty, *explanation.details]).strip()
    paragraphs = [
        explanation.rehearsal,
        f"{explanation.headline} {explanation.account}",
        *(f"Caution: {caution}" for caution in explanation.cautions),
        f"Details: {details}" if details else "",
        explanation.about,
    ]
    lines = (one_line(paragraph, 2000) for paragraph in paragraphs if paragraph)
    return "\n\n".join(textwrap.fill(line, 72, break_on_hyphens=False) for line in lines)
