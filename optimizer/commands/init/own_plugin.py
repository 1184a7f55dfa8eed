"""The files of a workspace for a user's own plugin, with no YAML written by hand."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from optimizer.checks.checker_fits_surfaces import agreement
from optimizer.checks.copies import check_copies, files_in_step
from optimizer.checks.delivery.mcp_servers import ask_servers
from optimizer.checks.delivery.tuned_surfaces import run_hooks
from optimizer.claude.loopback.listed_names import named_snapshot, with_listed_names
from optimizer.commands.draft.kinds import PLAIN_GOAL_ENDING
from optimizer.commands.init.additions import added, new_hook, new_template
from optimizer.commands.init.create import create, refuse_existing
from optimizer.commands.init.imported_tasks import task_files
from optimizer.commands.init.own_evals import own_queries
from optimizer.commands.init.project_fixture import FIXTURE, files_to_copy, project_fixture
from optimizer.commands.init.unlisted_skills import late_or_lost, with_nested_skills
from optimizer.commands.init.untunable import untunable
from optimizer.commands.shared.code_notices import warn_of_code
from optimizer.errors import BadInput
from optimizer.files.schema import dump_yaml, suggestion
from optimizer.files.tree import File
from optimizer.plugin.discovery.all_surfaces import find_surfaces
from optimizer.plugin.discovery.base import Discovery, FoundSurface
from optimizer.plugin.installed import personal_folder, personal_skill, refuse_cached
from optimizer.plugin.layout import config_folder
from optimizer.plugin.marketplace import plugin_folder
from optimizer.plugin.mcp import servers
from optimizer.plugin.neighbours import in_session, installed_beside
from optimizer.plugin.plugin import Plugin
from optimizer.plugin.reading import read_plugin
from optimizer.plugin.surfaces.running_costs import running_costs
from optimizer.plugin.surfaces.surface import Surface
from optimizer.report.results.workspace import Initialised
from optimizer.workspace import acting_rule
from optimizer.workspace.callees import Callees
from optimizer.workspace.config import CONFIG, LAYOUT_VERSION
from optimizer.workspace.importing.queries import Imported, Query, read_queries
from optimizer.workspace.importing.split import split
from optimizer.workspace.rule_text import described
from optimizer.workspace.rules import Rule
from optimizer.workspace.snapshot import Snapshot
from optimizer.workspace.workspace import CHECKER, Workspace

Accept = Callable[[str], bool]


@dataclass(frozen=True)
class InitOptions:
    """What the user asked for. `optimizer.commands.init.command.init` explains each."""

    skills: tuple[str, ...] = ()
    imports: tuple[Path, ...] = ()
    held_out: tuple[Path, ...] = ()
    fields: tuple[str, ...] = ()
    surfaces: tuple[str, ...] = ()
    rivals: tuple[Path, ...] = ()
    rivals_before: int = 0
    point: tuple[str, str] | None = None
    add_hook: str | None = None
    """The event of the hook to add."""
    add_template: bool = False
    project: Path | None = None
    provoke: tuple[str, ...] = ()
    act: str | None = None
    will_draft: bool = False
    """Whether a model is about to write the tasks that are lacking."""


def init_plugin(
    root: Path,
    folder: Path,
    options: InitOptions,
    say: Callable[[str], None],
    accept: Accept | None = None,
) -> Initialised:
    """Makes a workspace at `root` for the plugin in `folder`."""
    refuse_existing(root, {CONFIG, "frozen", "scenarios", "reserve", "surfaces"})
    refuse_cached(folder)
    if skill := personal_skill(folder):
        folder, options = config_folder(), replace(options, skills=options.skills or (skill,))
    folder = personal_folder(folder) or folder
    plugin = read_plugin(folder)
    if root.resolve() == plugin.root.resolve():
        raise BadInput(
            f"{root}: is the plugin itself; "
            f"give the workspace a folder of its own, such as {root / 'eval'}"
        )
    _refuse_bad_paths(plugin, options)
    additions: dict[str, str] = {}
    if options.add_hook:
        additions |= new_hook(plugin, options.add_hook)
    if options.add_template:
        additions |= new_template(plugin)

    def takes(file: str) -> bool:
        return file in additions or bool(accept and accept(file))

    if not additions:
        return _create_for(root, plugin, options, say, takes)
    with added(plugin, additions):
        result = _create_for(root, read_plugin(folder), options, say, takes)
    say(f"Added to the plugin: {', '.join(additions)}.")
    return result


def _refuse_bad_paths(plugin: Plugin, options: InitOptions) -> None:
    """A mistyped path is refused before any of the plugin's code is run."""
    for path in (*options.imports, *options.held_out):
        if not path.exists():
            raise BadInput(f"{path}: no such file; check the path")
    if options.project:
        files_to_copy(options.project, _not_for_cells(plugin, options))


def _not_for_cells(plugin: Plugin, options: InitOptions) -> list[Path]:
    return [plugin.root, plugin.root / "evals", *options.imports, *options.held_out]


def _create_for(
    root: Path, plugin: Plugin, options: InitOptions, say: Callable[[str], None], takes: Accept
) -> Initialised:
    given_rule = acting_rule.given_rule(options.act)
    rivals = [read_plugin(plugin_folder(rival)) for rival in options.rivals]
    plugin, left_out = with_nested_skills(plugin, options.skills)
    others = in_session([plugin, *rivals, *installed_beside(plugin, rivals)])[1:]
    plugin, *others = with_listed_names([plugin, *others])
    callees = Callees(plugin, others)
    warn_of_code([plugin], say)
    tools = _tool_names(plugin)
    asked = acting_rule.asked_for(plugin, options.skills, tools)
    targets = [callee.name for callee in asked or acting_rule.usual_targets(plugin)]
    warnings = [*late_or_lost(plugin, targets), *left_out]
    discovery = Discovery(
        plugin, targets, run_hooks, warnings.append, options.point, ask_servers, options.provoke
    )
    finds = find_surfaces(discovery)
    not_tuned = [*warnings, *untunable(plugin)]
    surfaces = _chosen_surfaces(finds, options.surfaces, takes)
    if not surfaces:
        raise _nothing_to_tune(plugin, finds, not_tuned)
    for line in running_costs(surfaces, replace(plugin, surfaces=surfaces).baseline):
        say(line)
    rule = given_rule or acting_rule.acting_rule(plugin, surfaces, asked, list(tools.values()))

    not_carried: list[str] = []
    names = tools | {name: callees.spelling(each) for name, each in callees.by_name.items()}
    tuned_names = [callees.spelling(each) for each in callees.named_in(rule)] or targets
    tuning_tasks, held_out = _queries(plugin, names, tuned_names, options, not_carried, say)
    documents = {
        CONFIG: _config(root, plugin, rule, surfaces, options),
        CHECKER: acting_rule.checker_document(rule),
    }
    files = {name: File(dump_yaml(document).encode()) for name, document in documents.items()}
    if options.project:
        tuned = [plugin.root / surface.file for surface in surfaces.values()]
        apart = [*_not_for_cells(plugin, options), *tuned]
        files |= project_fixture(options.project, apart, not_carried)
    files |= task_files(tuning_tasks, held_out, callees)

    made = create(root, files)
    agreed = agreement(Workspace(named_snapshot(Snapshot.take(root.resolve()))))
    copies = check_copies(replace(plugin, surfaces=surfaces))
    expecting = any(query.expects or query.forbids for query in (*tuning_tasks, *held_out))
    return replace(
        made,
        offered=list(dict.fromkeys(found.name for found in finds)),
        guessed={f.name: f.surface.file for f in finds if f.guessed and f.name not in surfaces},
        not_carried=not_carried + warnings,
        not_tuned=not_tuned,
        passes=acting_rule.what_passes(rule, with_expectations=expecting),
        warnings=[*agreed.failures, *agreed.warnings, *made.warnings, *copies.notes],
    )


def _tool_names(plugin: Plugin) -> dict[str, str]:
    """The full name of each tool of the plugin's own MCP servers, by that and by its short one."""
    if not any(server.own for server in servers(plugin)):
        return {}
    tools = ask_servers(plugin, {}).tools
    short = [tool.rpartition("__")[2] for tool in tools]
    unique = {name: tool for name, tool in zip(short, tools, strict=True) if short.count(name) == 1}
    return unique | {tool: tool for tool in tools}


def _nothing_to_tune(
    plugin: Plugin, finds: Sequence[FoundSurface], not_tuned: Sequence[str]
) -> BadInput:
    advice = (
        "pass a plugin, a folder with a SKILL.md (in those capitals), a project with .claude/, "
        "or a marketplace"
    )
    if finds:
        advice = f"choose with --surface from {', '.join(found.name for found in finds)}"
    seen = "".join(f"\n  {line}" for line in not_tuned)
    return BadInput(
        f"{plugin.root}: holds no skill, command or agent, nor other text that is tuned by "
        f"default; {advice}{seen}"
    )


def _queries(
    plugin: Plugin,
    names: Mapping[str, str],
    tuned: Sequence[str],
    options: InitOptions,
    not_carried: list[str],
    say: Callable[[str], None],
) -> tuple[list[Query], list[Query]]:
    """The tuning tasks and the held-out ones. What they leave out is added to `not_carried`."""

    def imported_from(path: Path, beside: str | None = None) -> Imported:
        return read_queries(path, names, tuned, fields=options.fields, beside=beside)

    def read(path: Path) -> list[Query]:
        imported = imported_from(path)
        not_carried.extend(imported.not_carried)
        return imported.queries

    queries = [] if options.imports else own_queries(plugin, tuned, imported_from, not_carried, say)
    for path in options.imports:
        queries += read(path)
    for path in options.held_out:
        queries += [replace(query, held_out=True) for query in read(path)]
    if len({query.positive for query in queries}) == 1 and not options.will_draft:
        missing = "negative" if queries[0].positive else "positive"
        # It goes first, since only the first few notes are printed.
        not_carried.insert(
            0,
            f"the queries hold no {missing}, and the score needs both kinds; "
            "`wordopt draft` writes some",
        )
    return split(queries, not_carried, held_out_given=bool(options.held_out))


def _chosen_surfaces(
    finds: Sequence[FoundSurface], asked: Sequence[str], takes: Accept
) -> dict[str, Surface]:
    offered = {found.name: found.surface for found in finds}
    for name in asked:
        if name not in offered:
            raise BadInput(f'--surface "{name}" was not found; {suggestion(name, list(offered))}')
    if asked:
        return {name: offered[name] for name in asked}
    return {
        found.name: found.surface
        for found in finds
        if found.tuned_by_default or (found.guessed and takes(found.surface.file))
    }


def _config(
    root: Path,
    plugin: Plugin,
    rule: Rule,
    surfaces: Mapping[str, Surface],
    options: InitOptions,
) -> dict[str, Any]:
    def relative(path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), root.resolve())).as_posix()

    used = " or ".join(callee.name for callee in Callees(plugin).named_in(rule))
    does = described(rule) if options.act else f"uses {used}"
    config: dict[str, Any] = {
        "version": 1,
        "plugin": relative(plugin.address),
        "layout_version": LAYOUT_VERSION,
        "goal": f"Claude {does}{PLAIN_GOAL_ENDING}",
        "models": ["sonnet", "haiku"],
        "reps": 3,
        "surfaces": {
            name: surface.model_dump(mode="json", exclude_defaults=True)
            for name, surface in surfaces.items()
        },
    }
    if in_step := files_in_step(replace(plugin, surfaces=surfaces)):
        config["in_step"] = in_step
    if options.project:
        config["fixture"] = FIXTURE
    if options.rivals:
        config["rivals"] = [relative(plugin_folder(rival)) for rival in options.rivals]
    if options.rivals_before:
        config["rivals_before"] = options.rivals_before
    return config
