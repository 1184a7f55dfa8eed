"""Of an installed plugin, what Claude chooses among, and nothing that starts a program."""

import json
import re
from collections.abc import Iterable

from optimizer.files.tree import File, Tree
from optimizer.plugin import frontmatter
from optimizer.plugin.layout import MANIFEST

_LISTED_KEYS = ("name", "skills", "commands", "agents")
_CODE_KEY = re.compile(
    r"""(?m)^["']?(?:hooks|mcpServers)["']?\s*:.*\n?(?:(?:[ \t]|- |\r?\n).*\n?)*"""
)
_INLINE_COMMAND = re.compile(r"(?<!\S)!(?=`)|(?<=```)!")


def without_code(files: Tree, listed: Iterable[str]) -> dict[str, File]:
    """`listed` are its skills', commands' and agents' files."""
    manifest = json.loads(files[MANIFEST].data)
    kept = {name: _text_only(files[name]) for name in listed if name in files}
    fields = {key: manifest[key] for key in _LISTED_KEYS if key in manifest}
    return kept | {MANIFEST: File(json.dumps(fields).encode())}


def _text_only(file: File) -> File:
    text = file.data.decode(errors="replace")
    block = frontmatter.block(text)
    start, end = block.span(1) if block else (0, 0)
    head = text[:start] + _CODE_KEY.sub("", text[start:end])
    return File((head + _INLINE_COMMAND.sub("", text[end:])).encode())
