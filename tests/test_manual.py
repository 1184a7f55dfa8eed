"""The manual's commands, typed in order in a small plugin's folder, on a model that is paid for.

`pytest --binary tests/test_manual.py` runs them through the real Claude Code.
"""

import re
import shlex
import shutil

import pytest

from tests.support import ROOT, edit, git, wordopt
from tests.support.responders import paid_stand_in

READINGS = [
    ["README.md"],
    ["docs/tune.md"],
    ["docs/first-paid-run.md", "docs/results.md", "docs/promotion.md", "docs/test.md"],
    ["docs/survey.md", "docs/shorten.md"],
    ["docs/tasks.md"],
    ["docs/overnight.md"],
]
"""Each starts afresh. A later page needs what the earlier ones made."""
SETTING_UP = ("uv tool install ", "python3 -m venv ", "export ", "cd path/to/")
PADDING = " It takes the greatest care over every one of the many details." * 2
FENCE = re.compile(r"(?s)```(\w+)\n(.*?)```")


def commands_in(page, folder):
    """The files that the page shows are written as they are reached."""
    for language, text in FENCE.findall((ROOT / page).read_text()):
        if language == "csv":
            (folder / "queries.csv").write_text(text)
        elif language == "yaml" and (path := re.match(r"# (\S+)\n", text)):
            (folder / path[1]).write_text(text)
        elif language == "sh":
            lines = (line for line in text.splitlines() if not line.startswith(SETTING_UP))
            yield from filter(None, (shlex.split(line, comments=True) for line in lines))


@pytest.mark.parametrize("pages", READINGS, ids=lambda pages: pages[0])
def test_the_commands_run_as_written(pages, tmp_path, model, request):
    plugin = shutil.copytree(ROOT / "plugins/changelog", tmp_path / "changelog")
    edit(plugin / "skills/changelog/SKILL.md", "releases.", f"releases.{PADDING}")
    for arguments in (["init", "-b", "main"], ["add", "."], ["commit", "--message", "Start"]):
        git(plugin, *arguments)
    home = tmp_path / "home"
    shutil.copytree(plugin / "skills", home / ".claude/skills")
    (home / ".claude/projects").mkdir()
    env = model(paid_stand_in())[0] | {"HOME": str(home)}
    real = request.config.getoption("--binary")
    for page in pages:
        commands = 0
        for program, *arguments in commands_in(page, plugin):
            assert program == "wordopt"
            done = wordopt(plugin, *arguments, env=env, real=real, code=None)
            # Whether a limit lets `test` settle a difference hangs on the stand-in's luck.
            allowed = (0, 4) if arguments[0] == "test" else (0,)
            assert done.code in allowed, f"{page}: {arguments}\n{done.out}\n{done.err}"
            if arguments == ["promote", "--approve"]:
                assert "wordopt-sandbox-" in git(plugin, "branch")
            if arguments == ["export"]:
                assert any(path.is_dir() for path in (plugin / "evals").iterdir())
            commands += 1
        assert commands
    assert git(plugin, "diff", "main", "--", "skills") == ""


def test_no_page_with_commands_is_left_out():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    with_commands = {str(page.relative_to(ROOT)) for page in pages if "```sh" in page.read_text()}
    assert with_commands == {page for reading in READINGS for page in reading}


def test_the_readme_shows_what_the_demo_prints(demo):
    printed = " ".join(demo.with_suffix(".out").read_text().split())
    (shown,) = re.findall(r"(?s)```text\n(.*?)```", (ROOT / "README.md").read_text())
    for part in shown.split("…"):
        assert " ".join(part.split()) in printed
