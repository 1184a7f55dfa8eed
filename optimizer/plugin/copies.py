"""The other files of a plugin's repository that hold a tuned text: its source, and its copies."""

import contextlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from optimizer.errors import BadInput
from optimizer.files.git import Repo
from optimizer.plugin import frontmatter
from optimizer.plugin.copy_places import FIELDS, built_name, places_of, rewritten, says_generated
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.repository import path_in
from optimizer.plugin.strings.place import MASK, Place
from optimizer.plugin.surfaces.surface import Surface, Wording
from optimizer.plugin.versions import MANIFEST_NAMES, without_versions

DISTINCTIVE = 60
"""A shorter text may be shared by chance, so it is a copy only under its owner's name."""
MAX_BYTES = 2_000_000
_EVIDENCE = re.compile(
    r"(?i)[._]*(?:tests?|testdata|specs?|evals?|evaluations?|benchmarks?|fixtures?|golden|"
    r"snapshots?|results?|reports?|runs|logs?|tasks|history|archived?|backups?|change(?:log)?s?|"
    r"changesets?|release[-_]?notes|node_modules|vendor|.*-workspace)_*"
)
_EVIDENCE_FILE = re.compile(
    r"(?i)(?:^|[._-])(?:tests?|spec|evals?|results?|benchmark|lock|snap|bak|orig)(?:[._-]|$)"
)
_WORKSPACE_PARTS = ("wordopt.yaml", "frozen", "scenarios", "reserve", "surfaces", "runs")


@dataclass(frozen=True)
class Copies:
    """Paths are from the top of the repository."""

    files: Mapping[str, tuple[str, ...]]
    """Each file that holds a tuned text, and the surfaces whose text it holds."""
    without_source: tuple[str, ...]
    """The generated files whose tuned text stands in no file that they could be built from."""


def find_copies(
    repo: Repo, commit: str, plugin: Plugin, wording: Wording, known: Collection[str] = ()
) -> Copies:
    """In the `known` files, even a short text needs no name beside it."""
    listing = _listing(repo, commit)
    loaded = [*plugin.skills.values(), *plugin.agents.values(), *plugin.hook_files]
    loaded += [surface.file for surface in plugin.surfaces.values()]
    own = {_path(repo, plugin.root / file) for file in loaded}
    workspaces = [PurePosixPath(f).parent for f in listing if f.endswith(_WORKSPACE_PARTS[0])]
    names = {name: _names(plugin, plugin.surfaces[name]) for name in wording}
    words = {name: _rare_words(text) for name, text in wording.items()}
    candidates = [
        file
        for file in _holding_any(repo, commit, [each[0] for each in words.values() if each])
        if file in listing and file not in own
        if not any(_is_in_workspace(file, workspace) for workspace in workspaces)
    ]
    blobs = repo.read_blobs([listing[file] for file in candidates])
    texts = {}
    for file, data in zip(candidates, blobs, strict=True):
        with contextlib.suppress(UnicodeError):
            texts[file] = data.decode()

    files: dict[str, tuple[str, ...]] = {}
    without_source = []
    templates = {str(built_name(file)) for file in listing if str(built_name(file)) != file}
    for name, value in wording.items():
        surface = plugin.surfaces[name]
        path = _path(repo, plugin.root / surface.file)
        holders = [
            file
            for file, text in texts.items()
            if all(word in text for word in words[name])
            and not _is_evidence(file, path, names[name])
            and _own_places(plugin, name, value, file, text, file in known)
        ]
        for file in holders:
            files[file] = (*files.get(file, ()), name)
        is_generated = path in templates or says_generated(plugin.text(surface.file))
        # A template may hold the remark that it puts in what is built from it.
        sources = [
            file
            for file in holders
            if str(built_name(file)) != file
            or not (file in templates or says_generated(texts[file]))
        ]
        if is_generated and not sources:
            without_source.append(path)
    return Copies(files, tuple(dict.fromkeys(without_source)))


def reworded(plugin: Plugin, file: str, data: bytes, old: Wording, new: Wording) -> bytes:
    """A file that `find_copies` gave, with the new wording wherever the old one stands."""
    text = data.decode()
    for name, value in old.items():
        places = _own_places(plugin, name, value, file, text, is_known=False)
        places = places or _own_places(plugin, name, value, file, text, is_known=True)
        text = rewritten(text, places, new[name])
    return text.encode()


def masked(plugin: Plugin, file: str, data: bytes) -> bytes:
    """A file of the plugin, the same before and after any promotion."""
    if PurePosixPath(file).name in MANIFEST_NAMES:
        return without_versions(data)
    # What cannot be read shows as a changed file, which is the better message.
    with contextlib.suppress(BadInput, UnicodeError):
        path = f"{plugin.root.resolve().name}/{file}"
        return reworded(plugin, path, data, plugin.baseline, dict.fromkeys(plugin.baseline, MASK))
    return data


def _own_places(
    plugin: Plugin, name: str, value: str, file: str, text: str, is_known: bool
) -> list[Place]:
    """Those that are not another skill's, agent's or tool's."""
    surface = plugin.surfaces[name]
    found = places_of(file, text, surface, value)
    if not found:
        return []
    names = _names(plugin, surface)
    if surface.kind in (*FIELDS, "body") and frontmatter.block(text) and not found[0][0]:
        called = frontmatter.field(text, "name")
        if not called or "{" in called:
            called = _called(file)
        return [place for _, place in found] if called in names else []
    tools = [_tool(each) for each in plugin.surfaces.values()]
    others = {*plugin.skills, *plugin.agents, *filter(None, tools)} - names
    in_path = set(re.split(r"[/.]", file))
    named, unnamed = [], []
    for keys, place in found:
        in_keys = set(re.split(r"[ .]", keys)[1:] if " " in keys else keys.split("."))
        around = in_keys if in_keys & (names | others) else in_path
        if around & names:
            named.append(place)
        elif not around & others:
            unnamed.append(place)
    is_distinctive = is_known or len(value) >= DISTINCTIVE
    return named or (unnamed if is_distinctive else [])


def _names(plugin: Plugin, surface: Surface) -> set[str]:
    """What the text's owner may be called in a copy."""
    if tool := _tool(surface):
        return {tool}
    declared = frontmatter.field(plugin.text(surface.file), "name")
    names = {declared, _called(str(plugin.root.resolve() / surface.file))} - {""}
    return names | {f"{plugin.name}{mark}{name}" for name in names for mark in "-:"}


def _tool(surface: Surface) -> str:
    return (surface.of or "").rpartition("__")[2]


def _called(file: str) -> str:
    path = built_name(file)
    return path.parent.name if path.stem == "SKILL" else path.name.partition(".")[0]


def _is_evidence(file: str, original: str, names: set[str]) -> bool:
    """A skill that is itself called `test`, or is kept under such a folder, still has copies."""
    *folders, name = file.split("/")
    usual = {*original.split("/"), *names}
    if name in MANIFEST_NAMES:  # Its description is the plugin's.
        return True
    stem = name.partition(".")[0]
    is_namesake = stem in usual or built_name(name).name in usual
    if not is_namesake and (_EVIDENCE.fullmatch(stem) or _EVIDENCE_FILE.search(name)):
        return True
    return any(_EVIDENCE.fullmatch(folder) for folder in folders if folder not in usual)


def _is_in_workspace(file: str, workspace: PurePosixPath) -> bool:
    return any(PurePosixPath(file).is_relative_to(workspace / part) for part in _WORKSPACE_PARTS)


def _path(repo: Repo, path: Path) -> str:
    """Empty for a link that leads out of the repository."""
    return path_in(repo, path) if path.resolve().is_relative_to(repo.folder) else ""


def _rare_words(text: str) -> list[str]:
    """Its longest words that no format escapes or folds. A text in another script has none."""
    return sorted(set(re.findall(r"[A-Za-z0-9]+", text)), key=lambda w: (-len(w), w))[:8] or [""]


def _listing(repo: Repo, commit: str) -> dict[str, str]:
    """The id of each plain file that is small enough to be written by a person."""
    entries = repo.line("ls-tree", "-r", "-l", "-z", commit).split("\0")[:-1]
    rows = [(*columns.split(), file) for columns, file in (e.split("\t", 1) for e in entries)]
    return {
        file: blob
        for mode, _, blob, size, file in rows
        if mode.startswith("100") and size.isdigit() and int(size) <= MAX_BYTES
    }


def _holding_any(repo: Repo, commit: str, words: list[str]) -> list[str]:
    patterns = [argument for word in sorted(set(words)) for argument in ("-e", word)]
    found = repo.maybe("grep", "--no-color", "-I", "-l", "-z", "-F", *patterns, commit, "--") or ""
    return [name.removeprefix(f"{commit}:") for name in found.split("\0")[:-1]]
