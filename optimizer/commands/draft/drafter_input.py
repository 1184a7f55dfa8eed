"""What the drafter is told of a plugin: what its skills do, and never the wording being tuned.

Tasks that echoed the baseline's words would flatter it, and hide the requests that it misses.
"""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from optimizer.errors import BadInput
from optimizer.files.text import one_line
from optimizer.files.words import sentences, words
from optimizer.plugin import frontmatter
from optimizer.plugin.discovery.skill_parts import listed_surfaces
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.strings.place import MASK
from optimizer.plugin.surfaces import splice
from optimizer.plugin.surfaces.kinds import kind_of
from optimizer.plugin.surfaces.kinds.descriptions import ListedField
from optimizer.plugin.surfaces.surface import Surface
from optimizer.workspace.callees import Callee
from optimizer.workspace.rule_text import described
from optimizer.workspace.workspace import Workspace

SKILL_CHARACTERS = 8000
"""Shared by the skills of one prompt."""
LEAST_CHARACTERS = 300
"""A skill that says less than this gives the drafter little to go on."""
MAX_FILES = 20
SOURCE_BEFORE = 300
SOURCE_AFTER = 1200
MAX_OTHERS = 30
MAX_EXAMPLES = 10
SURROUNDING_CHARACTERS = 6000
MAX_SURROUNDING_FILES = 40
_PROSE = (".md", ".txt", ".rst")


@dataclass(frozen=True)
class DrafterInput:
    skills: dict[str, str]
    """Each skill, agent or MCP tool that counts as acting, and what it does; else the plugin."""
    others: dict[str, str]
    """Their siblings and rivals, in a line each."""
    examples: list[str]
    """The user's own tuning tasks, for their tone and languages."""
    surroundings: dict[str, str] = field(default_factory=dict)
    """The start of each file that every cell begins with: the stores' seeds and the fixture."""
    has_fixture: bool = False
    """Whether the config names a project for all tasks."""
    runs_to_the_end: bool = False
    """If not, only a call is checked, and an earlier turn would multiply a cell's cost."""
    judges_facts: bool = False
    """Whether a judge is told a task's `fact`."""
    matches_facts: bool = False
    """Whether a rule has `states_fact`."""

    @classmethod
    def of(cls, workspace: Workspace) -> "DrafterInput":
        plugin = workspace.plugin
        callees = workspace.callees
        acting = _acting(workspace)
        skills = {callees.spelling(each): _about(workspace, each) for each in acting}
        others = {
            callees.spelling(each): _summary(plugin, callees.file(each))
            for each in callees.own
            if each not in acting
        }
        for rival in workspace.snapshot.rivals:
            for name, file in rival.skills.items():
                others[rival.call_name(name)] = _summary(rival, file)
        own_tasks = [each.text for each in workspace.tuning_tasks if not each.model_written]
        checker = workspace.checker
        rules = [part for rule in (checker.act, checker.quality) if rule for part in rule.walk()]
        return cls(
            skills=skills or {plugin.name: _what_the_rule_asks(workspace)},
            others=dict(list(others.items())[:MAX_OTHERS]),
            examples=[one_line(text, 300) for text in own_tasks[:MAX_EXAMPLES]],
            surroundings=_surroundings(workspace),
            has_fixture=workspace.config.fixture is not None,
            runs_to_the_end=not checker.act.asks_only_for_a_call,
            judges_facts=checker.offer is not None or any(rule.judge for rule in rules),
            matches_facts=any(rule.states_fact for rule in rules),
        )

    def about(self, names: list[str]) -> dict[str, str]:
        room = SKILL_CHARACTERS // max(1, len(names))
        return {name: self.skills[name][:room] for name in names}

    def besides(self, names: list[str]) -> dict[str, str]:
        """A line on every other skill that a request could belong to."""
        rest = {
            name: one_line(text, 200) for name, text in self.skills.items() if name not in names
        }
        return rest | self.others

    @property
    def thin(self) -> list[str]:
        return [name for name, text in self.skills.items() if len(text) < LEAST_CHARACTERS]


def without_listed_texts(plugin: Plugin, files: Iterable[str]) -> list[str]:
    """What the skill or agent in each file does, as if every listed text were being tuned."""
    listed = {
        name: surface
        for _, name, surface in listed_surfaces(plugin)
        if isinstance(kind_of(surface), ListedField) and has_text(plugin, surface)
    }
    masked = replace(plugin, surfaces=listed)
    return [_what_it_does(masked, file) for file in files]


def has_text(plugin: Plugin, surface: Surface) -> bool:
    try:
        return bool(splice.read(plugin.files[surface.file].data, surface))
    except BadInput:
        return False


def _acting(workspace: Workspace) -> list[Callee]:
    """Those that the checker names, else those that are tuned, else all."""
    callees = workspace.callees
    named = callees.named_in(workspace.checker.act) or [
        *map(callees.find, workspace.checker.skills)
    ]
    tuned = [callees.owner(workspace.plugin.surfaces[name]) for name in workspace.baseline]
    for chosen in (named, tuned):
        tools = [each for each in dict.fromkeys(chosen) if each and each.kind == "mcp"]
        if acting := [each for each in callees.own if each in chosen] + tools:
            return acting
    return callees.own


def _about(workspace: Workspace, callee: Callee) -> str:
    plugin = workspace.plugin
    if callee.kind != "mcp":
        return _what_it_does(plugin, workspace.callees.file(callee))
    # A tool has no body, so its code stands in for one.
    tool = callee.name.rpartition("__")[2]
    server = callee.name.removesuffix(tool)
    surfaces = [each for each in plugin.surfaces.values() if (each.of or "").startswith(server)]
    files = dict.fromkeys(surface.file for surface in surfaces)
    source = "\n".join(_untuned(plugin, file) for file in files).replace(MASK, "")
    start = max(0, source.find(tool))
    excerpt = source[max(0, start - SOURCE_BEFORE) : start + SOURCE_AFTER]
    return f"An MCP tool. From its server's code:\n\n{excerpt}"


def _what_the_rule_asks(workspace: Workspace) -> str:
    """For a plugin with nothing to call, such as a lone hook."""
    plugin = workspace.plugin
    parts = [f"To use it means that Claude {described(workspace.checker.act)}."]
    parts.append(str(plugin.manifest.get("description", "")))
    if "README.md" in plugin.files:
        parts.append(_untuned(plugin, "README.md").replace(MASK, ""))
    return "\n\n".join(filter(None, parts))


def _surroundings(workspace: Workspace) -> dict[str, str]:
    """Each place gets a like share of the files, and short files leave their room to long ones."""
    fixture = workspace.fixture_files.get(f"frozen/fixtures/{workspace.config.fixture}", {})
    places = {name: tree for name, tree in {**workspace.stores, "project": fixture}.items() if tree}
    texts = {}
    for place, tree in places.items():
        prose_first = sorted(tree, key=lambda name: (not name.endswith(_PROSE), name))
        for name in prose_first[: MAX_SURROUNDING_FILES // len(places)]:
            data = tree[name].data
            text = "" if b"\0" in data else data.decode(errors="replace")
            texts[f"{place}/{name}"] = _masked(workspace.plugin, text).replace(MASK, "")
    room = SURROUNDING_CHARACTERS
    for done, name in enumerate(sorted(texts, key=lambda name: len(texts[name]))):
        texts[name] = texts[name][: room // (len(texts) - done)]
        room -= len(texts[name])
    return texts


def _untuned(plugin: Plugin, file: str) -> str:
    """The file less its tuned surfaces, and less any of their sentences that it repeats."""
    return _masked(plugin, plugin.fixed_part[file].data.decode(errors="replace"))


def _masked(plugin: Plugin, text: str) -> str:
    for wording in plugin.baseline.values():
        for sentence in sentences(wording):
            if len(words(sentence)) > 1:
                pattern = r"\s+".join(map(re.escape, sentence.rstrip(".").split()))
                text = re.sub(pattern, MASK, text, flags=re.IGNORECASE)
    return text


def _description_and_body(plugin: Plugin, file: str) -> tuple[str, str]:
    text = _untuned(plugin, file)
    header = frontmatter.block(text)
    body = text[header.end() :] if header else text
    description = frontmatter.field(text, "description")
    return description.replace(MASK, "").strip(), body.replace(MASK, "").strip()


def _summary(plugin: Plugin, file: str) -> str:
    description, body = _description_and_body(plugin, file)
    return one_line(description or body, 200)


def _what_it_does(plugin: Plugin, file: str) -> str:
    """Its body, the names of its files, and then the start of each one that is prose."""
    parts = list(_description_and_body(plugin, file))
    folder = posixpath.dirname(file)
    beside = []
    if posixpath.basename(file) == "SKILL.md":
        prefix = f"{folder}/" if folder else ""
        beside = [name for name in plugin.files if name.startswith(prefix) and name != file]
        beside = [name for name in beside if not _may_hold_tasks(name.removeprefix(prefix))]
    if beside:
        parts.append(f"Its files: {', '.join(beside[:MAX_FILES])}")
    for name in beside[:MAX_FILES]:
        if name.endswith(_PROSE):
            parts.append(f"{name}: {_untuned(plugin, name).replace(MASK, '')[:1000]}")
    return "\n\n".join(filter(None, parts))


def _may_hold_tasks(name: str) -> bool:
    """An author's own test queries may be held out."""
    return re.search(r"(?i)eval|test|trigger|quer(y|ies)", name) is not None
