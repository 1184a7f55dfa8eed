"""`init`: make a locked workspace."""

import os
from dataclasses import replace
from pathlib import Path

from optimizer.claude.access import Access
from optimizer.commands.draft.command import draft_tasks
from optimizer.commands.draft.supply import opened
from optimizer.commands.init.create import create, lock_new_tasks
from optimizer.commands.init.examples import example_files
from optimizer.commands.init.from_survey import SurveyImport
from optimizer.commands.init.own_plugin import Accept, InitOptions, init_plugin
from optimizer.commands.shared.arguments import Names, PathLike, Paths, names, paths
from optimizer.commands.shared.run_flags import read_flags
from optimizer.commands.shared.verb import verb
from optimizer.errors import BadInput, WordoptError
from optimizer.files.git import Repo
from optimizer.measure.held_out_warnings import good_already_warning
from optimizer.measure.options import Options
from optimizer.measure.progress import Cancel, Progress
from optimizer.plugin.marketplace import Choose, plugin_folder
from optimizer.report.results.workspace import Initialised
from optimizer.store.ledger import Ledger
from optimizer.store.memo import Memo
from optimizer.workspace.config import CONFIG, read_config

_DRAFT = "init --draft"


@verb
def init(
    folder: PathLike,
    *,
    example: str | None = None,
    plugin: PathLike | None = None,
    skill: Names = (),
    import_: Paths = (),
    reserve: Paths = (),
    field: Names = (),
    surface: Names = (),
    rival: Paths = (),
    point: tuple[PathLike, str] | None = None,
    add_hook: bool = False,
    hook_event: str | None = None,
    add_template: bool = False,
    project: PathLike | None = None,
    provoke: Names = (),
    act: str | None = None,
    survey: PathLike | None = None,
    draft: bool = False,
    rehearse: bool = False,
    usd: float | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
    choose: Choose | None = None,
    accept: Accept | None = None,
) -> Initialised:
    """Make a locked workspace, for an example or for your own plugin.

    A plugin's hooks are run in the jail, to find their notes. Only `draft` calls a model.
    The arguments from `skill` to `rival` each take one value or several.

    Args:
        folder: Where the workspace goes. Nothing in it is overwritten.
        example: A ready workspace. It takes none of the options below.
        plugin: A plugin, skill, project or marketplace.
        skill: The skills, commands, agents or MCP tools to tune, if not all the skills.
        import_: Files of labelled queries, to split into tuning and held-out tasks. The default
            is the plugin's own `evals/`.
        reserve: Files of labelled queries that are all to be held out.
        field: What a field of those files holds, where that cannot be told: "NAME=ROLE", such as
            "ok=label" or "hard=ignore".
        surface: The surfaces to tune, if not the usual ones. The result's `offered` names them all.
        rival: Other plugins to load in every cell.
        point: Where a hook's note is, if it is not found: a file of the plugin, and a few words of
            the note as they stand there.
        add_hook: Give the plugin a hook with a note to tune.
        hook_event: The same, on this event: "SessionStart", as by default, or "UserPromptSubmit".
        add_template: Give the plugin a CLAUDE.md template to tune.
        project: A folder to copy as the project of every task that has none.
        provoke: Prompts, or calls such as "Bash git commit", that make a hook speak.
        act: What counts as acting, as a rule in YAML, such as `wrote: project/CHANGELOG.md`. The
            default is a call to what is tuned, so a plugin that is only a hook needs it.
        survey: The folder of a survey that covered the plugin. The other plugins that it loaded
            become rivals, its tasks become tuning tasks, and its runs that hold are reused.
        draft: Have a model write the goal, and the tasks that are lacking, as `wordopt.draft` does.
        rehearse: Draft with the stand-in model: free, and good only for rehearsals.
        usd: The most that drafting may cost.
        cancel: Stops the drafting from another thread. What was written is kept, and locked.
        progress: Is told before hooks run, and of files that were added to the plugin.
        choose: Is given the folders of a marketplace's plugins, and returns the one that is meant.
            Without it, a marketplace of several plugins is an error.
        accept: Is given each file that is named like a CLAUDE.md template, and says whether to
            tune it, which puts it in every cell. Without it, they are only listed, as `guessed`.

    Raises:
        BadInput: An argument or a file cannot be used. What was written is taken out again.
    """
    options = InitOptions(
        skills=tuple(names(skill)),
        imports=tuple(paths(import_)),
        held_out=tuple(paths(reserve)),
        fields=tuple(names(field)),
        surfaces=tuple(names(surface)),
        rivals=tuple(paths(rival)),
        point=(os.fspath(point[0]), point[1]) if point else None,
        add_hook=hook_event or ("SessionStart" if add_hook else None),
        provoke=tuple(names(provoke)),
        act=act,
        add_template=add_template,
        project=None if project is None else Path(project),
    )
    drafting = read_flags({"progress": progress, "cancel": cancel}, usd=usd, rehearse=rehearse)
    if draft and not rehearse:
        Access.from_environment().required()
    root = Path(folder)
    is_new_repository = not (root / ".git").exists()
    surveyed = None
    if (
        plugin is not None
        and (root / "SKILL.md").exists()
        and root.resolve() != Path(plugin).resolve()
    ):
        raise BadInput(
            f"{root}: is a skill; give the workspace a folder of its own, such as {root / 'eval'}"
        )
    if draft and plugin is not None and _was_being_drafted(root, Path(plugin), choose):
        locked = lock_new_tasks(root.resolve(), commit=False)
        made = Initialised(workspace=str(root), **vars(locked))
        return _with_drafts(made, drafting, commit=Repo(root).top == root.resolve())
    if example and plugin is None and survey is None and options == InitOptions():
        made = create(root, example_files(example))
    elif plugin is not None and not example:
        chosen = plugin_folder(Path(plugin), choose)
        options = replace(options, will_draft=draft)
        if survey is not None:
            surveyed = SurveyImport(Path(survey), chosen, paid=draft and not rehearse)
            options = surveyed.with_rivals(options)
        made = init_plugin(root, chosen, options, drafting.progress.say, accept)
    else:
        raise BadInput("init needs either --example NAME alone, or --plugin P")
    is_new_repository &= Repo(root).top == root.resolve()
    if surveyed:
        made = surveyed.into(made, commit=is_new_repository)
    return _with_drafts(made, drafting, commit=is_new_repository) if draft else made


def _was_being_drafted(root: Path, plugin: Path, choose: Choose | None) -> bool:
    """Whether `init --draft` made this workspace for this plugin, and was stopped."""
    if not (root / CONFIG).is_file() or not _unfinished(root).get(_DRAFT):
        return False
    return (root / read_config(root).plugin).resolve() == plugin_folder(plugin, choose).resolve()


def _unfinished(root: Path) -> Memo[bool]:
    return Memo(Ledger(root), "unfinished", bool)


def _with_drafts(made: Initialised, options: Options, *, commit: bool) -> Initialised:
    """However drafting ends, what it wrote is locked."""
    root = Path(made.workspace).resolve()
    _unfinished(root).put(_DRAFT, True)
    try:
        drafted = draft_tasks(root, options)
    except WordoptError as error:
        error.data["workspace"] = made.workspace
        error.add_note(f"The workspace in {made.workspace} stands, and `wordopt draft` fills it.")
        raise
    finally:
        locked = lock_new_tasks(root, commit=commit)
    _unfinished(root).put(_DRAFT, bool(drafted.missing))
    said = good_already_warning(opened(root), remedy=False) if drafted.good_already else None
    warnings = [*drafted.warnings, *(each for each in locked.warnings if each != said)]
    facts = {**vars(locked), "changed": [], "warnings": warnings}
    return replace(made, **facts, drafted=drafted)
