import subprocess
import sys

import typer

from optimizer.cli.help import JOBS
from optimizer.cli.main import app
from tests.support import wordopt
from tests.support.commands import ROOT


def test_help_gives_every_verb_whole_under_one_job(tmp_path):
    commands = typer.main.get_command(app).commands
    assert sorted(verb for verbs in JOBS.values() for verb in verbs) == sorted(commands)
    lines = wordopt(tmp_path, "--help", env={"COLUMNS": "80"}).out.splitlines()
    assert {f"{job}:" for job in JOBS} <= set(lines)
    for verb, command in commands.items():
        assert [verb, command.help.partition("\n")[0]] in [line.split(maxsplit=1) for line in lines]


def test_help_loads_no_job_so_that_it_is_quick():
    script = "import sys, optimizer.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "optimizer.cli.verbs.tune" in loaded
    assert not {"optimizer.commands", "optimizer.report", "pydantic"} & set(loaded)
