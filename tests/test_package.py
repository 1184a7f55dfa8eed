import json
import os
import subprocess
import sys

import pytest

from tests.support import BINARY, ROOT, environment, ready_workspace
from tests.support.workspaces import LEAST_HELD_OUT, LEAST_TUNING

PROGRAM = """
import json, sys
import optimizer, wordopt

workspace, *examples = sys.argv[1:]
for example in examples:
    wordopt.init(example, example=example)
run = wordopt.tune(workspace, rehearse=True, cells=24)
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
    install = ["pip", "install", "--no-index", "--no-deps", "--no-compile", "--target", site]
    wheel = next(tmp_path.glob("*.whl"))
    subprocess.run([sys.executable, "-m", *install, wheel], check=True, capture_output=True)

    examples = os.listdir(ROOT / "plugins")
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, workspace, *examples],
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
