"""`survey`, on any plugin, project or marketplace. It needs no workspace."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from optimizer.checks.delivery.load_together import Loader
from optimizer.claude.access import Access, find_binary
from optimizer.commands.shared.arguments import Names, PathLike, Paths, paths, verb
from optimizer.commands.shared.output_files import inside_plugins, writable
from optimizer.commands.shared.run_flags import options as shared_options
from optimizer.commands.survey.free import free_survey
from optimizer.commands.survey.subjects import places
from optimizer.files.text import write_atomically
from optimizer.measure.machine import processors
from optimizer.measure.progress import Cancel, Progress
from optimizer.plugin.mcp import SERVER_NOTICE, servers
from optimizer.plugin.plugin import HOOK_NOTICE, Plugin
from optimizer.report.results.survey import Survey
from optimizer.report.survey import page
from optimizer.workspace.config import Config

__all__ = ["Survey", "survey"]


@verb
def survey(
    workspace: PathLike = ".",
    *,
    plugin: Paths = (),
    usd: float | None = None,
    hours: float | None = None,
    until: str | datetime | None = None,
    cells: int | None = None,
    rehearse: bool = False,
    jobs: int | None = None,
    models: Names | None = None,
    cluster: str | None = None,
    dir: PathLike | None = None,
    html: PathLike | None = None,
    progress: Progress | None = None,
    cancel: Cancel | None = None,
) -> Survey:
    """Find which skills need work, in a plugin, a project or a whole marketplace.

    With no limit it is free: no model is asked, and none of the plugins' code is run. With a limit
    or `rehearse`, it also drafts tasks and runs them with all the skills loaded together. Their
    hooks then run, as you.

    Args:
        workspace: What to survey if `plugin` is not given. A workspace means its plugin and rivals.
        plugin: One or more plugins, skills, projects or marketplaces, which are loaded together.
        usd: The most that this call may cost.
        hours: The longest that it may run.
        until: When it must be done: a local time such as "07:00", or a datetime.
        cells: The most runs of Claude Code that it may pay for.
        rehearse: Measure with a stand-in model: free, and no evidence about Claude.
        jobs: How many runs at once.
        models: The models to survey. The default is sonnet and haiku.
        cluster: The address of a Dask scheduler, whose workers do the runs.
        dir: Where the tasks and runs are kept. The default is outside the plugin.
        html: A file to write the whole survey to, as an offline web page.
        progress: Is told what is going on, and before any hook is run. The default tells no one.
        cancel: Stops the runs from another thread. Those that are done are kept.

    Raises:
        BadInput: An argument cannot be used, or there is no skill that loads.
        CheckFailed: Claude Code did not run.
        ProviderStop: Login, credit or the provider's limits stopped it.
        Interrupted: It was cancelled.
        DiskError: A file could not be read or written.
    """
    options = shared_options(
        usd=usd,
        hours=hours,
        until=until,
        cells=cells,
        rehearse=rehearse,
        jobs=jobs,
        models=Config.model_fields["models"].default if models is None else models,
        cluster=cluster,
        progress=progress,
        cancel=cancel,
    )
    options = replace(options, models=tuple(dict.fromkeys(options.models)))
    html_file = writable("--html", html or None)
    where = places(Path(workspace), paths(plugin))
    access = Access({}) if rehearse else Access.from_environment()
    loader = Loader(find_binary(prefer_bundled=rehearse), access)
    result, plugins = free_survey(where, options.models, loader, jobs or processors())
    if options.limits or rehearse:
        from optimizer.commands.survey.measured import measure

        _warn_of_code(plugins, options.progress)
        folder = None if dir is None else Path(dir)
        result = measure(result, plugins, options, given=where[0], folder=folder)
    if html_file:
        warnings = [*result.warnings, *inside_plugins([html_file], plugins)]
        result = replace(result, html=str(html), warnings=warnings)
        write_atomically(html_file, page.html(result))
    return result


def _warn_of_code(plugins: Sequence[Plugin], progress: Progress) -> None:
    if any(each.hook_files for each in plugins):
        progress.say(HOOK_NOTICE)
    if any(server.own for each in plugins for server in servers(each)):
        progress.say(SERVER_NOTICE)
