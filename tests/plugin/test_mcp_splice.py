import ast
import inspect
import json
import shutil
import subprocess

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from optimizer.errors import BadInput
from optimizer.plugin.surfaces import named_strings, splice
from optimizer.plugin.surfaces.lint import tidy
from optimizer.plugin.surfaces.surface import Surface

OLD = "The old text is here."
NASTY = (
    '- It\'s "x": a #b ${no} `no` {no} \\n \\ %s --- <y>\n\n  \'\'\' """ жук é 🙂 \u2028 \x85\n'
    + "A long line. " * 12
    + 'end\\"'
)
PYTHON = "# é\nx = 'ж'; who = 'you'\n{}\nlast = 'kept'\n"
SCRIPT = "// it's\nconst who = 'you', re = /['\"`]/g; /* \" */\n{}\nconst last = 'kept';\n"
YAML = "first: ж\ntools:\n  - name: a\n    description: {}\n    last: kept  # Stays.\n"
CONTAINERS = {
    "python T": (
        f'T = "{OLD}"',
        f"T = r'{OLD}'",
        f'T = """\\\n    {OLD}\n      More.\n    """',
        "T = (\n    \"The old text \"\n    'is here.'\n)",
        'T = "The old text " \\\n    "is here."',
        f'T = f"{OLD} {{who}} {{{{}}}}"',
        f"T = f'''\n{OLD} {{who!s}}\n'''",
    ),
    "python T.docstring": (
        f'def T():\n    """{OLD}"""',
        f'async def T():\n\t"""\n\t{OLD}\n\n\tMore.\n\t"""\n\treturn "x"',
    ),
    "python U.a.description": (
        f"U = [dict(description='{OLD}', name='a')]; T = U[0]['description']",
        f"U = {{'name': 'a', 'description': '{OLD}'}}; T = U['description']",
    ),
    "script T": (
        f'const T = "{OLD}";',
        "const T = 'It\\'s \\u00e9\\ud83d\\ude42 old.';",
        "const T =\n  'The old text ' +\n  \"is here.\";",
        f"const T = `\n  {OLD}\n  More.\n`;",
        f"const T = `{OLD} ${{who}}` + ' More.';",
    ),
    "script T.a.description": (f'const T = {{ description: "{OLD}", name: "a" }}.description;',),
    "script tools.a.description": (
        f'{{\n\t"tools": [{{"name": "a", "description": "{OLD}"}}]\n}}',
    ),
    "yaml tools.a.description": (
        OLD,
        "The old\n      text.",
        "'It''s old.'",
        f"|\n      {OLD}\n      More.",
        f">-\n      {OLD}\n\n      More.",
    ),
    "body": (f"---\ntitle: x\n---\n{OLD}\n",),
    "": (f"\n{OLD}\n",),
    "section a": (f"# Tools\n\n## a\n\n{OLD}\n\n## b\n\nKept.\n",),
}
FRAMES = {"python": PYTHON, "script": SCRIPT, "yaml": YAML}
CASES = [
    (at, source if source.startswith("{") else FRAMES.get(at.split(" ")[0], "{}").format(source))
    for at, sources in CONTAINERS.items()
    for source in sources
]
PIECES = [*"ab '\"`\\${}#:|>-\n\t\u2028é🙂", '"""', "${x}", "\n\n", "word " * 9]


def surface(at):
    return Surface(kind="mcp_description", file="f", at=(at,) if at else (), of="mcp__s__a")


def as_its_reader_sees(at, data):
    """By the language's own parser. None where the test has none in this process."""
    if at.startswith("python"):
        names = {}
        exec(compile(data, "server.py", "exec"), names)
        assert names["last"] == "kept"
        return names["T"].__doc__ if inspect.isfunction(names["T"]) else names["T"]
    if at.startswith("yaml"):
        return yaml.safe_load(data)["tools"][0]["description"]
    if at.startswith("script tools"):
        return json.loads(data)["tools"][0]["description"]
    return None


@pytest.mark.parametrize(("at", "source"), CASES)
@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    texts=st.lists(
        st.lists(st.sampled_from(PIECES)).map("".join).map(tidy), min_size=2, max_size=2
    ),
    line_end=st.sampled_from(["\n", "\r\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_any_text_reads_back_and_nothing_else_changes(at, source, texts, line_end, mark):
    assume(all(texts) and not (at.startswith("section") and "#" in "".join(texts)))
    it = surface(at)
    original = (mark + source.replace("\n", line_end)).encode()
    assert splice.splice(original, it, splice.read(original, it)) == original
    data = original
    for text in texts:
        data = splice.splice(data, it, text)
        assert splice.read(data, it) == text
        assert splice.masked(data, it) == splice.masked(original, it)
        seen = as_its_reader_sees(at, data)
        assert seen is None or seen.split() == text.split()
    assert splice.transplant(data, original, it) == original


@pytest.mark.skipif(not shutil.which("node"), reason="node is absent")
def test_node_reads_a_spliced_string_as_text_and_keeps_its_live_expressions():
    scripts = [(at, source) for at, source in CASES if at.startswith("script T")]
    blocks = [
        splice.splice(source.encode(), surface(at), NASTY + " ${who}").decode()
        for at, source in scripts
    ]
    program = "".join(f"{{{block}console.log(JSON.stringify(T));}}" for block in blocks)
    printed = subprocess.run(["node"], input=program.encode(), capture_output=True, check=True)
    for (_, source), line in zip(scripts, printed.stdout.splitlines(), strict=True):
        ending = "you" if "${who}" in source else "${who}"
        assert json.loads(line).split() == [*NASTY.split(), ending]


def test_an_f_string_keeps_its_expressions_and_gains_none():
    data = PYTHON.format('T = f"For {who}."').encode()
    it = surface("python T")
    assert splice.read(data, it) == "For ${who}."
    changed = splice.splice(data, it, "Only ${who}, not ${x} or {x}.")
    assert as_its_reader_sees("python T", changed) == "Only you, not ${x} or {x}."


@pytest.mark.parametrize(("at", "source"), [CASES[3], CASES[13], CASES[-4]])
def test_a_wrapped_text_stays_wrapped(at, source):
    changed = splice.splice(source.encode(), surface(at), "Some words. " * 30 + "End.").decode()
    assert max(map(len, changed.splitlines())) < 90


def test_a_docstring_keeps_its_margin():
    data = b'def T():\n    """Old.\n\n    More.\n    """\n'
    changed = splice.splice(data, surface("python T.docstring"), 'New "a".\n\nArgs:\n    x: y')
    assert changed == b'def T():\n    """New "a".\n\n    Args:\n        x: y\n    """\n'
    assert ast.parse(changed)


def test_a_typescript_tool_is_addressed_by_its_name_wherever_it_stands():
    code = """
        server.registerTool("find", {description: "Finds one.", inputSchema: {q: z.string()}}, f);
        server.tool('add', `Adds ${kinds.map((k) => `a ${k}`).join()}.`, async (): Promise<X> => 1);
    """
    found = {at: place.value[:4] for (at,), place in named_strings.places("index.ts", code)}
    assert found == {"script find.description": "Find", "script add": "Adds"}


@pytest.mark.parametrize(
    ("at", "source", "problem"),
    [
        ("python T", "T = (", "is not Python"),
        ("python T", "U = 'x'", "has no string at `python T`"),
        ("yaml a", "a: [", "not one valid YAML"),
        ("script T", "(" * 999, "nests brackets"),
    ],
)
def test_a_file_that_lost_its_text_is_named(at, source, problem):
    with pytest.raises(BadInput, match=f"^f: .*{problem}"):
        splice.read(source.encode(), surface(at))
