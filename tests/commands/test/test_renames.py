"""A skill under a new name is known by its words."""

import pytest

from optimizer.commands.test.renames import later_names
from optimizer.plugin.reading import read_plugin
from tests.support import write

DRAW = "Draws a picture of whatever the user names. Pick the colours first, then the outline."


@pytest.mark.parametrize(
    ("before", "after", "is_renamed"),
    [
        (DRAW, DRAW.replace("Pick the colours", "Choose a palette"), True),
        (DRAW, "Sorts the invoices of the user by date, then pays the oldest first.", False),
        ("ユーザーが指定した絵を描きます。", "ユーザーが指定した絵を丁寧に描きます。", True),
    ],
)
def test_a_skill_that_keeps_half_its_text_was_renamed(tmp_path, before, after, is_renamed):
    def plugin(skill, text):
        write(tmp_path / skill / f"skills/{skill}/SKILL.md", f"---\ndescription: {text}\n---\n")
        return read_plugin(tmp_path / skill)

    names = later_names(plugin("draw", before), plugin("sketch", after))
    assert names.get("sketch") == ("draw" if is_renamed else None)
