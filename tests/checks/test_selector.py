"""The selector's two readings."""

import pytest

from optimizer.checks.delivery.artifacts import artifacts_of, with_documents
from optimizer.checks.trigger_evals.files import Eval
from optimizer.checks.trigger_evals.selector import ALL_KEYS, ANY_CUE, Selector
from optimizer.errors import BadInput
from optimizer.files.stems import holds_stems
from optimizer.plugin.reading import read_plugin
from tests.support import wordopt, write
from wordopt import reach

RULE = """---
agents: [builder]
modes: [edit]
paths: [billing/**]
triggers: [issuing refunds]
aliases: [chargeback]
entities: [Invoice]
task_types: [tax-report]
---
Keep money in cents.
"""


@pytest.mark.parametrize(
    ("phrase", "holds", "lacks"),
    [
        ("creating files", "Create a new file.", "Create a profile."),
        ("running queries", "The query runs slowly.", "The query is slow."),
        ("form", "Two forms.", "Format the platform."),
        ("drag and drop", "Dragging works, dropping fails.", "Drag and let go."),
        ("log in", "Users stay logged in.", "Rotate the log."),
        ("landing-page", "New landing pages", "New pages"),
        ("order status", "Index order_status.", "Index orders."),
        ("migracao", "Rever a MIGRAÇÃO", "Rever o plano"),
        ("новые файлы", "Создай новый файл", "Создай новый профиль"),
        ("αρχεία", "Άνοιξε το αρχείο", "Άνοιξε το παράθυρο"),
        ("किताब", "किताबें पढ़ो", "कुतुब देखो"),
        ("الملفات", "افتح الملف", "افتح الباب"),
        ("创建文件", "请创建一个新文件", "创新的建议和文章条件"),
        ("ファイルを作る", "新しいファイルの作り方", "ルイのファンを作る"),
        ("ひらがな", "ひらがなで書く", "ながらひ"),
        ("파일 생성", "새 파일을 생성해 줘", "일정을 생성해 줘"),
        ("ไฟล์", "สร้างไฟล์ใหม่", "เปิดไฟ"),
        ("API 文档", "更新API的文档", "更新文档"),
        ("קובץ", "צור קובץ חדש", "צור תיקייה"),
    ],
)
def test_a_phrase_fires_on_any_form_of_all_its_words(phrase, holds, lacks):
    assert holds_stems(phrase, holds)
    assert not holds_stems(phrase, lacks)


def test_a_phrase_without_a_word_never_fires():
    assert not holds_stems("?!", "What?!")


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "CLAUDE.md", "Be brief.")
    write(tmp_path / "rules/money.md", RULE)
    write(tmp_path / "rules/names.md", "---\naliases: [nickname, column]\n---\nOn names.\n")
    return tmp_path


def chosen(project, reading, **task):
    selector = Selector(reading)
    artifacts = artifacts_of([with_documents(read_plugin(project), selector.keys)])
    return selector.choose(artifacts, Eval(**{"agent": "builder", "mode": "edit", **task}))


@pytest.mark.parametrize(
    ("task", "cue"),
    [
        ({"paths": ["billing/a.py"]}, "path billing/**"),
        ({"task": "Issue a partial refund."}, 'trigger "issuing refunds"'),
        ({"task": "Handle chargebacks."}, 'alias "chargeback"'),
        ({"task": "List the invoices."}, 'entity "Invoice"'),
        ({"task": "Report last year's taxes."}, 'task type "tax-report"'),
    ],
)
def test_one_cue_is_enough_only_under_any_cue_and_never_past_a_filter(project, task, cue):
    def money(reading, **filters):
        return chosen(project, reading, **task, **filters)["rules/money.md"]

    assert not money(ALL_KEYS).tiers
    assert money(ANY_CUE).tiers == {"must_load"}
    assert money(ANY_CUE).detail == f"agent builder, mode edit, {cue}"
    assert money(ANY_CUE, agent="writer").cause == "agent-mismatch"
    assert money(ANY_CUE, mode="plan").cause == "mode-mismatch"


def test_filters_alone_select_only_a_rule_that_needs_no_cue(project):
    write(project / "rules/mine.md", "---\nagents: builder\n---\nFor builders.\n")
    write(project / "rules/ever.md", RULE.replace("---\n", "---\nload_tier: always\n", 1))
    placed = chosen(project, ANY_CUE, task="Mow the lawn.")
    assert {path for path in placed if placed[path].tiers} == {"rules/mine.md", "rules/ever.md"}
    assert placed["rules/money.md"].detail == (
        "no path fits billing/**, and the task holds none of: "
        "issuing refunds, chargeback, Invoice, tax-report"
    )


def test_a_router_s_own_skill_is_a_skill_only_under_any_cue(project):
    path = "router/pay/SKILL.md"
    write(project / path, "---\ntriggers: [refund]\n---\nPay it back.\n")
    assert chosen(project, ALL_KEYS, task="A refund.")[path].tiers == {"must_load"}
    assert chosen(project, ANY_CUE, task="A refund.")[path].tiers == {"skills"}


def test_one_cue_is_enough_by_default(project):
    def expecting(path, task, tier="must_load"):
        expect = [{"path": f"rules/{path}.md", "in": tier}]
        return {"agent": "builder", "mode": "edit", "task": task, "expect": expect}

    tasks = [
        expecting("money", "Issue a refund."),
        expecting("names", "Allow nicknames."),
        expecting("money", "Mow the lawn."),
        expecting("money", "Issue a refund.", "should_load"),
    ]
    evals = write(project / "evals.json", {"version": 1, "scenarios": tasks})

    strict = reach(project, evals, selector=ALL_KEYS)
    assert [check.passed for check in strict.checks] == [False] * 4
    assert (strict.uncovered, strict.warnings) == (["rules/money.md"], [])

    default = wordopt(project, "reach", evals, "--json", real=True).json
    assert [check["passed"] for check in default["checks"]] == [True, True, False, False]
    assert any('the alias "column" fires on' in warning for warning in default["warnings"])


def test_an_unknown_reading_and_two_selectors_at_once_are_refused(project):
    with pytest.raises(BadInput, match='did you mean "any-cue"'):
        reach(project, selector="any_cue")
    with pytest.raises(BadInput, match="give only one"):
        reach(project, selector=ALL_KEYS, selector_cmd="true")
