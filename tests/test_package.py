import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from optimizer.files.tree import read_tree
from tests.support import BINARY, GOOD, ROOT, environment, proposer, ready_workspace
from tests.support.workspaces import LEAST_HELD_OUT, LEAST_TUNING

PROGRAM = """
import json, sys
import optimizer, wordopt

checkout, workspace, proposer, *examples = sys.argv[1:]
for example in examples:
    wordopt.init(example, example=example)
# One cell on the binary needs all that a cell does of the wheel. The rest can be scripted.
by_hand = wordopt.sandbox(workspace, "s1", rehearse=True)
assert by_hand.status in ("pass", "fail"), by_hand
sys.path.append(checkout)
from tests.support.scripted import scripted_claude
with scripted_claude():
    run = wordopt.tune(workspace, rehearse=True, cells=24, proposer_cmd=proposer)
report = wordopt.report(workspace, html="report.html")
promotion = wordopt.promote(workspace)
files = [wordopt.__file__, optimizer.__file__]
runs = [run.run, report.run, promotion.run]
print(json.dumps({"files": files, "runs": runs, "cells": run.cells}))
"""


def test_the_installed_wheel_tunes_reports_and_promotes_outside_the_checkout(tmp_path):
    workspace = ready_workspace(tmp_path / "workspace", LEAST_TUNING, LEAST_HELD_OUT)
    site = tmp_path / "site"
    build = ["build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run([sys.executable, "-m", *build], check=True, capture_output=True)
    # For a pure wheel, unpacking is all of installing but the command's script.
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    (distribution,) = importlib.metadata.distributions(path=[str(site)])
    assert callable(distribution.entry_points["wordopt"].load())

    examples = os.listdir(ROOT / "plugins")
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, ROOT, workspace, proposer(tmp_path, GOOD), *examples],
        cwd=tmp_path,
        env=environment(PYTHONPATH=str(site)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    result = json.loads(done.stdout)
    assert all(file.startswith(str(site)) for file in result["files"])
    assert len(set(result["runs"])) == 1 and result["cells"] > 0
    assert "REHEARSAL" in (tmp_path / "report.html").read_text()
    for package in ("optimizer", "wordopt"):
        assert read_tree(ROOT / package).keys() <= read_tree(site / package).keys()
    assert (site / "wordopt/py.typed").exists()
    for example in examples:
        assert (tmp_path / example / "plugins" / example / ".claude-plugin/plugin.json").exists()


@pytest.mark.parametrize("plugin", os.listdir(ROOT / "plugins"))
def test_claude_code_validates_the_shipped_plugin(plugin):
    env = environment(CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    done = subprocess.run(
        [BINARY, "plugin", "validate", ROOT / "plugins" / plugin], env=env, capture_output=True
    )
    assert done.returncode == 0, done.stdout


def test_no_two_classes_share_a_name():
    sources = (path.read_text() for path in (ROOT / "optimizer").rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class ([A-Z]\w*)", text))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, as in Debian 12, matches those wrongly. Write `(?>(?:...)*)`."""
    sources = (ROOT / "optimizer").rglob("*.py")
    assert [path.name for path in sources if re.search(r"\)[*+?]\+", path.read_text())] == []
