import pytest

from optimizer.errors import BadInput
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.surface import Surface
from optimizer.workspace.user_wording import read_wording
from tests.support import DESCRIPTION, GOOD, proposer, wordopt, write
from tests.support.workspaces import make_plugin


def skill(name, description):
    return f"---\nname: {name}\ndescription: {description}\n---\n\nAnother body.\n"


@pytest.fixture
def plugin(tmp_path):
    root = make_plugin(tmp_path / "art")
    write(root / "skills/frame/SKILL.md", skill("frame", "Frames things."))
    write(root / "skills/sell/SKILL.md", skill("sell", "Sells things."))
    write(root / "CLAUDE.md", "# Art\n\nDraw often.\n\n# Tests\n\nRun them.\n")
    surfaces = {
        "drawing": Surface(kind="description", file="skills/draw/SKILL.md"),
        "framing": Surface(kind="description", file="skills/frame/SKILL.md"),
        "rules": Surface(kind="claude_md", file="CLAUDE.md", at=("section Art",)),
    }
    return read_plugin(root, surfaces)


@pytest.mark.parametrize(
    ("file", "text", "changes"),
    [
        ("mine/SKILL.md", skill("frame", "Mine."), {"framing": "Mine."}),
        ("mine/second try.md", skill("draw", ">\n  Two\n  lines."), {"drawing": "Two lines."}),
        ("frame/SKILL.md", "\ufeff---\r\ndescription: Mine.\r\n---\r\n", {"framing": "Mine."}),
        ("mine/drawing.md", skill("other", "Mine."), {"drawing": "Mine."}),
        ("mine/drawing.md", "Mine.\n", {"drawing": "Mine."}),
        ("mine/CLAUDE.md", "# Art\n\nDraw daily.\n\n# Tests\n\nNo.\n", {"rules": "Draw daily."}),
    ],
)
def test_a_copy_of_a_file_gives_only_the_surfaces_in_it(plugin, tmp_path, file, text, changes):
    path = write(tmp_path / file, text)
    assert read_wording(path, plugin) == plugin.baseline | changes
    assert read_wording(path.parent, plugin) == plugin.baseline | changes


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (skill("sell", "Mine."), "version of sell, whose wording is not being tuned"),
        (skill("other", "Mine."), "set its `name` to draw or frame"),
        ("No frontmatter.", "set its `name`"),
    ],
)
def test_a_skill_file_that_matches_no_tuned_skill_is_refused(plugin, tmp_path, text, error):
    with pytest.raises(BadInput, match=error):
        read_wording(write(tmp_path / "mine/SKILL.md", text), plugin)


def test_the_summary_says_how_each_entry_fared(workspace, model, tmp_path):
    good = write(tmp_path / "good/SKILL.md", skill("draw", GOOD))
    idle = write(tmp_path / "idle.md", skill("draw", f"{DESCRIPTION} Mine."))
    command = proposer(tmp_path, "Makes other things.")
    flags = "--cells", "40", "--no-confirm", "--proposer-cmd", command
    env = model()[0]
    out = wordopt(workspace, "tune", *flags, "--try", good, "--try", idle, env=env).out
    out = " ".join(out.split())
    assert "Your SKILL.md (c1) is the best: it passed" in out
    assert "Your idle.md (c2) was dropped: it passed" in out
    status = wordopt(workspace, "status", "--json").json
    assert status["wording"]["description"] == GOOD
    assert [(each["file"], each["fixed"]) for each in status["entries"]] == [
        ("SKILL.md", 2),
        ("idle.md", 0),
    ]
    same = workspace / "plugin/skills/draw/SKILL.md"
    assert "in a copy" in wordopt(workspace, "tune", *flags, "--try", same, env=env, code=2).err
