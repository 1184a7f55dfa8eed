import sys

import pytest

from optimizer.claude.faults import undelivered
from optimizer.claude.transcript import Transcript
from optimizer.commands.promote.thresholds import Thresholds
from optimizer.errors import BadInput
from optimizer.files.schema import load
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.surfaces import kinds
from optimizer.plugin.surfaces.discover import find_surfaces
from optimizer.plugin.surfaces.kinds.base import Discovery
from optimizer.plugin.surfaces.lint import lint
from optimizer.plugin.surfaces.surface import Surface
from optimizer.search import digest
from optimizer.search.subject import Subject
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import Workspace
from tests.support import make_workspace, write

MOTTO = """
from optimizer.plugin.surfaces.kinds.base import Found, SurfaceKind
from optimizer.plugin.surfaces.surface import Place, Surface, arrives


class Motto(SurfaceKind):
    name = "motto"
    when_seen = "shown above the door"
    max_characters = 30
    always_loaded = True
    promotion_note = "Repaint the door."

    def find(self, discovery):
        if "motto.txt" in discovery.plugin.files:
            yield Found("motto", Surface(kind=self.name, file="motto.txt"), True)

    def locate(self, text, surface):
        start, end = text.index("[") + 1, text.index("]")
        return Place(start, end, text[start:end], str)

    def why_dropped(self, text):
        return "shouts" if text.isupper() else None

    def reaches_model(self, text, surface, shown):
        return arrives(text, shown.context)

    def why_undelivered(self, text, surface, heard):
        return None if text in heard.told["SessionStart"] else "no motto"
"""


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """One that tunes a kind of which wordopt knows only by one more file in `kinds/`."""
    write(tmp_path / "kinds/motto.py", MOTTO)
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path / "kinds")])
    kinds.all_kinds.cache_clear()
    root = make_workspace(tmp_path / "workspace")
    write(root / "plugin/motto.txt", "Our motto: [Draw daily.]\n")
    surfaces = {"motto": {"kind": "motto", "file": "motto.txt"}}
    write(root / "wordopt.yaml", {"plugin": "plugin", "surfaces": surfaces})
    yield Workspace(Snapshot.take(root))
    kinds.all_kinds.cache_clear()
    del sys.modules["optimizer.plugin.surfaces.kinds.motto"]


def discovered(plugin, targets, printed=""):
    def run_hooks(plugin, wording, event, provoked_by):
        return wording.get("note", printed)

    finds = find_surfaces(Discovery(plugin, targets, run_hooks, warn=lambda _: None))
    return [(found.name, found.tuned_by_default) for found in finds]


def test_a_new_kind_is_found_spliced_and_linted(workspace):
    plugin = workspace.plugin
    assert discovered(plugin, ["draw"])[-1] == ("motto", True)
    assert workspace.baseline == {"motto": "Draw daily."}
    assert plugin.spliced({"motto": "Look."})["motto.txt"].data == b"Our motto: [Look.]\n"
    assert b"daily" not in plugin.fixed_part["motto.txt"].data
    assert lint({"motto": "Look."}, plugin) is None
    assert lint({"motto": "LOOK."}, plugin).message == "motto shouts"
    assert "the limit is 30" in lint({"motto": "Look. " * 6 + "Draw."}, plugin).message


def test_a_new_kind_decides_its_delivery_and_promotion(workspace):
    def fault(printed):
        loaded = {"type": "system", "subtype": "init", "plugins": [{"name": "art"}]}
        hook = {"hook_event": "SessionStart", "outcome": "success", "stdout": printed}
        response = {"type": "system", "subtype": "hook_response", **hook}
        transcript = Transcript(("Hi.",), [loaded, response])
        return undelivered(transcript, workspace, workspace.baseline, workspace.run_set[0])

    assert fault("Draw daily.") is None
    assert fault("").cause == "no motto"
    surfaces = workspace.plugin.surfaces
    assert Thresholds(threshold=0.85).strictest(surfaces) == 0.90
    assert kinds.kind_of(surfaces["motto"]).promotion_note == "Repaint the door."


def test_the_proposer_is_told_of_a_new_kind(workspace):
    described = digest.surfaces(Subject.of(workspace.plugin))
    assert "shown above the door; at most 30 characters" in described["motto"]


@pytest.mark.parametrize("kind", ["nope", "3", "[body]"])
def test_an_unknown_kind_is_answered_with_the_known_ones(kind):
    with pytest.raises(BadInput) as raised:
        load(Surface, f"file: a.md\nkind: {kind}\n".encode(), "a.yaml")
    *first, last = kinds.all_kinds()
    assert first[:4] == ["description", "when_to_use", "body", "hook_note"]
    assert str(raised.value) == f'a.yaml:2: kind is "{kind}"; use {", ".join(first)} or {last}'


def test_surfaces_are_offered_by_owner_and_a_printed_body_only_as_a_note(tmp_path):
    folder = make_workspace(tmp_path) / "plugin"
    write(folder / "skills/erase/SKILL.md", "---\ndescription: Erases.\n---\nRub it all out.\n")
    write(folder / "agents/draw.md", "---\ndescription: Draws alone.\n---\n")
    write(folder / "templates/claude.md", "Use the art plugin.\n")
    assert discovered(Plugin.read(folder), ["erase"], printed="Rub it all out.") == [
        ("draw-description", False),
        ("draw-when-to-use", False),
        ("draw-body", False),
        ("erase-description", True),
        ("erase-when-to-use", False),
        ("agent-draw-description", False),
        ("hook-note", True),
        ("claude", False),
    ]
