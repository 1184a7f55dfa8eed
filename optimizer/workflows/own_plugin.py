"""The files of a workspace for a user's own plugin."""

import os
import random
from collections.abc import Sequence
from pathlib import Path

from optimizer.errors import BadInput
from optimizer.files.schema import dump_yaml
from optimizer.files.text import parse_json, read_text
from optimizer.files.tree import File
from optimizer.wording.plugin import Plugin


def plugin_files(
    root: Path, folder: Path, skill: str | None, imports: Sequence[Path], reserve: Sequence[Path]
) -> dict[str, File]:
    plugin = Plugin.read(folder)
    skill = skill or next(iter(plugin.skills), None)
    if skill not in plugin.skills:
        raise BadInput(f"{folder}: has no such skill; pass --skill with one of: {', '.join(plugin.skills)}")
    cases, held = (
        [c for path in paths for c in parse_json(read_text(path), str(path))] for paths in (imports, reserve)
    )
    if not held:
        random.Random(0).shuffle(cases)
        cases.sort(key=lambda case: case["should_trigger"])
        cases, held = cases[::2], cases[1::2]
    surfaces = {"description": {"kind": "description", "file": plugin.skills[skill]}}
    documents = {
        "wordopt.yaml": {"version": 1, "plugin": os.path.relpath(folder, root), "surfaces": surfaces},
        "frozen/checker.yaml": {"version": 1, "act": {"skill": skill}},
    }
    for where, group in (("scenarios", cases), ("reserve", held)):
        for number, case in enumerate(group, 1):
            polarity = "positive" if case["should_trigger"] else "negative"
            documents[f"{where}/{where[0]}{number:02}.yaml"] = {"polarity": polarity, "task": case["query"]}
    return {name: File(dump_yaml(document).encode()) for name, document in documents.items()}
