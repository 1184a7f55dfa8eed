"""A result's figures as rows, for the tables and charts of every view."""

from dataclasses import dataclass

from optimizer.files.text import one_line
from optimizer.report.figures import points
from optimizer.store.confirmation import Comparison, Confirmation
from optimizer.store.counts import PairedUse, UseCounts

GROUP_NAMES = {"positive": "should use it", "negative": "should not use it"}
_KIND_WIDTH = 44
_HARD = " (hard)"
_WITH_HARD = " (with hard ones)"
_ORDINARY = " (ordinary)"


@dataclass(frozen=True)
class ShareRow:
    """The share of runs that passed."""

    label: str
    before: float
    after: float
    before_text: str
    """Such as "28 of 42", or else "67%"."""
    after_text: str
    unit: str = ""
    """What those count: "tasks", or "runs" if a task had several. Empty for a share."""


@dataclass(frozen=True)
class MeasuredRows:
    """The two wordings on the tasks that decided the result."""

    title: str
    held_out: bool
    rows: list[ShareRow]


def measured(result: Confirmation) -> MeasuredRows | None:
    held_out = result.opening > 0
    rows = []
    pair = deciding_counts(result)
    if result.weak_kinds:
        rows = rows_of(result.weak_kinds.counts, _HARD) + (rows_of(pair, _ORDINARY) if pair else [])
    elif pair:
        rows = rows_of(pair)
    elif held_out:
        for name, group in reversed(result.by["polarity"].items()):
            rows.append(share_row(GROUP_NAMES[name], group.baseline, group.winner))
    elif result.grid:
        rows = [share_row("all tasks", result.grid["baseline"], result.grid["winner"])]
    title = "held-out tasks" if held_out else "tuning tasks"
    if {row.unit for row in rows} != {"tasks"}:
        title = f"runs on {title}"
    return MeasuredRows(f"{title.capitalize()} passed", held_out, rows) if rows else None


def deciding_counts(result: Confirmation) -> PairedUse | None:
    return result.counts.get("reserve" if result.opening else "run_set")


def rows_of(pair: PairedUse, part: str = "") -> list[ShareRow]:
    sides = {
        "positive": (pair.before.should, pair.after.should),
        "negative": (pair.before.should_not, pair.after.should_not),
    }
    return [
        _counted_row(GROUP_NAMES[name] + part, *side)
        for name, side in sides.items()
        if side[0].runs
    ]


def _counted_row(label: str, before: UseCounts, after: UseCounts) -> ShareRow:
    shares = (before.passed / before.runs, after.passed / after.runs)
    texts = (f"{before.passed} of {before.runs}", f"{after.passed} of {after.runs}")
    return ShareRow(label, *shares, *texts, "runs" if after.runs > after.tasks else "tasks")


def share_row(label: str, before: float, after: float) -> ShareRow:
    return ShareRow(label, before, after, f"{before:.0%}", f"{after:.0%}")


def held_out_rows(result: Confirmation) -> list[tuple[str, str, str, str]]:
    """By model and by level. A grouping of one would only repeat the total."""
    groupings = [result.by.get(grouping, {}) for grouping in ("model", "level")]
    return [
        _compared_row(name + (_ORDINARY if result.weak_kinds else ""), group)
        for groups in groupings
        if len(groups) > 1
        for name, group in groups.items()
    ]


def held_out_kind_rows(result: Confirmation) -> list[tuple[str, str, str, str]]:
    """The least gain first."""
    kinds = sorted(result.by.get("kind", {}).items(), key=lambda kind: kind[1].gain)
    return [
        _compared_row(kind_label(name) + (_WITH_HARD if name in result.hard_kinds else ""), group)
        for name, group in kinds
    ]


def group_label(name: str) -> str:
    """`name` is a polarity, after a model or a level if it has one."""
    *group, polarity = name.rsplit(" ", 1)
    return ", ".join([*group, GROUP_NAMES[polarity]])


def kind_label(kind: str) -> str:
    return one_line(kind, _KIND_WIDTH)


def _compared_row(name: str, group: Comparison) -> tuple[str, str, str, str]:
    return name, f"{group.baseline:.0%}", f"{group.winner:.0%}", points(group.gain)
