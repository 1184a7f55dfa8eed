import json

import pytest

from optimizer.errors import BadInput
from optimizer.workspace.importing.queries import Query, read_queries
from optimizer.workspace.importing.split import split
from tests.support import write

SKILLS = {"draw": "draw", "paint": "paint"}
CLEAN = [("Draw a жук, please", True), ("Sort it", False)]
ROWS = [
    {"query": "Draw a жук, please", "should_trigger": True},
    {"query": "Sort it", "should_trigger": "false"},
]
CSV = 'query,should_trigger\n"Draw a жук, please",yes\nSort it,0\n'
EVALS = [
    {"task": CLEAN[0][0], "expect": [{"path": "skills/draw/SKILL.md"}]},
    {"task": "Sort it", "absent": [{"path": "skills/draw/SKILL.md"}]},
    {"task": "Other", "expect": [{"path": "CLAUDE.md"}]},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", ROWS),
        (
            "a.txt",
            json.dumps(
                {"cases": [{"Prompt": text, "expected_trigger": label} for text, label in CLEAN]}
            ),
        ),
        ("a.json", json.dumps(ROWS).encode("utf-16")),
        ("a.jsonl", "\n\n".join(map(json.dumps, ROWS))),
        ("a.yaml", {"evals": ROWS}),
        ("a.json", {"version": 1, "scenarios": EVALS}),
        ("a.csv", CSV),
        ("a.CSV", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("a.csv", "My queries;\n\nQuery;Should Trigger\nDraw a жук, please;TRUE\n;\nSort it;No\n"),
        ("a.tsv", "label\tquery\n1\tDraw a жук, please\nFALSE\tSort it\n".encode("utf-16")),
    ],
)
def test_a_file_is_known_by_its_shape(tmp_path, name, content):
    queries = read_queries(write(tmp_path / name, content), SKILLS).queries
    assert [(query.text, query.positive) for query in queries] == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", ["Just text"], "row 1: has no label"),
        ("a.json", [ROWS[0], {"query": "x"}], "row 2: has no label"),
        ("a.json", [{"query": "x", "expect_skill": "sing"}], 'row 1: expects the skill "sing"'),
        ("a.json", "[" * 100_000, "nests too deeply"),
        ("a.csv", "query\nDraw\n", "no header row with labels"),
        ("a.csv", CSV + "Paint,maybe\n", "a.csv:4: the label is neither"),
        ("a.csv", CSV + "Paint, please,yes\n", "a.csv:4: has more cells"),
        ("a.csv", CSV.replace("жук", "café").encode("cp1252"), "a.csv:2: the encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_named(tmp_path, name, content, message):
    with pytest.raises(BadInput, match=message):
        read_queries(write(tmp_path / name, content), SKILLS)


def test_what_cannot_be_carried_over_is_listed(tmp_path):
    rows = [*ROWS, {"query": "/draw a cat", "should_trigger": True, "why": "x"}]
    notes = "\n".join(
        read_queries(write(tmp_path / "a.json", {"about": "x", "evals": rows}), SKILLS).not_carried
    )
    assert (
        "top-level about" in notes and "row 3: a typed command" in notes and "fields why" in notes
    )


def test_the_split_is_balanced_repeatable_and_keeps_near_duplicates_together():
    queries = [Query(f"row {n}", f"Topic{n} item{n} thing{n}", n % 2 == 0) for n in range(20)]
    twins = [
        Query(f"twin {n}", f"Draw me a very large red barn {word}", True)
        for n, word in enumerate("abc")
    ]
    declared = Query("row 30", "Held out by its file", False, held_out=True)
    tuning_tasks, held_out = split([*queries, *twins, declared], [], held_out_given=False)
    assert (tuning_tasks, held_out) == split([*queries, *twins, declared], [], held_out_given=False)
    assert (
        sum(not q.positive for q in tuning_tasks) == 4
        and len(tuning_tasks) + len(held_out) == 24
        and declared in held_out
    )
    assert len({twin in held_out for twin in twins}) == 1
    with pytest.raises(BadInput, match=r"row 9.*row 0.*opposite label"):
        split(
            [queries[0], Query("row 9", queries[0].text.upper(), False)], [], held_out_given=False
        )


def test_an_absent_skill_is_the_only_one_that_its_negative_forbids(tmp_path):
    negative = read_queries(
        write(tmp_path / "a.json", {"version": 1, "scenarios": EVALS}), SKILLS
    ).queries[1]
    assert (negative.positive, negative.forbids) == (False, ("draw",))
