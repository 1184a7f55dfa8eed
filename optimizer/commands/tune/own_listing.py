"""Whether a project's tuned descriptions reach this user's own Claude.

A project's wording is committed for everybody who works in it, so it is tuned without anybody's
personal skills: a proposer that saw them could name them in it. But those are listed first, so they
can take a description's room, or its name.
"""

import shlex

from optimizer.checks.delivery.listing import LISTING_FULL
from optimizer.checks.delivery.load_together import Loader
from optimizer.commands.survey.chosen_plugins import places
from optimizer.commands.survey.free import free_survey
from optimizer.errors import BadInput, CheckFailed, DiskError
from optimizer.files.english import first_few
from optimizer.measure.connection import Connection
from optimizer.plugin.layout import PERSONAL_FOLDERS, config_folder
from optimizer.store.models import Run
from optimizer.workspace.workspace import Workspace


def own_listing_warnings(workspace: Workspace, connection: Connection, run: Run) -> list[str]:
    """It is free, and none of the code of what is installed is run."""
    project = workspace.plugin
    has_any = any((config_folder() / name).is_dir() for name in (*PERSONAL_FOLDERS, "plugins"))
    if project.layout != "project" or not has_any:
        return []
    root = project.root.resolve()
    try:
        installed = places(root, (), installed=True)
        loader = Loader(connection.binary, connection.access)
        survey, _ = free_survey(installed, run.models, loader, connection.jobs)
    except (BadInput, CheckFailed, DiskError) as error:
        return [f"it is not known whether your own skills hide the project's: {error}"]
    tuned = {str(root / project.surfaces[name].file) for name in workspace.baseline}
    lost = [
        skill.name
        for skill in survey.skills
        if skill.path in tuned
        if any(loss.cause in (LISTING_FULL, "other-text") for loss in skill.losses)
    ]
    if not lost:
        return []
    command = f"wordopt -C {shlex.quote(str(root))} survey --installed"
    return [
        f"your own skills and plugins keep the description of {first_few(lost)} from your Claude. "
        "A project is tuned without them, so the result will hold for you only once that is "
        f"mended; `{command}` says how"
    ]
