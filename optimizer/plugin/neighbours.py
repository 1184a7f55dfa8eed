"""The plugins that share a listing with a user's own skills."""

import contextlib
from collections.abc import Sequence

from optimizer.errors import BadInput, DiskError
from optimizer.plugin.installed import enabled
from optimizer.plugin.plugin import Plugin


def installed_beside(plugin: Plugin, rivals: Sequence[Plugin]) -> tuple[Plugin, ...]:
    """For personal skills, the plugins that are enabled today and are not among the rivals.

    One that cannot be read is left out, as Claude Code leaves it out. A survey names it.
    """
    if plugin.layout != "personal":
        return ()
    by_name: dict[str, Plugin] = {}
    for installation in enabled(plugin.root.resolve()):
        with contextlib.suppress(BadInput, DiskError):
            each = Plugin.as_installed(installation)
            by_name.setdefault(each.name, each)
    named = {rival.name for rival in rivals}
    return tuple(each for name, each in by_name.items() if name not in named)
