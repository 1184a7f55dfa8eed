"""A plugin's CLAUDE.md templates, and the sections of a CLAUDE.md or an AGENTS.md."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from optimizer.plugin.discovery.base import FoundSurface, has_any_word
from optimizer.plugin.layout import instruction_files
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import containers, splice
from optimizer.plugin.surfaces.kinds.claude_md import ClaudeMd
from optimizer.plugin.surfaces.surface import Surface, slug

_TEMPLATE = re.compile(
    r"""(?:^|/)(?:
        claude[-_.]md[\w.-]+                    # claude-md-section.md
        | [\w.-]+[-_.]claude[-_.]?md[\w.-]*     # project-claude.md
        | claude[-_.]\w+\.md                    # CLAUDE.template.md
        | templates?/claude\.md
    )$""",
    re.IGNORECASE | re.VERBOSE,
)


def find_instructions(plugin: Plugin) -> Iterator[FoundSurface]:
    names: set[str] = set()
    for found in (*_templates(plugin), *_instruction_sections(plugin)):
        if found.name not in names:
            names.add(found.name)
            yield found


def _templates(plugin: Plugin) -> Iterator[FoundSurface]:
    """Files that are named as a template might be. So are examples, tests and essays."""
    if not plugin.loads_as_plugin:
        return
    names: set[str] = set()
    for file in filter(_TEMPLATE.search, plugin.files):
        path = PurePosixPath(file)
        name = slug(path.stem)
        if name in names:
            name = slug(str(path.with_suffix("")))
        names.add(name)
        template = Surface(kind=ClaudeMd.name, file=plugin.real_file(file))
        yield FoundSurface(name, template, tuned_by_default=False, guessed=True)


def _instruction_sections(plugin: Plugin) -> Iterator[FoundSurface]:
    """A project's sections are sent anyway. Those that mention a skill are tuned by default."""
    is_project = plugin.layout == "project"
    loaded = instruction_files(plugin.files, agents_files=is_project)
    names = [*plugin.skills, *plugin.agents]
    for file in dict.fromkeys(map(plugin.real_file, loaded)):
        for name, surface in _sections(file, plugin.text(file)):
            value = splice.read(plugin.files[file].data, surface)
            without_imports = re.sub(r"@\S+", "", value)
            if without_imports.strip():
                mentioned = has_any_word(f"{surface.at} {value}", names)
                yield FoundSurface(name, surface, tuned_by_default=is_project and mentioned)


def _sections(file: str, text: str) -> Iterator[tuple[str, Surface]]:
    """Only the sections with none inside them, so that no two surfaces overlap."""
    file_name = PurePosixPath(file).name
    headings = containers.headings(text)
    if not headings:
        yield slug(file_name), Surface(kind=ClaudeMd.name, file=file)
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        if following and len(following["marks"]) > len(heading["marks"]):
            continue
        title = heading["title"]
        section = Surface(kind=ClaudeMd.name, file=file, at=(f"section {title}",))
        yield slug(f"{file_name} {title}"), section
