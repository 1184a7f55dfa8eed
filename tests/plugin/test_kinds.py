import pytest

from optimizer.errors import BadInput
from optimizer.files.schema import load
from optimizer.plugin.discovery.all_surfaces import find_surfaces
from optimizer.plugin.discovery.base import Discovery
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces import kinds
from optimizer.plugin.surfaces.surface import Surface
from tests.support import make_workspace, write


def discovered(plugin, targets, printed=""):
    def run_hooks(plugin, wording, event, provoked_by):
        return wording.get("note", printed)

    finds = find_surfaces(Discovery(plugin, targets, run_hooks, warn=lambda _: None))
    return [(found.name, found.tuned_by_default) for found in finds]


@pytest.mark.parametrize("kind", ["nope", "3", "[body]"])
def test_an_unknown_kind_is_answered_with_the_known_ones(kind):
    with pytest.raises(BadInput) as raised:
        load(Surface, f"file: a.md\nkind: {kind}\n".encode(), "a.yaml")
    *first, last = kinds.KINDS
    assert first[:4] == ["description", "when_to_use", "body", "hook_note"]
    assert str(raised.value) == f'a.yaml:2: kind is "{kind}"; use {", ".join(first)} or {last}'


def test_surfaces_are_offered_by_owner_and_a_printed_body_only_as_a_note(tmp_path):
    folder = make_workspace(tmp_path) / "plugin"
    write(folder / "skills/erase/SKILL.md", "---\ndescription: Erases.\n---\nRub it all out.\n")
    write(folder / "agents/draw.md", "---\ndescription: Draws alone.\n---\n")
    write(folder / "templates/claude.md", "Use the art plugin.\n")
    assert discovered(read_plugin(folder), ["erase"], printed="Rub it all out.") == [
        ("draw-description", False),
        ("draw-when-to-use", False),
        ("draw-body", False),
        ("erase-description", True),
        ("erase-when-to-use", False),
        ("agent-draw-description", False),
        ("hook-note", True),
        ("claude", False),
    ]
