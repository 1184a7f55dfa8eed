"""Each format as people write it, and the ways in which one could be misread."""

import datetime
import io
import json
import zipfile

import openpyxl
import pytest

from optimizer.errors import BadInput
from optimizer.workspace.importing.queries import read_queries
from optimizer.workspace.importing.split import split
from tests.support import write

SKILLS = {"draw": "draw", "art:draw": "draw", "paint": "paint", "critic": "critic"}
YES = ["Sketch a жук, please", "Outline my house"]
NO = ["Sort the list", "Book a train"]
CLEAN = [*((text, True) for text in YES), *((text, False) for text in NO)]
SECRET = "Zebra crossing"


@pytest.fixture
def read(tmp_path):
    def read(name, content, tuned=()):
        return read_queries(write(tmp_path / name, content), SKILLS, tuned)

    return read


def labels(imported):
    return sorted((query.text, query.positive) for query in imported.queries)


def calls(imported):
    return [(query.positive, query.expects, query.forbids) for query in imported.queries]


def lines(pattern, texts):
    return "".join(pattern.format(text) + "\n" for text in texts)


def xlsx(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def repacked(data, old, new):
    saved = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(data)) as source,
        zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return saved.getvalue()


def case(text, *checks):
    checks = [{"type": kind, "value": value} for kind, value in checks]
    return {"vars": {"ask": text}, "assert": checks}


HEADER = ["query", "should_trigger"]
TESTS = [case(text, ("skill-used" if yes else "not-skill-used", "draw")) for text, yes in CLEAN]
TABLE = "| Prompt | Should trigger? |\n|:--|:-:|\n"
FORMATS = {
    "two-lists.yaml": {"skill": "draw", "should_not_trigger": NO, "should_trigger": YES},
    "camel.json": json.dumps({"shouldTrigger": YES, "shouldNotTrigger": NO}),
    "nested.json": {"evals": {"positive": [{"prompt": t} for t in YES], "negative_examples": NO}},
    "triggers.json": {"triggers": YES, "non-triggers": NO},
    "by-skill.yaml": {"draw": YES[:1], "paint": YES[1:], "none": NO},
    "per-skill.json": [{"skill": "draw", "should_fire": YES, "near_misses": NO}],
    "null.json": [
        {"query": text, "expected_skill": "draw" if yes else None} for text, yes in CLEAN
    ],
    "none.csv": "query;expected skill\n" + lines("{};draw", YES) + lines("{};None", NO),
    "expected.yaml": [
        {"input": text, "expected": "draw" if yes else "none"} for text, yes in CLEAN
    ],
    "columns.tsv": f"Should trigger\tShould not trigger\n{YES[0]}\t{NO[0]}\n{YES[1]}\n\t{NO[1]}\n",
    "title.csv": "Positives;negatives\nquery;label\n" + lines("{};1", YES) + lines("{};0", NO),
    "promptfoo.tsv": "ask\t__Expected\t\n"
    + lines("{}\tskill-used:draw\t", YES)
    + lines("{}\tnot-skill-used:draw\t", NO),
    "promptfoo.yaml": {"prompts": ["{{ ask }}"], "providers": ["echo"], "tests": TESTS},
    "promptfoo-tests.jsonl": "\n".join(map(json.dumps, TESTS)),
    "promptfoo.csv": "ask,__expected\n"
    + lines('"{}",skill-used: draw', YES)
    + lines("{},not-skill-used:draw", NO),
    "table.md": "# Cases\n" + TABLE + lines("| {} | yes |", YES) + lines("| `{}` | ❌ No |", NO),
    "broken-table.md": TABLE + lines("| {} | ✅ |", YES) + "\n" + lines("| {} | **no** |", NO),
    "titled-tables.md": "## Positive cases\n| # | Query |\n|-|-|\n"
    + lines('| 1 | "{}" |', YES)
    + "## Negative cases\n| # | Query |\n|-|-|\n"
    + lines("| 2 | {} |", NO),
    "lists.md": "# Triggers\n- Read this first\n## ✅ Should trigger (2)\n### Direct\n"
    + lines('- "{}" — obvious', YES)
    + "## Shouldn’t trigger\nThey only look alike:\n"
    + lines("1. [ ] {}", NO),
    "tight.txt": "Should trigger:\n"
    + lines("- {}", YES)
    + "Should NOT trigger:\n"
    + lines("- {}", NO),
    "nested.md": "- **Should trigger**\n"
    + lines("  - {}", YES)
    + "- Must not fire\n"
    + lines("  * {}", NO),
    "book.xlsx": xlsx(Cases=[["My cases"], [], [None, *HEADER], *([None, *r] for r in CLEAN)]),
    "sheets.xlsx": xlsx(
        Positive=[["Prompt"], *zip(YES)],
        More=[HEADER, [NO[0], 0], [NO[1], "no"]],
        Old=[HEADER, ["Stale", True]],
        hidden=["Old"],
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_the_same_queries(read, name):
    assert labels(read(name, FORMATS[name])) == sorted(CLEAN)


@pytest.mark.parametrize(
    "text", ["1:30", "no", "010", "1.10", "2024-02-30", "0x1F", "C# or F#", "="]
)
def test_a_yaml_value_stays_as_it_was_typed(read, text):
    assert labels(read("a.yaml", f"- query: {text}\n  label: on\n")) == [(text, True)]
    assert labels(read("b.yaml", f"negative:\n- {text}")) == [(text, False)]


def test_a_comment_after_a_query_is_listed_and_any_other_is_not(read):
    imported = read("a.yaml", "- query: Draw a жук  # easy\n  label: yes #sure\n")
    assert labels(imported) == [("Draw a жук", True)]
    (note,) = imported.not_carried
    assert "row 1: YAML drops all from ` #` on" in note


@pytest.mark.parametrize(
    "texts",
    [
        ['"Sketch a cat', "Sort it", "Book it"],
        ['"Sketch a cat', "Sort it", 'Cut it to 5"'],
        ['"Sketch a cat', "Sort it", 'Say "hi" to it'],
        ['"Ciao" in French', "Sort it", "Book it"],
    ],
)
@pytest.mark.parametrize("row", ["{}\tyes", "yes\t{}"])
def test_a_stray_quote_in_a_tsv_is_part_of_its_text(read, texts, row):
    table = lines(row, ["query"]).replace("yes", "label") + lines(row, [*texts, '"Two\nlines"'])
    assert [query.text for query in read("a.tsv", table).queries] == [*texts, "Two\nlines"]


def test_markdown_keeps_a_text_as_it_was_typed(read):
    page = (
        "## Should trigger\n- Rename __init__ to *.py\n  and `run` it\n- #12 is <b>broken</b>\n"
        "- Fix this:\n\n  ```\n  a = 1\n  ```\n- Shade it → paint\n\n"
        "These must stay quiet:\n- Sort it\n\n" + TABLE + "| a \\| b<br>c | no |\n"
    )
    imported = read("a.md", page)
    assert [query.text for query in imported.queries] == [
        "Rename __init__ to *.py and `run` it",
        "#12 is <b>broken</b>",
        "Fix this:\n\n```\na = 1\n```",
        "Shade it",
        "a | b\nc",
    ]
    assert imported.queries[3].expects == ("paint",)
    assert [note.partition("a.md")[2] for note in imported.not_carried] == [
        ':13: a list under no title such as "Should trigger"'
    ]


REFUSED = [
    ("a.yaml", f"- query: {SECRET} #12\n  label: yes", "row 1: the query is not as it was typed"),
    ("a.yaml", f"positive:\n- Draw\n- ж {SECRET} #12", "row 2 of positive: the query is not as"),
    ("a.yaml", f"- {{query: {SECRET}, please, label: yes}}", "ends a text at a comma"),
    ("a.yaml", f"positive:\n- {SECRET}: draw it", "row 1 of positive: has no query"),
    ("a.yaml", "- query: ~\n  label: yes", "row 1: has no query"),
    ("a.yaml", f"{SECRET}: true", "holds no labelled query"),
    ("a.json", f'{{"positive": ["{SECRET}"], "positive": ["b"]}}', "the same key twice"),
    ("a.json", '{"a":' * 200 + "[]" + "}" * 200, "nests deeper than 30"),
    ("a.csv", f'query,label\nA,no\n"{SECRET},yes\nB,no\n', "a.csv:3: is not valid CSV"),
    ("a.csv", f'query,label\n"{SECRET},yes\nB,no\nC 5",no\n', "a.csv:2: .* down to line 4"),
    ("a.csv", f'label,query\nno,"{SECRET}\nyes,C 5"\n', "a.csv:2: .* down to line 3"),
    ("a.csv", f"label,query,note\nyes,{SECRET}, please\n", "a.csv:2: its query runs on"),
    ("a.csv", f"query,expected_skill\n{SECRET},\n", "a.csv:2: has no label"),
    ("a.csv", f"query,expected_skill\ndraw,{SECRET}\n", "a.csv:2: expects the skill"),
    ("a.csv", f"query,label,split\nA,yes,{SECRET}\n", "a.csv:2: the split is"),
    ("a.csv", "query,label,query\nA,yes,B\n", "two columns named query"),
    ("a.csv", "query,label\n#NAME?,yes\n", "a.csv:2: holds a formula's error"),
    ("a.md", TABLE + f"| {SECRET} | grep it | yes |\n", "a.md:3: has more cells"),
    ("a.md", f"## Positive\n- {SECRET}\n  - Draw\n", "a.md:2: has a list inside it"),
    ("a.md", f"## Why negatives matter\n- {SECRET}\n", "a.md:2: a list under no title"),
    ("a.yaml", {"prompts": ["{{ ask | upper }}"], "tests": TESTS}, "more than plain"),
    ("a.yaml", {"prompts": ["{{other}}"], "tests": TESTS}, "row 1: a prompt or a variable is"),
    ("a.yaml", {"tests": ["file://../b.yaml"]}, "is not in its folder"),
    ("a.yaml", {"tests": "file://make.py"}, "is not run"),
    (
        "a.yaml",
        f"- vars:\n    a: {SECRET} #1\n  assert: [{{type: skill-used, value: draw}}]",
        "typed",
    ),
    ("a.xlsx", xlsx(S=[HEADER, [10, True]]), "row 2 of S: .*type it again after a '"),
    ("a.xlsx", xlsx(S=[HEADER, [datetime.time(1, 30), True]]), "row 2 of S: .*a date"),
    ("a.xlsx", xlsx(S=[HEADER, [False, True]]), "row 2 of S: .*a truth value"),
    ("a.xlsx", xlsx(S=[HEADER, [SECRET, "=1=1"]]), "row 2 of S: .*no saved result"),
    ("a.xlsx", xlsx(S=[HEADER])[:-40], "is damaged"),
    ("a.xls", b"\xd0\xcf\x11\xe0 and so on", "save it again as .xlsx"),
]


@pytest.mark.parametrize(("name", "content", "message"), REFUSED, ids=range(len(REFUSED)))
def test_what_would_be_misread_is_refused_without_its_text(read, name, content, message):
    with pytest.raises(BadInput, match=message) as raised:
        read(name, content)
    assert "zebra" not in str(raised.value).lower()


def test_a_workbook_gives_saved_results_and_all_its_rows_within_limits(read):
    book = xlsx(S=[HEADER, ["=A9", True], ["Sort it", False]])
    book = repacked(book, b'"A2"><f>A9</f><v />', b'"A2" t="str"><f>A9</f><v>Draw</v>')
    book = repacked(book, b'ref="A1:B3"', b'ref="A1:A1"')
    assert labels(read("a.xlsx", book)) == [("Draw", True), ("Sort it", False)]
    with pytest.raises(BadInput, match=r"unpacked: .* over the limit"):
        read("a.xlsx", repacked(book, b"Draw", b" " * 21_000_000))
    with pytest.raises(BadInput, match="has over 50,000 rows"):
        read("a.xlsx", repacked(book, b'<row r="3"', b'<row r="999999999"'))


RECORDS = [{"query": text, "should_trigger": yes} for text, yes in CLEAN]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", {"test": RECORDS[3:], "train": RECORDS[:3]}),
        ("a.yaml", {"train": {"positive": YES, "negative": NO[:1]}, "val": {"negative": NO[1:]}}),
        ("a.json", {"train_positive": YES, "train_negative": NO[:1], "test_negative": NO[1:]}),
        ("a.xlsx", xlsx(Train=[HEADER, *CLEAN[:3]], **{"Held-out": [HEADER, CLEAN[3]]})),
        (
            "a.md",
            f"# Training set\n## Positive\n{lines('- {}', YES)}## Negative\n- {NO[0]}\n"
            f"# Test set\n## Negative\n- {NO[1]}\n",
        ),
    ],
    ids=range(5),
)
def test_the_users_split_is_kept(read, name, content):
    tuning_tasks, held_out = split(read(name, content).queries, [], held_out_given=False)
    assert [query.text for query in tuning_tasks] == [*YES, NO[0]]
    assert [query.text for query in held_out] == NO[1:]


def test_the_word_test_alone_is_no_split(read):
    imported = read("a.json", {"positive_test_cases": YES, "negative": NO})
    assert {query.held_out for query in imported.queries} == {None}


def test_a_negative_expects_a_sibling_and_never_the_skill_that_is_tuned(read):
    rows = [
        {"query": "A", "should_trigger": True, "expected_skill": "art:draw"},
        {"query": "B", "should_trigger": False, "expected_skill": "paint"},
        {"query": "C", "should_trigger": False, "expected_skill": "draw"},
        {"query": "D", "should_trigger": False, "skill": "paint"},
        {"query": "E", "expected_skills": ["draw"], "expected_agent": "critic"},
    ]
    assert calls(read("a.json", rows)) == [
        (True, ("draw",), ()),
        (False, ("paint",), ()),
        (False, (), ("draw",)),
        (False, (), ("paint",)),
        (True, ("draw", "critic"), ()),
    ]
    assert calls(read("a.json", rows[2:3], ["draw"])) == [(False, (), ("draw",))]


def test_one_skills_negative_may_be_its_siblings_positive(read):
    lists = {"draw": {"positive": ["A"], "negative": ["B"]}, "paint": {"positive": ["B"]}}
    sides = split(read("a.yaml", lists).queries, [], held_out_given=False)
    kept = sorted((query.text, query.expects) for side in sides for query in side)
    assert kept == [("A", ("draw",)), ("B", ("paint",))]


def test_promptfoo_is_read_as_promptfoo_reads_it(read, tmp_path):
    write(tmp_path / "prompt.txt", "{{greeting}} {{ask}}\n")
    write(tmp_path / "tests/more.yaml", [case("F", ("not-skill-used", {"pattern": "*"}))])
    config = {
        "prompts": ["file://prompt.txt"],
        "defaultTest": {"vars": {"greeting": "Hi."}},
        "assertionTemplates": {"drew": {"type": "skill-used", "value": "art:draw"}},
        "tests": [
            {"vars": {"ask": ["A", "B"]}, "assert": [{"$ref": "#/assertionTemplates/drew"}]},
            case("C", ("skill-used", {"pattern": "pa*"}), ("not-skill-used", ["draw"])),
            case("D", ("skill-used", {"name": "draw", "max": 0})),
            case("E", ("contains", "draw")),
            "file://tests/*.yaml",
        ],
    }
    imported = read("promptfooconfig.yaml", config, ["draw"])
    assert [query.text for query in imported.queries] == [f"Hi. {letter}" for letter in "ABCDF"]
    assert calls(imported)[1:] == [
        (True, ("draw",), ()),
        (False, ("paint",), ("draw",)),
        (False, (), ("draw",)),
        (False, (), ()),
    ]
    assert "row 4: it has no `skill-used`" in imported.not_carried[0]


def test_a_files_own_skill_is_what_its_labels_are_about(read):
    lists = {"skill": "Draw", "positive": ["A"], "negative": ["B"]}
    assert calls(read("a.yaml", lists)) == [(True, ("draw",), ()), (False, (), ("draw",))]
    with pytest.raises(BadInput, match='it is about "sing", which is unknown'):
        read("a.yaml", {**lists, "skill": "sing"})


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.txt", "a.md"])
@pytest.mark.parametrize("around", ["```json\n{}\n```\n", "// Mine\n{}\n  # More soon\n"])
def test_a_fence_and_comment_lines_around_json_change_nothing(read, name, around):
    rows = [{"query": f"# {text} // ```", "should_trigger": label} for text, label in CLEAN]
    meant = sorted(tuple(row.values()) for row in rows)
    for clean in ("\n".join(map(json.dumps, rows)), json.dumps(rows, indent=1)):
        assert labels(read(name, around.format(clean))) == meant
    with pytest.raises(BadInput, match=f"{name}:3: has no"):
        read(name, around.format(json.dumps(rows[0]) + '\n{"query": "Draw"}'))
