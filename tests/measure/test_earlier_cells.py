"""Cells that were run in an earlier way never count as today's."""

from tests.release.comparison import assert_kept
from tests.release.harness import unpack
from tests.release.test_released_workspace import FACTS, needs_the_same_claude_code, released


@needs_the_same_claude_code
def test_rescore_counts_them_as_stale_and_leaves_the_run_whole(tmp_path):
    workspace = unpack(tmp_path / "workspace")

    today = workspace.wordopt("rescore", "--run", FACTS["grid"])

    assert (today["stale"], today["changed"]) == (released("grid-resume")["cells"], [])
    assert_kept(released("runs"), workspace.wordopt("runs"))
