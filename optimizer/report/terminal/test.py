"""`test` for the terminal, and the same as Markdown and as JUnit XML."""

from collections.abc import Iterator, Sequence

from optimizer.files.english import counted, first_few
from optimizer.files.text import one_line
from optimizer.report.figures import points
from optimizer.report.junit import CaseState, JunitCase, junit_xml
from optimizer.report.markdown import markdown_text
from optimizer.report.results.test import Compared, Tested
from optimizer.report.sentences.rehearsal import REHEARSAL
from optimizer.report.sentences.skills import SKILL_COLUMNS, skill_rows

_LISTED_TASKS = 30
_LONGEST_LINE = 2000
_CAUSES = {
    "did not act": "did not use it",
    "unneeded action": "used it when it should not",
    "unneeded write": "wrote when it should not",
    "unneeded offer": "offered when it should not",
}


def _summary(result: Tested) -> Iterator[str]:
    yield f"Compared {result.subject} with {result.against}."
    if result.changed:
        yield f"Changed: {first_few(result.changed)}."
    # An early `worse` can come before anything bounds the gain.
    if result.gain is not None and result.interval and result.interval[1] - result.interval[0] < 2:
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
    if result.changed and not result.cells and not result.stopped:
        yield "This test was free: the stored runs hold for both sides."
    if result.errors:
        yield f"Left out as errors: {counted(result.errors, 'run')}."


def _groups(result: Tested) -> Iterator[tuple[str, list[Compared], int]]:
    """A heading, the tasks to list under it, and how many more there are."""
    for heading, names in (("Broken", result.broke), ("Fixed", result.fixed)):
        tasks = [task for task in result.tasks if task.id in names]
        if tasks:
            yield heading, tasks[:_LISTED_TASKS], max(0, len(tasks) - _LISTED_TASKS)


def _counts(task: Compared, result: Tested) -> str:
    counts = f"passed {task.passed_before} of {task.runs} before, {task.passed_now} now"
    if task.id in result.broke and task.passed_now >= task.passed_before:
        counts += ", but fewer on one model"
    if task.cause and task.id not in result.fixed:
        counts += f": {_CAUSES.get(task.cause, task.cause)}"
    return counts


def _skill_counts(result: Tested) -> Iterator[tuple[str, str]]:
    for name, before, after, takers, note in skill_rows(result.skills):
        counts = before and f"passed {before} before, {after} now"
        yield name, "; ".join(filter(None, (counts, note, takers and f"taken by {takers}")))


def _skill_lines(result: Tested) -> Iterator[str]:
    rows = [(_line(name), told) for name, told in _skill_counts(result) if result.skills[name].runs]
    if not rows:
        return
    yield ""
    yield "Each on its own tasks:"
    width = max(len(name) for name, _ in rows)
    yield from (f"  {name:{width}}  {_line(told)}" for name, told in rows)
    if not_run := [name for name, change in result.skills.items() if not change.runs]:
        yield f"  Not run before the test stopped: {_line(first_few(not_run))}"


def _is_rehearsed(result: Tested) -> bool:
    """A verdict that needed no run holds for Claude too."""
    return result.rehearsal and bool(result.tasks)


def lines(result: Tested) -> Iterator[str]:
    if _is_rehearsed(result):
        yield REHEARSAL
    yield f"{result.verdict}: {result.reason}."
    yield from (f"  {_line(fault)}" for fault in result.faults)
    yield from map(_line, _summary(result))
    yield from _skill_lines(result)
    for heading, tasks, more in _groups(result):
        yield ""
        yield f"{heading}:"
        for task in tasks:
            yield f'  {task.id}  "{one_line(task.task, 70)}"  {_counts(task, result)}'
        if more:
            yield f"  and {more} more, which --json lists"
    yield from (f"Note: {_line(note)}" for note in result.notes)
    if result.verdict == "worse":
        yield "Mend the change, and test it again. The old side is not paid for twice."
    elif result.verdict == "unclear" and result.tasks and not result.unchecked:
        yield "No harm was found, so it passes."


def markdown(result: Tested) -> str:
    blocks = [f"### wordopt test: {result.verdict}"]
    if _is_rehearsed(result):
        blocks.append(f"**{REHEARSAL}**")
    blocks.append(f"**{result.verdict}**: {markdown_text(result.reason)}.")
    blocks.append(_bullets("Broken: ", result.faults))
    blocks.append(_bullets("", list(_summary(result))))
    if result.skills:
        header = ("Skill", *map(str.capitalize, SKILL_COLUMNS))
        blocks.append(_table(header, skill_rows(result.skills)))
    for heading, tasks, more in _groups(result):
        rows = [(task.id, one_line(task.task), _counts(task, result)) for task in tasks]
        if more:
            rows.append(("", f"and {more} more", ""))
        blocks.append(_table((heading, "Task", "Runs"), rows))
    blocks.append(_bullets("Note: ", result.notes))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(map(markdown_text, row))} |" for row in (header, *rows))
    return "\n".join([head, "|---" * len(header) + "|", *body])


def _bullets(label: str, texts: Sequence[str]) -> str:
    return "\n".join(f"- {label}{markdown_text(text)}" for text in texts)


def failure_markdown(message: str) -> str:
    return f"### wordopt test: no verdict\n\nIt stopped: {markdown_text(message)}\n"


def junit(result: Tested) -> str:
    """It fails where the exit code is not 0. A task may flip by chance."""
    headline = _line(f"{result.verdict}: {result.reason}")
    unchecked = result.unchecked
    state: CaseState | None = "skipped" if result.verdict == "unclear" else None
    if result.verdict == "worse" or unchecked:
        state = "failure"
    cases = [JunitCase("wordopt", "verdict", state, headline, list(lines(result)))]
    for name, told in _skill_counts(result):
        harm = result.skills[name].state
        state = None if harm == "clear" else "skipped"
        if harm == "harmed" or (unchecked and name in unchecked.skills):
            state = "failure"
        cases.append(JunitCase("wordopt.skill", name, state, told, [told]))
    failed = result.broke if result.verdict == "worse" else unchecked.breaks if unchecked else []
    for task in result.tasks:
        told = _counts(task, result) if task.runs else "not compared before the test stopped"
        state = None if task.runs else "skipped"
        if task.id in failed:
            state = "failure"
        group = f"wordopt.{task.polarity}"
        cases.append(JunitCase(group, task.id, state, told, [_line(task.task), told]))
    return junit_xml("wordopt test", cases, in_suites=True)


def failure_junit(message: str) -> str:
    case = JunitCase("wordopt", "verdict", "error", _line(message), message.splitlines())
    return junit_xml("wordopt test", [case], in_suites=True)


def _line(text: str) -> str:
    """A file's name may hold half of a surrogate pair, which no encoding can write."""
    return one_line(text, _LONGEST_LINE).encode(errors="replace").decode()
