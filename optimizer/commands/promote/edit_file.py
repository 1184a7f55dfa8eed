"""A person's changes to a run's wording, from their editor or from files."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from optimizer.commands.promote.in_place import reworded
from optimizer.errors import BadInput
from optimizer.files.schema import suggestion
from optimizer.files.text import read_text, write_atomically
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.lint import tidy
from optimizer.plugin.surfaces.surface import Wording
from optimizer.workspace.user_wording import read_wording

_HEADER = (
    "<!-- wordopt promote: edit the texts below. "
    "Delete one to keep the text that is in use now. -->"
)
_MARK = re.compile(r"^<!-- surface: (\S+) -->[ \t\r]*$", re.MULTILINE)


def ask_for_edit(file: Path, old: Wording, new: Wording) -> Path:
    """The file stays, and is opened as it was left, so that no edit is lost to a refusal."""
    if not file.exists():
        parts = [f"<!-- surface: {name} -->\n{new[name]}" for name in new if new[name] != old[name]]
        write_atomically(file, "\n\n".join([_HEADER, *parts]) + "\n")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    instead = f"or edit {file} yourself and pass it to --try"
    if not editor and not sys.stdin.isatty():
        raise BadInput(f"--edit needs an editor; set EDITOR, {instead}")
    editor = editor or ("notepad" if sys.platform == "win32" else "vi")
    try:
        # Its screen must not end up in the JSON.
        subprocess.run([*shlex.split(editor), str(file)], check=True, stdout=sys.__stderr__)
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise BadInput(
            f"the editor ({editor}) failed, so nothing was done; set EDITOR, {instead}"
        ) from None
    return file


def read_edit(paths: Sequence[Path], plugin: Plugin, new: Wording) -> dict[str, str]:
    """`new`, with what the files change. An empty text stands for the one that is in use."""
    wording = dict(new)
    for path in paths:
        text = read_text(path) if path.is_file() else ""
        if _MARK.search(text) or text.startswith(_HEADER):
            wording = dict(plugin.baseline) | _sections(path, text, plugin)
        elif path.is_file() and not text.strip() and path.stem not in wording:
            raise BadInput(f"{path}: is empty; to start again, delete it")
        else:
            wording = read_wording(path, reworded(plugin, wording))
        wording = {name: wording[name] or now for name, now in plugin.baseline.items()}
    return wording


def _sections(path: Path, text: str, plugin: Plugin) -> dict[str, str]:
    before, *rest = _MARK.split(text)
    if before.replace(_HEADER, "").strip():
        raise BadInput(f"{path}: has text above its first `<!-- surface: NAME -->` line; move it")
    names = rest[::2]
    for name in names:
        if name not in plugin.baseline:
            advice = suggestion(name, list(plugin.baseline))
            raise BadInput(f'{path}: "{name}" is not a tuned text; {advice}')
        if names.count(name) > 1:
            raise BadInput(f"{path}: has {name} twice; keep one")
    return {name: tidy(body) for name, body in zip(names, rest[1::2], strict=True)}
