"""The terminal view, the web page and the overlaps, on made-up surveys."""

from dataclasses import replace

import pytest

from optimizer.cli.app import emit
from optimizer.commands.survey import ranking
from optimizer.commands.survey.folder import SurveyCell
from optimizer.commands.survey.overlap import overlaps
from optimizer.report.results.survey import Confusion, SurveyedSkill
from optimizer.report.survey import page, sentences
from optimizer.report.survey.matrix import matrices
from optimizer.report.terminal.survey import view
from tests.support.browser import HOSTILE, needs_chromium, opened
from tests.support.surveys import measured, share


def printed(survey, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    emit(False, survey, view(survey, "wordopt survey"))
    return capsys.readouterr().out


def test_200_skills_fit_two_screens_and_end_with_where_to_tune(capsys, monkeypatch):
    survey = measured(200)
    out = printed(survey, capsys, monkeypatch)
    lines = out.splitlines()
    assert lines[0].startswith("REHEARSAL")
    assert len(lines) < 70 and max(map(len, lines)) <= 80
    assert "and 188 more" in out and f"and {len(survey.confusions) - 5} more" in out
    assert lines[-1].strip() == survey.targets[-1].command


def test_a_name_stays_text_in_the_terminal(capsys, monkeypatch):
    out = printed(measured(6, HOSTILE), capsys, monkeypatch)
    assert "[bold]x[/bold]" in out and "\x1b" not in out


def test_an_interval_is_never_shown_narrower_than_it_is():
    assert sentences.interval(share(1, 1200)) == "0-1%"
    assert sentences.interval(share(8, 8)) == "67-100%"


def test_the_matrix_has_each_count_in_its_square_and_claude_code_s_own_skills():
    survey = measured(30)
    first, taker = survey.confusions[0].skill, survey.confusions[0].taken_by
    built_in = Confusion(first, "simplify", share(1, 24), [])
    survey = replace(survey, confusions=[*survey.confusions, built_in])
    worst, whole = matrices(survey)
    assert worst.skills[:2] == [first, taker] and len(worst.skills) <= 18
    rows = {whose: dict(zip(whole.skills, row, strict=True)) for whose, row in whole.rows}
    assert set(rows) == {None, *(skill.name for skill in survey.skills)}
    for confusion in survey.confusions:
        assert rows[confusion.skill][confusion.taken_by].share == confusion.taken
    assert rows[first][first].share == survey.skills[0].recall
    assert rows[taker][first] is None
    assert "simplify" in page.html(survey)


@needs_chromium
def test_the_page_of_200_skills_works_offline_on_a_dark_phone(tmp_path):
    survey = measured(200, HOSTILE)
    (tmp_path / "survey.html").write_text(page.html(survey), encoding="utf-8")
    phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
    with opened(tmp_path / "survey.html", **phone) as shown:
        assert shown.evaluate("document.documentElement.scrollWidth") <= 390
        assert shown.locator("script").count() == 0
        assert shown.locator("#skills tbody tr").count() == 200
        square = shown.locator(".matrix .taken a").first
        assert square.inner_text() == sentences.count(survey.confusions[0].taken)
        square.click()
        assert "<script>" in shown.inner_text("li:target")


def with_misses():
    """Skills that no confusion names miss 20 tasks of 24, and fewer."""
    survey = measured(60)
    cells = [
        SurveyCell("t", f"Task {number}. {HOSTILE}", skill.name, used, "haiku", "haiku")
        for place, skill in enumerate(survey.skills[25:35])
        for number, used in enumerate([None] * (20 - place) + [skill.name] * (4 + place))
    ]
    cells += [SurveyCell("t", "Hello.", None, used, "haiku", "haiku") for used in (None, None, "x")]
    recalls = ranking.recalls([skill.name for skill in survey.skills[25:35]], cells)
    skills = [replace(each, recall=recalls.get(each.name, each.recall)) for each in survey.skills]
    misses, left_alone = ranking.misses(cells), ranking.left_alone(cells)
    return replace(survey, skills=skills, misses=misses, left_alone=left_alone)


def test_runs_that_used_no_skill_have_a_column_and_a_section(capsys, monkeypatch):
    survey = with_misses()
    name = survey.skills[25].name
    worst, _ = matrices(survey)
    assert name in worst.skills
    counts = {whose: sentences.count(square.share) for whose, square in worst.unused.items()}
    assert (len(counts), counts[name], counts[None]) == (11, "20/24", "2/3")
    assert "No skill was used on 20/24" in printed(survey, capsys, monkeypatch)


@needs_chromium
def test_a_square_of_misses_leads_to_all_their_tasks(tmp_path):
    (tmp_path / "survey.html").write_text(page.html(with_misses()), encoding="utf-8")
    with opened(tmp_path / "survey.html") as shown:
        assert shown.locator(".matrix thead th").nth(1).inner_text() == "no skill was used"
        shown.locator(".matrix th + td a:text-is('20/24')").first.click()
        shown.click("li:target summary")
        assert shown.inner_text("li:target").count("<script>") == 20


def test_the_page_has_every_task_that_went_to_the_wrong_skill():
    survey = measured(6)
    own, taker = (skill.name for skill in survey.skills[:2])
    cells = [SurveyCell(f"t{n}", f"Stray {n}.", own, taker, "haiku", "") for n in range(8)]
    shown = page.html(replace(survey, confusions=ranking.confusions(cells)))
    assert shown.count("<li>Stray ") == 8 and "<summary>5 more</summary>" in shown


def test_only_a_measured_survey_says_worst_first(capsys, monkeypatch):
    ranked = measured(6)
    for survey in (ranked, replace(ranked, measured=None, confusions=[])):
        for shown in (page.html(survey), printed(survey, capsys, monkeypatch)):
            assert ("worst first" in shown) == (survey is ranked)


def described(*descriptions):
    return [
        SurveyedSkill(f"p:{number}", "p", "skill", "", text, len(text), True, [])
        for number, text in enumerate(descriptions)
    ]


@pytest.mark.parametrize(
    "texts",
    [
        (
            "Reviews pull requests for bugs. Use when the user asks for it.",
            "Draws charts from a table. Use when the user asks for it.",
            "Use when reviewing a pull request, to find a bug.",
        ),
        ("审查代码并查找错误", "根据表格绘制图表", "查找代码中的错误"),
        ("Проверяет договоры аренды", "Рисует диаграммы", "Для договора аренды"),
    ],
)
def test_overlap_goes_by_subject_in_any_form_and_not_by_boilerplate(texts):
    assert [pair.skills for pair in overlaps(described(*texts))] == [("p:0", "p:2")]
