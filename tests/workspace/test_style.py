import pytest

from optimizer.errors import BadInput
from optimizer.plugin.surfaces.lint import lint
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import make_workspace, write


def styled(root, style):
    config = root / "wordopt.yaml"
    write(config, f"{config.read_text()}\nstyle: {style}\n")
    return Workspace(Snapshot.take(root))


def test_the_style_reaches_the_lint_and_not_the_lock(tmp_path):
    plain = Workspace(Snapshot.take(make_workspace(tmp_path)))
    workspace = styled(tmp_path, "{guide: Be calm., forbid: [always], max_characters: 99}")
    wording = {"description": "ALWAYS draws."}
    assert lint(wording, plain.plugin) is None
    assert "style.forbid" in lint(wording, workspace.plugin).message
    assert workspace.digests == plain.digests
    assert workspace.snapshot.hashes == plain.snapshot.hashes


@pytest.mark.parametrize("style", ["{forbid: [' ']}", "{max_characters: 0}", "{forbids: [a]}"])
def test_a_bad_style_is_refused_with_its_line(tmp_path, style):
    with pytest.raises(BadInput, match=r"wordopt.yaml:\d+: .*(forbid|max_characters)"):
        styled(make_workspace(tmp_path), style)
