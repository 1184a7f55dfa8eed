"""Our reading of frontmatter, and reach's verdict, against what the binary lists."""

import random
from pathlib import Path

import pytest

from optimizer.checks.delivery.reach import Engines, assessment
from optimizer.files.tree import File
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.surface import Surface
from tests.support import BINARY, make_plugin, wordopt, write

DESCRIPTION = Surface(kind="description", file="SKILL.md")


def skill(yaml, line_end="\n"):
    return f"---\n{yaml}\n---\nDraw it.\n".replace("\n", line_end)


ARRIVE = {
    "a tab before a nested key": skill("description: Draws maps.\nmetadata:\n\towner: Kim"),
    "a tab before a later line": skill("description: Draws\n\tmaps."),
    "a tab after the indent": skill("description: >\n  \tDraws maps."),
    "tabs in a block, with CRLF": skill("description: >\n\tDraws\n\tmaps.", "\r\n"),
    "every key indented": skill("  name: maps\n  description: Draws maps.\n  license: MIT"),
    "JSON": skill('{\n"description": "Draws maps.", "license": "MIT"\n}'),
    "a comment before the value": skill("description:\n# why\n  Draws maps."),
    "an alias": skill("summary: &it Draws maps.\ndescription: *it"),
    "an impossible date": skill("description: Draws maps.\nmeta:\n  since: 2024-13-45"),
    "a template's mark": skill("description: Draws maps.\nmeta:\n  owner: {{owner}}"),
    "an unknown tag": skill("description: Draws maps.\nmeta:\n  owner: !env OWNER"),
    "a word that was a boolean": skill("description: no"),
    "a time": skill("description: 1:30"),
    "an escaped emoji": skill(r'description: "Draws \ud83d\uddfa maps."'),
    "a line separator": skill("description: Draws\u2028maps."),
    "a colon, with CRLF": skill("description: Use when: maps", "\r\n"),
    "doubled CR": skill("description: Draws maps.", "\r\r\n"),
    "mixed line ends": "---\r\ndescription: Draws maps.\rlicense: MIT\n---\r\nDraw it.",
    "dashes in a later comment": skill("description: Draws maps.\n# --- more"),
    "a comment on its own line": skill("description: Draws maps.\n  # more to come"),
    "angle brackets": skill("description: Draws <svg> maps."),
    "an entity": skill("description: Draws a &lt; b."),
}
LOST = {
    "unindented-line": [
        skill('description: "Draws maps.\nAnd charts.\n"'),
        skill("description: 'Draws\nmaps.'"),
        skill("description: >-\nDraws maps."),
        skill("description: Draws maps.\ntools: [Read,\nEdit]"),
    ],
    "line-ends": [
        skill("description: Draws maps.", "\r"),
        skill("description: [beta] Draws maps.", "\r\n"),
        "---\ndescription: Use when: issue #4\r\n---\nDraw it.",
    ],
    "indentation": [
        skill("description: >\n\tDraws maps."),
        skill("description: >\n    Draws\n  maps."),
        skill("name: maps\n description: Draws maps."),
        skill("metadata:\n  owner: Kim\n  description: Draws maps."),
    ],
    "invalid-frontmatter": [
        skill("description: Use when: maps\n  or charts."),
        skill("description: >\n  Draws maps.\nhint: a: b"),
        skill("description: Draws maps.\nname:maps"),
    ],
    "bad-escape": [skill(r'description: "Reads C:\maps"')],
    "description-not-text": [skill("description: [maps, charts]")],
    "misspelt-key": [skill("Description: Draws maps."), skill("description:Draws maps.")],
    "frontmatter-not-first": ["<!-- mine -->\n" + skill("description: Draws maps.")],
    "yaml-tag": [skill("description: !important for maps")],
    "yaml-comment": [
        skill("description: #1 for maps"),
        skill("description: Draws maps.\nwhen_to_use: For map #2"),
    ],
    "model-invocation-disabled": [skill("description: Maps.\ndisable-model-invocation: yes")],
}


def arrivals(texts, place="skills/s{}/SKILL.md", layout="plugin"):
    """One run of the binary for them all."""
    files = {place.format(number): File(text.encode()) for number, text in enumerate(texts)}
    result = assessment([Plugin(Path("art"), files, layout=layout)], [], Engines(BINARY, 1))
    by_path = {arrival.path: arrival for arrival in result.arrivals}
    return [by_path[name] for name in files]


def squeezed(text):
    return "".join(text.replace("&lt;", "<").split())


def test_what_arrives_is_no_loss_and_can_be_read_and_replaced():
    new = "Use for: maps, and 'charts' #2."
    for (name, text), arrival in zip(ARRIVE.items(), arrivals(ARRIVE.values()), strict=True):
        assert arrival.passed, (name, arrival.text)
        assert squeezed(splice.read(text.encode(), DESCRIPTION)) == squeezed(arrival.sees), name
    changed = [splice.splice(text.encode(), DESCRIPTION, new).decode() for text in ARRIVE.values()]
    assert [arrival.sees for arrival in arrivals(changed)] == [new] * len(ARRIVE)


def test_what_is_lost_is_given_its_true_cause():
    cases = [(cause, text) for cause, texts in LOST.items() for text in texts]
    found = arrivals([text for _, text in cases])
    assert [(each.cause, text) for each, (_, text) in zip(found, cases, strict=True)] == cases
    assert 'line 3, "And charts.", is not indented' in found[0].detail


def odd_skill(chance):
    def words():
        marks = ["a:", "b:c", '"q"', "it's", "...", "[x]", "{y}", "*", "|", ">", "%", "@", "\\"]
        some = chance.choices(["maps", "roads", chance.choice(marks)], k=chance.randint(0, 3))
        return " ".join(["draw", *some])

    def more():
        return "\n" + chance.choice(["  "] * 6 + [" ", "\t", "", "\n  "]) + words()

    value = words() + "".join(more() for _ in range(chance.randint(0, 2)))
    value = chance.choice([value, f'"{value}"', f"'{value}'", f">-\n  {value}", f"|\n  {value}"])
    others = ["", "# c", "x: y", "x: a: b", "x: [a] [b]", "m:\n\tx: y", "x: [a", "x: {\n  a: 1\n}"]
    entries = [f"description: {value}", chance.choice(others)]
    chance.shuffle(entries)
    return skill("\n".join(entries), chance.choice(["\n", "\n", "\r\n"]))


def test_the_verdict_and_our_reading_follow_the_binary_on_generated_frontmatter():
    chance = random.Random(1)
    texts = [odd_skill(chance) for _ in range(250)]
    found = arrivals(texts)
    for text, arrival in zip(texts, found, strict=True):
        assert arrival.passed == bool(arrival.sees), (text, arrival.text)
        if arrival.passed:
            assert squeezed(splice.read(text.encode(), DESCRIPTION)) == squeezed(arrival.sees), text
        else:
            assert arrival.cause not in ("not-listed", "no-description", "listing-full"), text
    assert 50 < sum(arrival.passed for arrival in found) < 200


@pytest.mark.parametrize(
    ("layout", "place"), [("plugin", "agents/team/a{}.md"), ("project", ".claude/agents/a{}.md")]
)
def test_an_agent_s_description_arrives_with_bullets_typed_breaks_and_brackets(layout, place):
    descriptions = [
        "|\n  Draws:\n  - maps: old ones\n  - charts",
        r"Draws maps.\n\n<example>A map.</example>",
        "Draws maps.\nwhen_to_use: For maps.\ndisable-model-invocation: true",
        "Draws maps.\ntools: Bash(git:*), Read",
    ]
    texts = [skill(f"name: a{n}\ndescription: {text}") for n, text in enumerate(descriptions)]
    found = arrivals(texts, place, layout)
    assert [arrival.cause for arrival in found] == [""] * 4
    assert found[0].sees.endswith("- charts") and found[3].sees == "Draws maps."


def test_a_tab_before_a_nested_key_passes_reach_and_init_and_brackets_are_a_note(tmp_path):
    plugin = make_plugin(tmp_path / "art")
    yaml = "description: Draws <svg> maps.\nmetadata:\n\towner: Kim"
    write(plugin / "skills/draw/SKILL.md", skill(yaml))
    done = wordopt(plugin, "reach", "--strict", real=True)
    assert "&lt;" in done.out and "LOST" not in done.out
    wordopt(tmp_path, "init", "tuning", "--plugin", plugin, real=True)
    assert "draw-description" in (tmp_path / "tuning/wordopt.yaml").read_text()


def test_init_warns_of_frontmatter_that_is_dropped_and_passes_over_hidden_skills(tmp_path):
    write(tmp_path / "art/skills/draw/SKILL.md", LOST["unindented-line"][0])
    write(tmp_path / "art/skills/mine/SKILL.md", LOST["model-invocation-disabled"][0])
    done = wordopt(tmp_path, "init", "tuning", "--plugin", tmp_path / "art")
    assert "skills/draw/SKILL.md:3:" in done.out + done.err
    assert "mine" not in (tmp_path / "tuning/wordopt.yaml").read_text()
