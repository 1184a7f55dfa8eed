import os

import pytest

from optimizer.commands.init import project_fixture
from optimizer.workspace.lock import open_locked
from tests.support.commands import git, wordopt
from tests.support.workspaces import make_plugin, write
from wordopt import BadInput, init

QUERIES = "query,should_trigger\nDraw my diagram.,yes\nPaint cart.py.,yes\nWhy is that?,no\n"
KEPT = {"src/cart.py": "total = 0\n", "README.md": "A shop.\n"}
LEFT_OUT = {
    ".gitignore": "build/\n",
    "build/out.js": "built",
    ".env": "KEY=1",
    "deploy/.env.production": "KEY=2",
    "deploy/server.pem": "key",
    "CLAUDE.md": "Always draw.",
    ".claude/settings.json": "{}",
    "queries.csv": QUERIES,
    "older/wordopt.yaml": "plugin: x",
    "older/reserve/r1.yaml": "task: held out",
}


@pytest.mark.parametrize("repository", [False, True])
def test_a_named_folder_is_every_tasks_project_without_what_is_private(tmp_path, repository):
    shop = tmp_path / "shop"
    for name, text in (KEPT | LEFT_OUT).items():
        write(shop / name, text)
    (shop / "link.txt").symlink_to(write(tmp_path / "elsewhere.txt", "private"))
    make_plugin(shop / "art")
    if repository:
        git(shop, "init")
    flags = ["--plugin", "shop/art", "--import", "shop/queries.csv", "--project", "shop"]

    made = wordopt(tmp_path, "init", "tuning", *flags)
    root = tmp_path / "tuning"
    write(root / "scenarios/later.yaml", {"polarity": "negative", "task": "Test this code."})
    write(root / "scenarios/more.yaml", {"polarity": "positive", "task": "Sketch a heron."})
    wordopt(root, "lock")

    assert "lacks files" not in made.out
    fixtures = open_locked(root).fixtures
    assert len(fixtures) == 5
    for fixture in fixtures.values():
        assert fixture.files.keys() == KEPT.keys()
        assert fixture.git == repository


def test_a_path_that_is_absent_empty_or_too_large_is_refused_before_any_hook_runs(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("WORDOPT_JAIL", "off")  # Else the hook could leave no mark.
    plugin = make_plugin(tmp_path / "art")
    hook = {"type": "command", "command": f'touch "{tmp_path}/ran"'}
    write(plugin / "hooks/hooks.json", {"hooks": {"SessionStart": [{"hooks": [hook]}]}})

    def refused(path, why, flag="project"):
        with pytest.raises(BadInput, match=why):
            init(tmp_path / "tuning", plugin=plugin, **{flag: tmp_path / path})
        assert not (tmp_path / "ran").exists()
        assert not (tmp_path / "tuning").exists()

    refused("absent", "no such folder")
    refused("absent.csv", "no such file", flag="import_")
    write(tmp_path / "shop/.env", "KEY=1")
    refused("shop", "no file that can be copied")
    os.truncate(write(tmp_path / "shop/cart.py", "total = 0"), project_fixture.MAX_BYTES + 1)
    refused("shop", "name a smaller folder")
