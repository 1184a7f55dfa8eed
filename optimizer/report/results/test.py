"""What `wordopt test` found, and its views: the terminal, Markdown and JUnit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal
from xml.etree import ElementTree

from optimizer.files.english import counted
from optimizer.files.text import one_line
from optimizer.report.formatting import REHEARSAL, points
from optimizer.report.markdown import markdown_text
from optimizer.results import Result
from optimizer.stats.change_test import ChangeOutcome, ChangeVerdict, Part

_LISTED_FILES = 5
_LISTED_TASKS = 30
_LONGEST_LINE = 2000
_CAUSES = {
    "did not act": "did not use it",
    "unneeded action": "used it when it should not",
    "unneeded write": "wrote when it should not",
    "unneeded offer": "offered when it should not",
}


@dataclass(frozen=True)
class Compared:
    """One task, over the runs that have a score on both sides."""

    id: str
    polarity: str
    task: str
    runs: int
    passed_before: int
    passed_now: int
    cause: str
    """Why a run failed that had passed before."""


@dataclass(frozen=True, kw_only=True)
class Tested(Result):
    verdict: ChangeOutcome = "unclear"
    reason: str = ""
    gain: float | None = None
    """An estimate of the change in the score. None until both kinds of task have been run."""
    interval: tuple[float, float] | None = None
    margin: float
    fixed: list[str] = field(default_factory=list)
    broke: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What worked before and no longer does, such as a hook. Any of them makes it `worse`."""
    cells: int = 0
    """The runs that this test made. Those that it found stored are `reused`."""
    reused: int = 0
    errors: int = 0
    cost_usd: float = 0.0
    stopped: Literal["limit"] | None = None
    rehearsal: bool
    subject: str
    against: str
    commit: str | None = None
    changed: list[str] = field(default_factory=list)
    """The files that differ, of those that Claude could see."""
    notes: list[str] = field(default_factory=list)
    tasks: list[Compared] = field(default_factory=list)


def why(verdict: ChangeVerdict, limit: str | None) -> str:
    """What follows the verdict's word."""
    if verdict.outcome == "worse":
        harmed = [part for part in verdict.parts if part.harmed]
        on_all_models = {part.positive for part in harmed if part.model is None}
        told = [part for part in harmed if not part.model or part.positive not in on_all_models]
        return "; ".join(map(_harm, told))
    if verdict.outcome == "better":
        return "more tasks pass, and neither kind of task is clearly harmed"
    if verdict.outcome == "same":
        return f"the score is within {100 * verdict.margin:g} points of what it was"
    if limit:
        return f"{limit}; run it again to go on from these runs"
    if verdict.too_many_errors:
        # Any other kind of error fails the test.
        return "too many runs had a call denied, and so have no score; see `wordopt check`"
    return "these tasks cannot tell the two apart; add tasks, or raise --reps or --margin"


def _harm(part: Part) -> str:
    tasks = "should use it" if part.positive else "should leave it alone"
    on_model = f" on {part.model}" if part.model else ""
    return f"fewer of the tasks where Claude {tasks} pass{on_model}"


def _summary(result: Tested) -> Iterator[str]:
    yield f"Compared {result.subject} with {result.against}."
    if result.changed:
        more = len(result.changed) - _LISTED_FILES
        files = ", ".join(result.changed[:_LISTED_FILES])
        yield f"Changed: {files} and {more} more." if more > 0 else f"Changed: {files}."
    if result.gain is not None and result.interval:
        low, high = map(points, result.interval)
        yield f"Estimated gain: {points(result.gain)} points, between {low} and {high}."
    if result.tasks:
        compared = sum(task.runs > 0 for task in result.tasks)
        yield (
            f"{len(result.fixed)} fixed and {len(result.broke)} broken, "
            f"of the {compared} of {len(result.tasks)} tasks that were compared."
        )
    if not result.cells and not result.reused:
        yield "Nothing was spent."
        return
    dollars = "free" if result.rehearsal else f"${result.cost_usd:.2f}"
    yield f"{counted(result.cells, 'new run')} ({dollars}), and {result.reused} reused."
    if result.errors:
        yield f"Left out as errors: {counted(result.errors, 'run')}."


def _groups(result: Tested) -> Iterator[tuple[str, list[Compared], int]]:
    """A heading, the tasks to list under it, and how many more there are."""
    for heading, names in (("Broken", result.broke), ("Fixed", result.fixed)):
        tasks = [task for task in result.tasks if task.id in names]
        if tasks:
            yield heading, tasks[:_LISTED_TASKS], max(0, len(tasks) - _LISTED_TASKS)


def _counts(task: Compared) -> str:
    counts = f"passed {task.passed_before} of {task.runs} before, {task.passed_now} now"
    return f"{counts}: {_CAUSES.get(task.cause, task.cause)}" if task.cause else counts


def _is_rehearsed(result: Tested) -> bool:
    """A verdict that needed no run holds for Claude too."""
    return result.rehearsal and bool(result.tasks)


def lines(result: Tested) -> Iterator[str]:
    if _is_rehearsed(result):
        yield REHEARSAL
    yield f"{result.verdict}: {result.reason}."
    yield from (f"  {_line(fault)}" for fault in result.faults)
    yield from map(_line, _summary(result))
    for heading, tasks, more in _groups(result):
        yield ""
        yield f"{heading}:"
        for task in tasks:
            yield f'  {task.id}  "{one_line(task.task, 70)}"  {_counts(task)}'
        if more:
            yield f"  and {more} more, which --json lists"
    yield from (f"Note: {_line(note)}" for note in result.notes)


def markdown(result: Tested) -> str:
    blocks = [f"### wordopt test: {result.verdict}"]
    if _is_rehearsed(result):
        blocks.append(f"**{REHEARSAL}**")
    blocks.append(f"**{result.verdict}**: {markdown_text(result.reason)}.")
    blocks.append(_bullets("Broken: ", result.faults))
    blocks.append(_bullets("", list(_summary(result))))
    for heading, tasks, more in _groups(result):
        rows = [f"| {heading} | Task | Runs |", "|---|---|---|"]
        for task in tasks:
            columns = (task.id, one_line(task.task), _counts(task))
            rows.append(f"| {' | '.join(map(markdown_text, columns))} |")
        if more:
            rows.append(f"| | and {more} more | |")
        blocks.append("\n".join(rows))
    blocks.append(_bullets("Note: ", result.notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullets(label: str, texts: Sequence[str]) -> str:
    return "\n".join(f"- {label}{markdown_text(text)}" for text in texts)


def failure_markdown(message: str) -> str:
    return f"### wordopt test: no verdict\n\nIt stopped: {markdown_text(message)}\n"


def junit(result: Tested) -> str:
    """Only `worse` fails it, as with the exit code. A task may flip by chance."""
    suite = ElementTree.Element("testsuite", name="wordopt test")
    headline = f"{result.verdict}: {result.reason}"
    is_worse = result.verdict == "worse"
    state = {"worse": "failure", "unclear": "skipped"}.get(result.verdict)
    _case(suite, "wordopt", "verdict", state, headline, list(lines(result)))
    for task in result.tasks:
        told = _counts(task) if task.runs else "not compared before the test stopped"
        state = None if task.runs else "skipped"
        if is_worse and task.id in result.broke:
            state = "failure"
        _case(suite, f"wordopt.{task.polarity}", task.id, state, told, [task.task, told])
    return _document(suite)


def failure_junit(message: str) -> str:
    suite = ElementTree.Element("testsuite", name="wordopt test")
    _case(suite, "wordopt", "verdict", "error", message, message.splitlines())
    return _document(suite)


def _case(
    suite: ElementTree.Element,
    group: str,
    name: str,
    state: str | None,
    message: str,
    output: Sequence[str],
) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=group, name=_line(name))
    if state:
        ElementTree.SubElement(case, state, message=_line(message))
    ElementTree.SubElement(case, "system-out").text = "\n".join(map(_line, output))


def _document(suite: ElementTree.Element) -> str:
    suite.set("tests", str(len(suite)))
    for key, state in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(key, str(len(suite.findall(f"testcase/{state}"))))
    root = ElementTree.Element("testsuites", suite.attrib)
    root.append(suite)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def _line(text: str) -> str:
    """XML cannot hold every character, and a file's name may hold any."""
    line = one_line(text, _LONGEST_LINE).encode(errors="replace").decode()
    return line.replace("\ufffe", "?").replace("\uffff", "?")
