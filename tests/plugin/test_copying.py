import pytest

from optimizer.files.words import alike, fingerprint, words
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.copied_tasks import why_copied
from tests.support.workspaces import TRIGGER_SETS, make_plugin, needs_trigger_sets, write


@pytest.fixture
def plugin(tmp_path):
    make_plugin(tmp_path)
    body = "Mind scrolling in long views. Ask which paper the print is meant for."
    write(tmp_path / "skills/draw/SKILL.md", f"---\ndescription: Draws.\n---\n{body}\n")
    write(tmp_path / "skills/draw/references/api.md", "Call set_stroke first.")
    return read_plugin(tmp_path)


@pytest.mark.parametrize(
    ("task", "text"),
    [
        ("My ScrollView stutters.", "Use it for a ScrollView."),
        ("Crop and/or resize it in CI/CD on GitHub.", "For GitHub, CI/CD, ink and/or paint."),
        ("Why does set_stroke fail?", "Covers set_stroke."),
        ("Which paper the print is meant for is moot.", "Ask which paper the print is meant for."),
        ("猫の絵を作成してください。", "図が必要なときは、このスキルで作成してください。"),
        ("画像の追加/削除をしたい", "図形の追加/削除に使う。"),
        ("请帮我创建一个新的流程图", "当用户想创建一个新的图表时使用。"),
        ("ช่วยวาดรูปภาพแมวให้หน่อย", "ใช้เมื่อผู้ใช้ต้องการวาดรูปภาพ"),
        ("데이터베이스 마이그레이션 좀 도와줘", "데이터베이스 마이그레이션 작업에 사용합니다."),
    ],
)
def test_ordinary_language_and_the_skill_s_own_terms_are_allowed(plugin, task, text):
    assert why_copied({"description": text}, plugin, [task]) is None


@pytest.mark.parametrize("name", ["InvoiceView", "src/billing/tax", "sync_orders.py"])
@pytest.mark.parametrize("task", ["Mend {} now.", "この{}を直して"])
def test_an_identifier_peculiar_to_a_task_is_refused(plugin, task, name):
    reason = why_copied({"description": f"For {name}."}, plugin, [task.format(name)])
    assert f"copies the identifier {name} " in reason


@pytest.mark.parametrize(
    "task",
    [
        "请把上个季度华东地区的销售数据画成图",
        "先週の営業会議で決まった新製品の発売日程を図にして",
        "ช่วยวาดรูปแมวสีขาวนั่งอยู่บนหลังคาบ้านตอนกลางคืน",
    ],
)
def test_a_copied_sentence_is_refused_in_any_script(plugin, task):
    quoted_phrase = why_copied({"description": task}, plugin, [task]).split('"')[1]
    assert quoted_phrase in task


def test_a_name_in_many_tasks_is_a_term_but_a_file_is_not(plugin):
    tasks = [f"{verb} the TextField in form.swift" for verb in ("Fix", "Hide", "Move")]
    assert why_copied({"description": "For a TextField."}, plugin, tasks) is None
    assert why_copied({"description": "For a TextField."}, plugin, tasks[:2])
    assert why_copied({"description": "For form.swift."}, plugin, tasks)


@needs_trigger_sets
@pytest.mark.parametrize(
    ("skill", "name", "allowed"),
    [
        ("swiftui-expert", "ScrollView", True),
        ("swiftui-expert", "NavigationView", True),
        ("bpmn", "parseOrder", False),
        ("bpmn", "refund.bpmn", False),
    ],
)
def test_public_skills_may_name_their_domain_and_not_a_user_s_code(skill, name, allowed):
    plugin = read_plugin(TRIGGER_SETS / skill)
    reason = why_copied({"description": f"For {name}."}, plugin, [f"Look at {name}."])
    assert (reason is None) == allowed


@pytest.mark.parametrize(
    ("text", "reworded", "another"),
    [
        (
            "このプロジェクトのデータベースのバックアップを作成してください",
            "このプロジェクトのデータベースのバックアップを作成して",
            "このプロジェクトのテストを実行してください",
        ),
        (
            "请帮我把这个项目的数据库备份一下",
            "帮我把这个项目的数据库备份一下吧",
            "请帮我把这个图画一下",
        ),
        ("ช่วยสำรองฐานข้อมูลของโครงการนี้ให้หน่อย", "ช่วยสำรองฐานข้อมูลของโครงการนี้ให้ที", "ช่วยลบรูปนี้ให้หน่อย"),
        (
            "이 프로젝트의 데이터베이스를 백업해 주세요",
            "이 프로젝트의 데이터 베이스를 백업해주세요",
            "이 프로젝트의 테스트를 실행해 주세요",
        ),
    ],
)
def test_near_duplicates_are_told_from_other_requests_in_any_script(text, reworded, another):
    assert alike(fingerprint(text), fingerprint(reworded))
    assert not alike(fingerprint(text), fingerprint(another))


def test_fingerprints_keep_marks_with_their_letters_and_are_never_empty():
    assert fingerprint("Draw a cat") == {("draw",), ("a",), ("cat",), ("draw", "a"), ("a", "cat")}
    assert fingerprint("किताब") == {("किताब",)}
    assert not fingerprint("ข้าว") & fingerprint("ข่าว")
    assert fingerprint("猫")


def test_words_gives_what_stored_openings_were_hashed_with():
    assert words("Ａ_b 猫の ข้า 한국어") == ["a", "b", "猫", "の", "ข", "้", "า", "한국어"]
