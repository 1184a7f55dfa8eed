"""Text that the files offer by way of a pointer or a key, against what reached the model.

A finder says only what was offered, and what the cause would be. The request decides.
"""

import difflib
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from optimizer.checks.delivery.artifacts import Artifact, path_prefix
from optimizer.checks.delivery.listing import listed_as
from optimizer.checks.delivery.replay import Replayed
from optimizer.checks.delivery.results import Placement, left_out
from optimizer.files.text import MAX_TEXT_BYTES, read_bytes
from optimizer.plugin import frontmatter
from optimizer.plugin.layout import AGENTS_FILES, IMPORT, INSTRUCTIONS, import_path, redirects
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces.kinds.claude_md import HTML_COMMENT
from optimizer.plugin.surfaces.kinds.descriptions import is_listed

_CODE = re.compile(
    r"(?ms)^[ \t>]*(?P<fence>`{3,}|~{3,})[^`\n]*$.*?(?:^[ \t>]*(?P=fence)|\Z)"
    r"|(?P<ticks>`+)(?:[^`\n]|\n(?!\n))+(?P=ticks)"
    r"|(?<=\n\n)(?:(?: {4}|\t)[^\n]*\n?)+"
)
_DOCUMENT = re.compile(r"(?i)\.(?:md|mdx|mdc|markdown|txt|rst)\b(?![./-]\w)")
_MAX_PATH = 255
_MISSPELT = 0.85


@dataclass(frozen=True)
class OfferedText:
    path: str
    text: str | None
    """What the model has if the offer was taken. None if it leads to nothing."""
    loss: Placement


def missing_offers(
    plugins: Sequence[Plugin], artifacts: Sequence[Artifact], seen: Replayed
) -> list[OfferedText]:
    if seen.bare:
        return []
    offers: list[OfferedText] = []
    for plugin in plugins:
        offers += _links_as_text(plugin, path_prefix(plugin, plugins))
    for artifact in artifacts:
        offers += [*_imports(artifact, seen), *_misspelt_keys(artifact, seen)]
    listings = [*seen.request.skills.values(), *seen.request.agents.values()]
    shown = "\n".join([seen.standing_text, *listings])
    return [
        offer
        for offer in dict.fromkeys(offers)
        if offer.text is None or not is_listed(offer.text, shown)
    ]


def _read(path: Path) -> str:
    is_text = os.path.isfile(path) and path.stat().st_size < MAX_TEXT_BYTES
    return read_bytes(path).decode(errors="replace") if is_text else ""


def _longest_line(text: str) -> str:
    """It stands for a document, whose frontmatter and comments are never sent."""
    block = frontmatter.block(text)
    body = HTML_COMMENT.sub("\n", text[block.end() if block else 0 :])
    return max(body.splitlines(), key=len, default="")


def _imports(artifact: Artifact, seen: Replayed) -> Iterator[OfferedText]:
    """Only a document's path counts, since `@` also starts a handle or an npm scope."""
    if artifact.plugin.layout != "project" or artifact.file not in seen.instructions:
        return
    # No import is followed from above the project, and `folder_above` warns of that.
    if not artifact.file.endswith(".md") or artifact.plugin.above:
        return
    prose = _CODE.sub("`", HTML_COMMENT.sub("", artifact.body.replace("\r\n", "\n")))
    for found in IMPORT.finditer(prose):
        rest_of_line = prose[found.start(1) : found.start(1) + _MAX_PATH].partition("\n")[0]
        suffix = _DOCUMENT.search(rest_of_line)
        if suffix and (offer := _import(artifact, found[1], rest_of_line[: suffix.end()])):
            yield offer


def _import(artifact: Artifact, taken: str, written: str) -> OfferedText | None:
    """Claude Code takes the path up to white space. As `written`, it ends with its suffix."""
    plugin = artifact.plugin
    folder = posixpath.dirname(plugin.real_file(artifact.file))
    meant = import_path(written)
    target = posixpath.normpath(posixpath.join(folder, meant))
    # What lies outside the project is not replayed, and a personal file need not exist.
    if not re.match(r"[\w.]", meant) or target.startswith("..") or ".local." in meant:
        return None

    def offer(file: str | None, detail: str, fix: str) -> OfferedText:
        text = None
        if file:
            whole = plugin.text(file) if file in plugin.files else _read(plugin.root / file)
            text = _longest_line(whole)
        loss = left_out("import-not-loaded", detail, fix)
        return OfferedText(f"{artifact.path}#@{written}", text, loss)

    if target in plugin.files or os.path.isfile(plugin.root / target):
        if import_path(taken) != meant:
            escaped = meant.replace(" ", "\\ ")
            detail = f"Claude Code reads the path as `{taken}`"
            return offer(target, detail, f"write @{escaped}, with a space or a line end after it")
        if target not in plugin.files or frontmatter.fields(plugin.text(target)).get("paths"):
            return None
        fix = f"import it from CLAUDE.md itself, and see that no setting excludes {target}"
        return offer(target, "Claude Code does not follow this import", fix)
    if len(written) > len(taken):
        return None
    if folder and os.path.isfile(plugin.root / meant):
        detail = f"the path is read from {folder}/, where there is no such file"
        return offer(meant, detail, f"write @{posixpath.relpath(meant, folder)}")
    if os.path.exists(plugin.root / f"node_modules/@{meant}"):
        return None
    return offer(None, f"there is no {target}", "correct the path, or put it in backticks")


def _misspelt_keys(artifact: Artifact, seen: Replayed) -> Iterator[OfferedText]:
    """Beside a real `when_to_use`, its lookalike is there for another agent."""
    if artifact.kind not in ("skill", "command") or "when_to_use" in artifact.fields:
        return
    for key in filter(_means_when_to_use, map(str, artifact.fields)):
        if listed_as(artifact, seen) is not None:
            value = artifact.fields.get(key)
            detail = f"Claude Code ignores `{key}`, so the model does not see its text"
            fix = "rename it to `when_to_use`, with one text as its value"
            for text in value if isinstance(value, list) else [value]:
                if isinstance(text, str):
                    yield OfferedText(
                        f"{artifact.path}#{key}", text, left_out("misspelt-key", detail, fix)
                    )


def _means_when_to_use(key: str) -> bool:
    letters = re.sub(r"[\W_]", "", key.lower())
    spellings = ("whentouse", "usewhen", "whenuse", "whentoinvoke", "whentotrigger")
    close = difflib.get_close_matches(letters, spellings, n=1, cutoff=_MISSPELT)
    return bool(close) and "not" not in letters.replace("whento", "")


def _links_as_text(plugin: Plugin, prefix: str) -> Iterator[OfferedText]:
    """Without `core.symlinks`, git writes a link as a file that holds the path it led to."""
    for name in _places_that_load(plugin):
        path = plugin.root / name
        if not os.path.isfile(path) or path.stat().st_size > _MAX_PATH:
            continue
        written = _read(path).strip()
        target = path.parent / written
        if not written.strip("./") or not written.isprintable() or not os.path.exists(target):
            continue
        if target.is_dir():
            documents = [*target.glob("SKILL.md"), *sorted(target.glob("*/SKILL.md"))]
            if posixpath.basename(name) in ("commands", "agents", "rules"):
                documents = sorted(target.glob("*.md"))
        else:
            documents = [target] if name.endswith(".md") else []
        detail = f"it is a link saved as text, so {written} is not loaded"
        fix = "run `git config core.symlinks true` and check it out again, or copy its target there"
        for text in map(_read, documents):
            offered = frontmatter.field(text, "description") or _longest_line(text)
            yield OfferedText(prefix + name, offered, left_out("link-as-text", detail, fix))


def _places_that_load(plugin: Plugin) -> list[str]:
    """Where Claude Code looks for a folder or a document."""
    kinds = ("skills", "commands", "agents")
    if plugin.layout == "project":
        folders = [f".claude/{kind}" for kind in (*kinds, "rules")]
        places = [*folders, *INSTRUCTIONS, *AGENTS_FILES]
    else:
        folders = [*kinds, *(place for kind in kinds for place in redirects(plugin.manifest, kind))]
        places = list(folders)
    places += [name for name in plugin.files if posixpath.dirname(name) in folders]
    return list(dict.fromkeys([*places, *plugin.skills.values(), *plugin.agents.values()]))
