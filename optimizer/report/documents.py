"""A run as a vault note or the body of a pull request."""

import re
from datetime import datetime
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, select_autoescape

from optimizer.files.text import one_line, visible
from optimizer.report import plain
from optimizer.report.analysis import Analysis
from optimizer.report.facts import GateState, earlier_results


def markdown_text(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$@#!]", r"\\\g<0>", one_line(str(text), 2000))


def _diff_block(before: str, after: str) -> str:
    """Fenced with more backticks than the text holds."""
    lines = [
        f"{mark} {line}"
        for mark, text in (("-", before), ("+", after))
        for line in visible(text).split("\n")
    ]
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", before + "\n" + after))])
    return "\n".join([f"{fence}diff", *lines, fence])


def environment(*packages: str) -> Environment:
    """For the templates of this package, and of those others."""
    loaders = [PackageLoader(package) for package in (*packages, "optimizer.report")]
    made = Environment(
        loader=ChoiceLoader(loaders),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    made.filters |= {
        "text": markdown_text,
        "visible": visible,
        "points": plain.points,
        "score": plain.score_text,
    }
    made.globals |= {
        "word_diff": plain.word_diff,
        "byte_change": plain.byte_change,
        "diff_block": _diff_block,
    }
    return made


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


def markdown(analysis: Analysis, gate: GateState | None) -> str:
    return _render("pull-request.md", analysis, gate)


def note(analysis: Analysis, gate: GateState | None, plugin: str) -> str:
    return _render("note.md", analysis, gate, plugin=plugin)
