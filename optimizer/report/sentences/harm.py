"""A caution: where a wording does harm, how much, and whether that could be chance."""

from dataclasses import dataclass, replace

from optimizer.files.english import counted
from optimizer.report.sentences.gate_reasons import SET_NAMES, gate_reason
from optimizer.report.sentences.skills import MOST_NAMED, names
from optimizer.report.table_rows import kind_label
from optimizer.stats.signs_of_harm import could_be_chance
from optimizer.store.counts import GroupCounts, PassCounts
from optimizer.store.gate_evidence import GateReason

BEYOND_CHANCE = "Chance alone would seldom do such harm."
_CHANCE = {True: "That could be chance.", False: BEYOND_CHANCE, None: ""}


@dataclass(frozen=True)
class HarmRow:
    label: str
    counts: PassCounts
    kind: str = ""
    """If the row is one kind of request."""


@dataclass(frozen=True)
class Caution:
    text: str
    """Whole sentences."""
    finding: str = ""
    """Its start, with no figures."""
    counted: str = ""
    """What `rows` count, such as "held-out tasks passed"."""
    rows: tuple[HarmRow, ...] = ()
    """The kinds that lost, the rest, and the sum. Empty if nothing was counted."""


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:].removesuffix('.')}."


def caution(doubt: GateReason) -> Caution:
    seen = doubt.seen
    if seen is None:
        return Caution(sentence(gate_reason(doubt)))
    is_work = doubt.cause == "less_work_done"
    finding = gate_reason(replace(doubt, cause="less_done") if is_work else doubt)
    what = f"{_unit(doubt, seen)} {'got done' if is_work else 'passed'}"
    sentences = [sentence(f"{finding}: {seen.after} of {seen.runs} {what}, {_change(seen)}")]
    if seen.kinds:
        sentences.append(_where(doubt, seen))
    if seen.loss > 0 or seen.lost:
        sentences.append(_CHANCE[could_be_chance(doubt)])
    return Caution(" ".join(filter(None, sentences)), sentence(finding), what, _rows(seen))


def _unit(doubt: GateReason, seen: GroupCounts) -> str:
    if skills := doubt.facts.get("skills"):
        return f"runs on {'its' if len(skills) == 1 else 'their'} own tasks"
    tasks = f"{SET_NAMES[doubt.facts.get('tasks', 'reserve')]} tasks"
    return f"runs on {tasks}" if seen.runs > seen.tasks else tasks


def _change(seen: GroupCounts) -> str:
    if seen.loss > 0:
        return f"down from {seen.before}"
    change = f"up from {seen.before}" if seen.loss else "as before"
    return f"{change}, but it lost {seen.lost} that had passed" if seen.lost else change


def _where(doubt: GateReason, seen: GroupCounts) -> str:
    kinds = names([f"“{kind_label(kind)}”" for kind in seen.kinds], MOST_NAMED, "other kinds of")
    lost = sum(seen.kinds.values(), PassCounts())
    is_leaving_alone = str(doubt.facts.get("guarded")).endswith("negatives")
    # Such a task also fails if Claude only offers the plugin, or leaves out another's skill.
    verb = "fires on" if is_leaving_alone and seen.fired == seen.lost else "fails on"
    failed, failed_before = lost.runs - lost.after, lost.runs - lost.before
    count = f"{failed} of {counted(lost.runs, 'run' if seen.runs > seen.tasks else 'task')}"
    if failed_before:
        return f"It now {verb} more {kinds} requests ({count}, up from {failed_before})."
    return f"It now also {verb} {kinds} requests ({count})."


def _rows(seen: GroupCounts) -> tuple[HarmRow, ...]:
    rows = [HarmRow(kind_label(kind), counts, kind) for kind, counts in seen.kinds.items()]
    rest = seen - sum(seen.kinds.values(), PassCounts())
    if rows and rest.runs:
        rows.append(HarmRow("Other requests", rest))
    return (*rows, HarmRow("In all", seen + PassCounts()))
