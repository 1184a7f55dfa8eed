"""A field is told by its values, and a row is never imported without what gives it its meaning."""

import pytest

from optimizer.errors import BadInput
from optimizer.workspace.importing.queries import read_queries
from tests.support import write

SKILLS = {"draw": "draw", "paint": "paint", "critic": "critic"}
A, B, C = "Sketch a barn", "Colour the sky", "Book a train"
DRAWS, PAINTS = (A, True, ("draw",), ()), (B, True, ("paint",), ())
NOT_DRAW, NOTHING = (C, False, (), ("draw",)), (C, False, (), ())
PLAIN = [(A, True, (), ()), NOTHING]


@pytest.fixture
def read(tmp_path):
    def read(name, content, **given):
        imported = read_queries(write(tmp_path / name, content), SKILLS, **given)
        return [(each.text, each.positive, each.expects, each.forbids) for each in imported.queries]

    return read


def page(*titles):
    cases = zip(titles, (A, C), ("Yes", "No, it is travel"), strict=True)
    return "# Checks for: draw\n" + "".join(
        f'## {title}\n\n**Prompt:**\n> "{text}"\n\n**Expected Invocation:** {label}\n\n'
        "**Look for:**\n- Whether it asks first\n\n---\n"
        for title, text, label in cases
    )


def graded(*outputs):
    rows = zip((A, B), outputs, strict=False)
    return [{"id": n, "prompt": p, "expected_output": out} for n, (p, out) in enumerate(rows)]


READ = {
    "cases.md": (page("First", "Second"), [DRAWS, NOT_DRAW]),
    "titled-cases.md": (page("1: Plain", "2: Negative — far off"), [DRAWS, NOT_DRAW]),
    "bullets.md": (f"- Prompt: {A}\n- Expected: yes\n\n- Prompt: {C}\n- Expected: no\n", PLAIN),
    "notes.md": (f"## Positive\n- {A}\n## Negative\n- {C}\n\n**Notes:**\n- Far off\n", PLAIN),
    "groups.yaml": (
        [
            {"name": "draw", "positive": [A], "negative": [{"prompt": B, "route": "Ｐaint."}]},
            {"name": "sculpt", "negative": [C]},
        ],
        [DRAWS, (B, False, ("paint",), ("draw",))],
    ),
    "other-lists.yaml": ({"skill": "draw", "queries": [A], "bad_examples": [C]}, [DRAWS]),
    "other-table.md": (f"| Input | Output |\n|-|-|\n| a | b |\n# Negative\n- {C}", [NOTHING]),
    "keys.yaml": ({"draw": {"positive": [A]}, "sculpt": {"negative": [C]}}, [DRAWS]),
    "target.json": (
        [
            {"query": B, "label": True, "target": "/paint"},
            {"query": C, "label": 0, "target": "none"},
        ],
        [PAINTS, NOTHING],
    ),
    "kinds.csv": (
        "id,text,kind,expected_skill,acceptable_skills\n"
        f"1,{A},implicit,draw,critic\n2,{B},neighbor_negative,paint,\n3,{C},out_of_scope,,\n",
        [(A, True, ("draw", "critic"), ()), PAINTS, NOTHING],
    ),
    "kinds.jsonl": (
        f'{{"text": "{A}", "kind": "implicit", "expected_skill": "draw"}}\n'
        f'{{"text": "{C}", "kind": "out_of_scope", "acceptable_skills": []}}\n',
        [DRAWS, NOTHING],
    ),
    "lists.json": (
        [{"skill": "draw", "queries": [A]}, {"owner": "paint", "prompts": [B]}],
        [DRAWS, PAINTS],
    ),
    "labelled-lists.json": (
        [{"should_trigger": True, "queries": [A]}, {"should_trigger": False, "queries": [C]}],
        PLAIN,
    ),
    "match.json": (
        {
            "skill": "draw",
            "rows": [
                {"kind": "positive", "prompt": A, "expected_match": True},
                {"kind": "negative", "prompt": C, "expected_match": False},
            ],
        },
        [DRAWS, NOT_DRAW],
    ),
    "evals.json": (
        {"skill_name": "draw", "evals": graded("An outline.", "Defers to the paint skill.")},
        [DRAWS],
    ),
    "nested.yaml": (
        [{"input": A, "expected": {"skill": "draw"}}, {"input": C, "expected": {"skill": None}}],
        [DRAWS, NOTHING],
    ),
    "spanish.csv": (f"query;label\n{A};VERDADERO\n{C};FALSO\n", PLAIN),
    "portuguese.csv": (f"query;serve\n{A};VERDADEIRO\n{C};FALSO\n", PLAIN),
    "inverted.csv": (f"query,is_negative\n{A},false\n{C},true\n", PLAIN),
}


@pytest.mark.parametrize("name", READ)
def test_a_field_is_told_by_its_values(read, name):
    content, expected = READ[name]
    assert read(name, content) == expected


@pytest.mark.parametrize(
    ("table", "choice", "expected"),
    [
        (f"query,ok,hard\n{A},yes,no\n{C},no,yes", ["ok=label"], PLAIN),
        (f"query,skill,hard\n{A},draw,no\n{B},paint,yes", ["hard=ignore"], [DRAWS, PAINTS]),
        (f"query,skill,sort\n{A},draw,sly", ["sort=ignore"], [DRAWS]),
        (f"query,label,other\n{C},no,draw", ["other=about"], [NOT_DRAW]),
        (f"query,label,one,two\n{A},yes,draw,paint", ["one=about"], [DRAWS]),
        (f"query,label,expected\n{C},yes,no", ["label=ignore"], [NOTHING]),
    ],
)
def test_two_readings_are_refused_until_one_is_chosen(read, table, choice, expected):
    with pytest.raises(BadInput, match=f"may .*, or .*--field {choice[0].partition('=')[0]}="):
        read("a.csv", table)
    assert read("a.csv", table, fields=choice) == expected


def test_graded_prompts_are_positives_only_of_a_skill_that_is_known(read):
    assert read("a.json", graded("An outline."), beside="draw") == [DRAWS]
    with pytest.raises(BadInput, match="has no label"):
        read("a.json", graded("An outline."))


def test_an_unknown_role_is_refused(read):
    with pytest.raises(BadInput, match="NAME=ROLE"):
        read("a.json", [], fields=["ok=yes"])
