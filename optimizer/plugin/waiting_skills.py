"""A project's or a user's skills that Claude Code lists only once a certain file has been read."""

import re

from optimizer.files.globs import choices
from optimizer.plugin import frontmatter
from optimizer.plugin.plugin import Plugin, nested_in

_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")


def file_to_read(plugin: Plugin, file: str) -> str | None:
    """A path in the project that gets this skill listed. None if it is listed from the start."""
    if plugin.loads_as_plugin or not file.endswith("SKILL.md"):
        return None
    written = frontmatter.fields(plugin.text(file)).get("paths") or []
    items = written if isinstance(written, list) else _COMMA_OUTSIDE_BRACES.split(str(written))
    patterns = [str(item).strip() for item in items]
    narrow = [each for each in patterns if each not in ("", "**") and not each.startswith("!")]
    folder = nested_in(file)
    if not narrow:
        return f"{folder}/example.txt" if folder else None
    path = _fitting(narrow[0])
    return f"{folder}/{path}" if folder and not path.startswith(f"{folder}/") else path


def _fitting(pattern: str) -> str:
    path = choices(pattern)[0].removeprefix("./").lstrip("/").replace("**/", "")
    path = re.sub(r"\[(\w)[^\]]*\]", r"\1", f"{path}*" if path.endswith("/") else path)
    return re.sub(r"\*+", "example", path).replace("?", "x")
