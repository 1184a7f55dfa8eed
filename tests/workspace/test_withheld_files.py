"""A plugin's file that holds a held-out task reaches no cell, wherever it is."""

import json

import openpyxl

from optimizer.claude.job import cell_job
from optimizer.commands.test.compare import _tuning_only
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import configure, make_workspace, write
from tests.support.layouts import MANIFEST, document, lay_out

TASK = 'Sketch the "café" at night,\nand don\'t colour it'
QUERIES = {
    "skills/draw/evals/set.json": json.dumps([{"query": TASK}]),
    "docs/cases.csv": 'query\n"' + TASK.replace('"', '""') + '"\n',
    "notes.md": "> sketch the café at\n> night, and don't colour it",
    "tests/test_triggers.py": f"CASES = [{TASK!r}]",
}
NEEDED = {
    "skills/frame/SKILL.md": document("frame") + TASK,
    "hooks/start.sh": "grep -f phrases.txt",
    "hooks/phrases.txt": TASK,
    "README.md": "Say thanks, or sketch the café.",
}


def test_a_cell_gets_none_of_them_and_all_else(tmp_path):
    root = make_workspace(tmp_path)
    lay_out(root / "plugin", QUERIES | NEEDED)
    book = openpyxl.Workbook()
    book.active.append([TASK, True])
    book.save(root / "plugin/cases.xlsx")
    lay_out(root / "oils", {MANIFEST: {"name": "oils"}, "old.txt": TASK})
    configure(root, rivals=["oils"])
    before = Workspace(Snapshot.take(root))
    write(root / "reserve/night.yaml", json.dumps({"polarity": "positive", "task": TASK}))
    write(root / "reserve/thanks.yaml", "polarity: negative\ntask: Thanks!\n")

    def in_cell(workspace):
        return cell_job(workspace, workspace.baseline, workspace.tuning_tasks[0], "sonnet").files

    hidden = {f"plugin/{name}" for name in (*QUERIES, "cases.xlsx")} | {"rivals/oils/old.txt"}
    for opened in (Workspace(Snapshot.take(root)), _tuning_only(Snapshot.take(root))):
        assert in_cell(before).keys() - in_cell(opened).keys() == hidden
        assert hidden <= opened.snapshot.hashes.keys()
