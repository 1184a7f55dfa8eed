"""Notes in scripts: their escapes, and scripts that are hard to take apart."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from optimizer.files.tree import File
from optimizer.plugin.discovery.note_places import note_surfaces
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import Surface

MASK = "\ufff9wording\ufffb"
AWKWARD = 'Say "hi", it\'s $(true) `true` 5%\nand a \\n.'


def notes_in(name, source, printed):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": name}]}]}}
    files = {name: File(source.encode()), "hooks/hooks.json": File(json.dumps(hooks).encode())}
    return list(note_surfaces(Plugin(Path("art"), files), printed, "hook_note"))


def output(*command):
    return subprocess.run(command, capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize(
    ("name", "source", "note"),
    [
        ("a.py", r'print("\U0001F3A8 Call draw\x21 See \d.")', "🎨 Call draw! See \\d."),
        ("a.py", 'print("""Call draw \\\r\nfor each.""")\r\n', "Call draw for each."),
        ("a.js", r'log("\ud83c\udfa8 Call \u{1F3A8} \draw.")', "🎨 Call 🎨 draw."),
        ("a.js", r'text.replace(/\"/g, x); log("Call draw for each.")', "Call draw for each."),
    ],
)
def test_escapes_are_read_as_the_language_reads_them(name, source, note):
    (surface,) = notes_in(name, source, note)
    assert splice.read(source.encode(), surface) == note


@pytest.mark.parametrize("regex", ['/"/', "/'/", "/`/", '/[/"]/'])
def test_a_quote_in_a_regular_expression_opens_no_string(regex):
    note = "Call draw for each, and don't `wait`."
    source = f'const re = {regex}; console.log("{note}")'
    (found,) = notes_in("a.js", source, note)
    assert found.at == ("js 1",)
    served = Surface(kind="mcp_instructions", file="a.js", at=("script string",), of="mcp__art__")
    for surface in (found, served):
        assert splice.read(source.encode(), surface) == note
        assert splice.splice(source.encode(), surface, "Look.").decode() == source.replace(
            note, "Look."
        )


@pytest.mark.parametrize(
    ("source", "at", "locked"),
    [
        ('x.match(/"(.*)"/); log("Note.")', ["javascript 2"], 'x.match(/"(.*)"/); log("@")'),
        ('/"/.test(x)\nlog("Note.", "b")', ["javascript 1"], '/"/.test(x)\nlog("@", "b")'),
        ('/"/.test("a", "b")\nlog("Note.")', ["javascript 3"], '/"/.test("a", "b")\nlog("@")'),
        ('/[//]/.test("a")\nlog("Note.")', ["javascript 1"], '/[//]/.test("a")\nlog("@")'),
        ("f(/'/, `a`, 'b')\nlog('Note.')", ["javascript 2"], "f(/'/, `a`, 'b')\nlog('@')"),
        ('log("a" + "", "No" +\n "te." + `b`)', ["javascript 3"], 'log("a" + "", "@" + `b`)'),
        ("log(`$5. Note.${x}`)", ["javascript 1", "after $5."], "log(`\\$5. @${x}`)"),
        ('x = "a\\\r\nb"\r\nf("Note.")', ["python 1"], 'x = "a\\\r\nb"\r\nf("@")'),
        ('x = """"a". Note."""', ["python 1", "after ."], 'x = """\\"a\\". @"""'),
        ('x = """\r\nNote.\r\n"""', ["string-after x ="], 'x = """\r\n@\r\n"""'),
    ],
)
def test_a_stored_address_and_its_lock_mean_what_they_did_in_the_release(source, at, locked):
    surface = Surface(kind="hook_note", file="a", at=at)
    assert splice.read(source.encode(), surface) == "Note."
    assert splice.masked(source.encode(), surface).decode() == locked.replace("@", MASK)


def test_a_python_note_with_escapes_is_written_back():
    source = r'print("\U0001F3A8 Call draw for each.")'
    (surface,) = notes_in("a.py", source, "🎨 Call draw for each.")
    changed = splice.splice(source.encode(), surface, AWKWARD)
    assert output(sys.executable, "-c", changed.decode()) == f"{AWKWARD}\n"


def test_a_string_that_a_shell_script_pastes_into_json_stays_json():
    source = (
        'note="You can sketch.\\n\\nCall draw for each.\\n\\n${HOME:+}"\n'
        'printf \'{"additionalContext": "%s"}\' "$note"\n'
    )

    def told(script):
        return json.loads(output("sh", "-c", script))["additionalContext"]

    (surface,) = notes_in("a.sh", source, told(source))
    assert splice.read(source.encode(), surface) == "You can sketch.\n\nCall draw for each."
    assert told(splice.splice(source.encode(), surface, AWKWARD).decode()) == f"{AWKWARD}\n\n"


@pytest.mark.parametrize(("shifts", "found"), [(300, 1), (301, 0)])
def test_a_script_of_many_shifts_is_not_taken_apart(shifts, found):
    source = "x=$((1<<n))\n" * shifts + "echo 'Call draw for each.'\n"
    assert len(notes_in("a.sh", source, "Call draw for each.")) == found
