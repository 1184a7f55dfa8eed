"""A wording of the user's own, as `--try` and `grid --candidate` take it."""

from pathlib import Path, PurePosixPath

from optimizer.errors import BadInput
from optimizer.files.text import read_text
from optimizer.plugin import frontmatter
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.base import SkillPart
from optimizer.plugin.surfaces.lint import tidy
from optimizer.plugin.surfaces.surface import Surface

SKILL_FILE = "SKILL.md"


def read_wording(path: Path, plugin: Plugin) -> dict[str, str]:
    """The plugin's wording, with what a file, a skill's folder or a folder of files changes."""
    if (path / SKILL_FILE).is_file():
        path = path / SKILL_FILE
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if not file.name.startswith("."))
    wording = dict(plugin.baseline)
    for file in files:
        wording |= _changes(file, plugin, stands_alone=not path.is_dir())
    return wording


def _changes(file: Path, plugin: Plugin, *, stands_alone: bool) -> dict[str, str]:
    text = read_text(file)
    tuned = {name: plugin.surfaces[name] for name in plugin.baseline}
    is_document = file.name == SKILL_FILE or "description" in frontmatter.fields(text)
    if file.stem in tuned:
        if is_document and _is_skill_part(tuned[file.stem]):
            return _read_from(file, text, {file.stem: tuned[file.stem]})
        return {file.stem: tidy(text)}
    if is_document and (original := _original_document(file, text, plugin, tuned)):
        return _read_from(file, text, _in_file(tuned, original))
    if copied := _from_namesake(file, text, tuned):
        return copied
    if len(tuned) == 1 and stands_alone and file.name != SKILL_FILE:
        # One file for the only surface may have any name.
        return {next(iter(tuned)): tidy(text)}
    names = " or ".join(f"{name}.md" for name in tuned)
    raise BadInput(f"{file}: is named after no tuned text; call it {names}")


def _is_skill_part(surface: Surface) -> bool:
    return isinstance(kind_of(surface), SkillPart)


def _in_file(tuned: dict[str, Surface], file: str) -> dict[str, Surface]:
    return {name: surface for name, surface in tuned.items() if surface.file == file}


def _original_document(
    file: Path, text: str, plugin: Plugin, tuned: dict[str, Surface]
) -> str | None:
    """The tuned skill, command or agent that this is another version of. None if none is tuned."""
    tuned_files = {surface.file for surface in tuned.values() if _is_skill_part(surface)}
    if not tuned_files:
        return None
    owners = {name: plugin.skills[skill] for name, skill in plugin.skill_names.items()}
    owners = {name: plugin.real_file(path) for name, path in (plugin.agents | owners).items()}
    for name in (frontmatter.field(text, "name"), file.stem, file.resolve().parent.name):
        if name not in owners:
            continue
        if owners[name] not in tuned_files:
            raise BadInput(f"{file}: is a version of {name}, whose wording is not being tuned")
        return owners[name]
    if len(tuned_files) == 1:
        return tuned_files.pop()
    names = sorted(name for name in owners if owners[name] in tuned_files and ":" not in name)
    raise BadInput(
        f"{file}: does not say which it is a version of; set its `name` to {' or '.join(names)}"
    )


def _from_namesake(file: Path, text: str, tuned: dict[str, Surface]) -> dict[str, str]:
    """A whole copy of a file, such as a CLAUDE.md or a hook's script, gives the surfaces in it."""
    originals = {each.file for each in tuned.values() if PurePosixPath(each.file).name == file.name}
    if len(originals) != 1:
        return {}
    try:
        return _read_from(file, text, _in_file(tuned, originals.pop()))
    except BadInput:
        return {}  # It holds the text alone.


def _read_from(file: Path, text: str, surfaces: dict[str, Surface]) -> dict[str, str]:
    # An error is to name the user's file, not the plugin's.
    return {
        name: splice.read(text.encode(), surface.model_copy(update={"file": str(file)}))
        for name, surface in surfaces.items()
    }
