"""A new description is written as its author wrote the old one."""

from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from optimizer.claude.job import plugin_job
from optimizer.claude.loopback.probe import converse, silent
from optimizer.files.tree import File
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import Surface
from tests.support import BINARY

SURFACE = Surface(kind="description", file="SKILL.md")
FIRST, SECOND = "Draws maps of towns, roads and rivers", "for those who ask"
NEW = "Use when someone wants a map of a town, a road or a river, on paper or on a screen."
STYLES = {
    "folded": (
        f">-\n    {FIRST}\n    {SECOND}",
        ">-\n    Use when someone wants a map of a\n    town, a road or a river, on paper or"
        "\n    on a screen.",
    ),
    "folded, short": (
        "> # mine\n  Maps.",
        "> # mine\n  Use when someone wants a map of a town, a road or a river, on paper or on a"
        "\n  screen.",
    ),
    "folded, never wrapped": (f">\n  {FIRST * 4}", f">\n  {NEW}"),
    "literal": (f"|\n  {FIRST}\n  {SECOND}", f"|\n  {NEW}"),
    "plain": (FIRST, NEW),
    "plain, continued": (
        f"{FIRST}\n  {SECOND}",
        "Use when someone wants a map of a\n  town, a road or a river, on paper or on a\n  screen.",
    ),
    "plain, below its key": (
        f"\n   {FIRST}\n   {SECOND}",
        "\n   Use when someone wants a map of a\n   town, a road or a river, on paper or"
        "\n   on a screen.",
    ),
    "single": (f"'{FIRST}'", f"'{NEW}'"),
    "double": (f'"{FIRST}"  # mine', f'"{NEW}"  # mine'),
    "double, continued": (
        f'"{FIRST}\n  {SECOND}"',
        '"Use when someone wants a map of a\n  town, a road or a river, on paper or on a'
        '\n  screen."',
    ),
}
AWKWARD = [
    NEW,
    f'Use when: it\'s "issue" #12, {NEW} - and more: [a] {{b}} & *c \\n жук',
    f"- {NEW}\n\n  indented\nlast ...",
    f"{NEW} --- {NEW}",
    "no",
]


def skill(value, line_end="\n"):
    text = f"---\nname: draw\ndescription: {value}\nlicense: MIT\n---\nDraw it.\n"
    return text.replace("\n", line_end).encode()


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("style", STYLES)
def test_style_width_indent_and_line_ends_are_kept_and_the_lock_sees_one_line(style, line_end):
    old, new = (skill(value, line_end) for value in STYLES[style])
    assert splice.splice(old, SURFACE, NEW) == new
    released = (
        f'---{line_end}name: draw{line_end}description: "\\U0000fff9wording\\U0000fffb"\n'
        f"license: MIT{line_end}---{line_end}Draw it.{line_end}"
    )
    assert splice.masked(old, SURFACE) == splice.masked(new, SURFACE) == released.encode()


marks = ["a:", "#", "#x", "'", '"', "\\", "-", "---", "...", ">", "|", "[", "{a}", "*", "é", "no"]
words = st.sampled_from(["maps", "of", "towns", "and", "rivers"] * 6 + marks)
gaps = st.sampled_from([" "] * 20 + ["  ", "\n", "\n\n", "\n  ", "\t", "\u2028"])
texts = st.lists(st.tuples(words, gaps).map("".join), min_size=1, max_size=40).map("".join)


@settings(max_examples=200, derandomize=True)
@given(
    style=st.sampled_from(list(STYLES)),
    line_end=st.sampled_from(["\n", "\r\n"]),
    text=texts.map(str.strip),
)
def test_any_text_reads_back_as_valid_yaml_and_a_block_stays_one(style, line_end, text):
    old = skill(STYLES[style][0], line_end)
    new = splice.splice(old, SURFACE, text)
    assert splice.read(new, SURFACE) == text
    assert splice.masked(new, SURFACE) == splice.masked(old, SURFACE)
    assert splice.transplant(new, old, SURFACE) == old
    assert new.count(line_end.encode()) == new.count(b"\n")
    block = new.decode().split("---")[1]
    assert yaml.safe_load(block)["description"].strip() == text

    fits_a_block = "---" not in text and text.replace("\n", "").isprintable()
    if fits_a_block and style.startswith(("folded", "literal")):
        assert f"description: {STYLES[style][0].splitlines()[0]}{line_end}" in block
    if style == "folded" and not any(unbreakable in text for unbreakable in ("#", "  ", "\t")):
        # An escape may make one word longer than a line.
        long_lines = [line for line in block.splitlines()[3:] if len(line) > len(FIRST) + 4]
        assert all(" " not in line.strip() for line in long_lines)


def test_the_binary_lists_what_was_written_in_every_style():
    cases = [
        (text, splice.splice(skill(old, line_end), SURFACE, text))
        for old, _ in STYLES.values()
        for line_end in ("\n", "\r\n")
        for text in AWKWARD
    ]
    files = {f"skills/s{number}/SKILL.md": File(data) for number, (_, data) in enumerate(cases)}
    _, (request,) = converse(BINARY, plugin_job(Plugin(Path("art"), files), {}), silent)
    for number, (text, data) in enumerate(cases):
        assert request.skills[f"art:s{number}"].split() == text.split(), data
