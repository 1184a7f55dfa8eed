"""A survey for the terminal: the worst of each part, and the rest counted."""

from collections import Counter
from collections.abc import Sequence

from rich.console import RenderableType
from rich.padding import Padding

from optimizer.files.text import one_line
from optimizer.report.results.survey import Survey, SurveyedSkill
from optimizer.report.survey import sentences
from optimizer.report.terminal.basics import View, banner, line, table

_SKILLS = 12
_ITEMS = 5


def view(survey: Survey, again: str) -> View:
    """`again` is the command that made this survey, less its limits."""
    yield from banner(bool(survey.measured and survey.measured.rehearsal))
    yield line(sentences.headline(survey), "bold")
    yield line(sentences.size(survey))
    if survey.measured:
        yield line(sentences.spending(survey.measured))
    yield from _section("Not surveyed", survey.skipped)
    yield from _section("Warnings", survey.warnings)
    yield from _losses(survey)
    together = ", with all plugins loaded" if len(survey.plugins) > 1 else ""
    yield _heading(f"The listing of skills{together}")
    for listing in survey.listings:
        yield _item(sentences.listing(listing), "red" if listing.overflows else "")
    yield from _skills(survey)
    if survey.measured:
        takings = [f"{sentences.taking(each)}." for each in survey.confusions]
        yield from _section("Who takes whose tasks", takings, "No run used the wrong skill.")
        misses = [f"{sentences.missing(each)}." for each in survey.misses]
        yield from _section(sentences.MISSES_HEADING, misses)
    else:
        yield from _overlaps(survey)
    yield from _room(survey)
    yield from _more(survey, again)
    yield from _targets(survey)


def _heading(text: str) -> RenderableType:
    return line(f"\n{text}", "bold")


def _item(text: str, style: str = "", indent: int = 2) -> RenderableType:
    return Padding(line(text, style), (0, 0, 0, indent), expand=False)


def _section(heading: str, lines: Sequence[str], if_none: str | None = None) -> View:
    if not lines and if_none is None:
        return
    yield _heading(heading)
    for text in lines[:_ITEMS] or [if_none or ""]:
        yield _item(one_line(text, 400))
    if len(lines) > _ITEMS:
        yield _item(f"and {len(lines) - _ITEMS} more")


def _losses(survey: Survey) -> View:
    losses = [(skill, loss) for skill in survey.skills for loss in skill.own_losses]
    yield _heading("Descriptions that are lost or cut on their way to Claude")
    if not losses:
        yield _item("None, while the listing has room.")
    for skill, loss in losses[:_ITEMS]:
        # A plain string is not wrapped, so the path can be clicked.
        yield f"  {one_line(skill.path, 400)}"
        yield _item(f"{loss.cause}: {loss.detail}. Fix: {loss.fix}.", "red", indent=4)
    if rest := Counter(loss.cause for _, loss in losses[_ITEMS:]):
        causes = ", ".join(f"{count} {cause}" for cause, count in rest.most_common())
        yield _item(f"and {rest.total()} more: {causes}")
    if hidden := sentences.typed_only(survey):
        yield _item(hidden)


def _skills(survey: Survey) -> View:
    shown = survey.skills[:_SKILLS]
    yield _heading(sentences.skills_heading(survey))
    if survey.measured:
        rows = [_measured_row(skill) for skill in shown]
        headers = ("recall", "95%", "false fires", "95%", "skill")
        yield Padding(table(*headers, rows=rows), (0, 0, 0, 2), expand=False)
    else:
        rows = [(f"{skill.bytes:>5,}", _named(skill)) for skill in shown]
        yield Padding(table("bytes", "skill", rows=rows), (0, 0, 0, 2), expand=False)
    if rest := survey.skills[_SKILLS:]:
        yield _item(f"and {len(rest)} more")
    yield _item(sentences.LEGEND if survey.measured else sentences.FREE_ORDER, "dim")


def _measured_row(skill: SurveyedSkill) -> tuple[str, ...]:
    shares = (skill.recall, skill.false_fires)
    figures = [
        text for share in shares for text in (sentences.count(share), sentences.interval(share))
    ]
    return *figures, _named(skill)


def _named(skill: SurveyedSkill) -> str:
    name = one_line(skill.name)
    remark = sentences.remark(skill)
    return f"{name} ({remark})" if remark else name


def _overlaps(survey: Survey) -> View:
    if sum(skill.offered for skill in survey.skills) < 2:
        return
    yield _heading("Descriptions that read most alike, from 0 to 1")
    if not survey.overlaps:
        yield _item("No two share many words.")
    for pair in survey.overlaps[:_ITEMS]:
        yield _item(f"{pair.similarity:.2f}  {' and '.join(pair.skills)}")
        yield _item(", ".join(pair.words), "dim", indent=8)
    if len(survey.overlaps) > _ITEMS:
        yield _item(f"and {len(survey.overlaps) - _ITEMS} more")


def _more(survey: Survey, again: str) -> View:
    yield ""
    if survey.html:
        yield f"All of it is in {survey.html}"
    elif len(survey.skills) > _SKILLS:
        yield "For every skill, add --html FILE or --json."
    if survey.measured:
        yield f"The tasks and runs are kept in {survey.measured.folder}"
        return
    yield line(
        "This was free: no model was asked, and no hook or MCP server was run. To measure how "
        "often Claude picks each skill, and who takes whose tasks, give a limit:"
    )
    yield f"  {again} --usd 10"


def _room(survey: Survey) -> View:
    if survey.room is None:
        return
    yield _heading(sentences.room_heading(survey.room))
    for text, typed in sentences.room_steps(survey.room):
        yield _item(one_line(text, 400))
        if typed:
            yield f"     {typed}"


def _targets(survey: Survey) -> View:
    yield _heading(sentences.targets_heading(survey))
    if not survey.targets:
        yield _item(sentences.no_targets(survey))
    for number, target in enumerate(survey.targets[:_ITEMS], 1):
        yield _item(f"{number}. {target.skill}: {target.why.removesuffix('.')}.")
        yield f"     {target.command}"
