import subprocess
import sys

import typer

from optimizer.cli.help import MAIN_PATH
from optimizer.cli.main import app
from tests.support import wordopt
from tests.support.commands import ROOT


def test_help_explains_the_main_path_and_names_every_other_verb_in_two_lines(tmp_path):
    commands = typer.main.get_command(app).commands
    text = wordopt(tmp_path, "--help", env={"COLUMNS": "80"}).out
    main, more = (part.splitlines() for part in text.split("Verbs:\n")[1].split("\n\n"))
    explained = dict(line.split(maxsplit=1) for line in main)
    assert explained == {verb: commands[verb].help.partition("\n")[0] for verb in MAIN_PATH}
    assert len(explained) <= 7 and len(more[1:]) <= 2
    assert sorted([*explained, *" ".join(more[1:]).split()]) == sorted(commands)
    assert len(text.splitlines()) <= 24


def test_help_loads_no_job_so_that_it_is_quick():
    script = "import sys, optimizer.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "optimizer.cli.verbs.tune" in loaded
    assert not {"optimizer.commands", "optimizer.report", "pydantic"} & set(loaded)
