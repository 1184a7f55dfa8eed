"""The terminal view, the web page and the overlaps, on made-up surveys."""

from dataclasses import replace

import pytest

from optimizer.cli.app import emit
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
