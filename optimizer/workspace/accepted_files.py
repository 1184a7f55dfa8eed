"""The tuned files as they were last locked or promoted: `test`'s old side where git has none."""

import json
from collections.abc import Mapping
from pathlib import Path

from optimizer.files.text import parse_json, write_atomically
from optimizer.plugin.plugin import Plugin

ACCEPTED = "runs/accepted.json"


def accepted_files(root: Path) -> dict[str, str]:
    path = root / ACCEPTED
    return dict(parse_json(path.read_text("utf-8"), str(path))) if path.is_file() else {}


def accept_files(root: Path, files: Mapping[str, str]) -> None:
    write_atomically(root / ACCEPTED, json.dumps(accepted_files(root) | dict(files)))


def tuned_files(plugin: Plugin) -> dict[str, str]:
    names = {plugin.surfaces[name].file for name in plugin.baseline}
    return {name: plugin.files[name].data.decode() for name in sorted(names)}
