"""Cells that the release ran stay readable under today's way of running them."""

from tests.release.comparison import assert_kept
from tests.release.harness import unpack
from tests.release.test_released_workspace import FACTS, needs_the_same_claude_code, released


@needs_the_same_claude_code
def test_rescore_finds_every_released_cell_with_no_model(tmp_path):
    workspace = unpack(tmp_path / "workspace")

    today = workspace.wordopt("rescore", "--run", FACTS["grid"])

    assert_kept(released("grid-resume"), today)
    assert (today["stale"], today["changed"]) == (0, [])
