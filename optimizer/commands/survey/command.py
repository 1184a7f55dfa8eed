"""`survey`, on any plugin, project or marketplace. It needs no workspace."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from optimizer.checks.delivery.load_together import Loader
from optimizer.claude.access import Access
from optimizer.claude.binary import find_binary
from optimizer.commands.shared.arguments import PathLike, Paths, paths
from optimizer.commands.shared.code_notices import warn_of_code
from optimizer.commands.shared.output_files import writable
from optimizer.commands.shared.run_flags import MeasureFlags, read_flags
from optimizer.commands.shared.verb import verb
from optimizer.commands.survey.chosen_plugins import places
from optimizer.commands.survey.free import free_survey
from optimizer.commands.survey.measured import measure
from optimizer.files.own_reports import marked
from optimizer.files.text import write_atomically
from optimizer.measure.machine import processors
from optimizer.report.results.survey import Survey
from optimizer.report.survey import page
from optimizer.workspace.config import Config


@verb
def survey(
    workspace: PathLike = ".",
    *,
    plugin: Paths = (),
    installed: bool = False,
    dir: PathLike | None = None,
    html: PathLike | None = None,
    **flags: Unpack[MeasureFlags],
) -> Survey:
    """Find which skills need work, in a plugin, a project or a whole marketplace.

    With no limit it is free: no model is asked, and none of the plugins' code is run. With a limit
    or `rehearse`, it also drafts tasks and runs them with all the skills loaded together. Their
    hooks then run, jailed. The default models are sonnet and haiku.

    Args:
        workspace: What to survey if `plugin` is not given. A workspace means its plugin and rivals.
        plugin: One or more plugins, skills, projects or marketplaces, which are loaded together.
        installed: Take what your Claude Code would load here: personal and project skills, enabled
            plugins, and the settings that shape the listing. The home folder means the same.
        dir: Where the tasks and runs are kept. The default is outside the plugin.
        html: A file to write the whole survey to, as an offline web page.

    Raises:
        BadInput: An argument cannot be used, or there is no skill that loads.
        CheckFailed: Claude Code did not run.
        ProviderStop: Login, credit or the provider's limits stopped it.
        Interrupted: It was cancelled.
        DiskError: A file could not be read or written.
    """
    options = read_flags(flags)
    models = options.models or Config.model_fields["models"].default
    options = replace(options, models=tuple(dict.fromkeys(models)))
    html_file = writable("--html", html or None)
    where = places(Path(workspace), paths(plugin), installed=installed)
    access = Access({}) if options.rehearse else Access.from_environment()
    loader = Loader(find_binary(prefer_bundled=options.rehearse), access)
    result, plugins = free_survey(where, options.models, loader, options.jobs or processors())
    if options.limits or options.rehearse:
        warn_of_code(plugins, options.progress.say)
        folder = None if dir is None else Path(dir)
        result = measure(result, plugins, options, given=where[0], folder=folder)
    if html_file:
        result = replace(result, html=str(html))
        write_atomically(html_file, marked(page.html(result)))
    return result
