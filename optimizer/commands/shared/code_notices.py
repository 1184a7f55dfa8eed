"""The user is told before any code of a plugin is run."""

from collections.abc import Sequence

from optimizer.measure.progress import Progress
from optimizer.plugin.mcp import SERVER_NOTICE, servers
from optimizer.plugin.plugin import HOOK_NOTICE, Plugin


def warn_of_code(plugins: Sequence[Plugin], progress: Progress) -> None:
    if any(each.hook_files for each in plugins):
        progress.say(HOOK_NOTICE)
    if any(server.own for each in plugins for server in servers(each)):
        progress.say(SERVER_NOTICE)
